"""Opening a set, to read it or to change it."""
