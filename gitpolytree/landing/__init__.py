"""Checking what `merge` would land, and landing it."""
