"""Removed sets: how they go in, come back and expire."""
