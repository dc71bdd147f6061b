"""Bringing repos into a set, for `new` and `add`."""
