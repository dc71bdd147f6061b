"""Saved states of a set's members, which `undo` returns to."""
