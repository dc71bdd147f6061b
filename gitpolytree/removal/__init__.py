"""Deciding what may be removed or expired, and removing it, for `rm` and `prune`."""
