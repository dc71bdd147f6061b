"""What a set is, and all that is stored about sets."""
