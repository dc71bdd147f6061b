"""Turning results into lines of text."""
