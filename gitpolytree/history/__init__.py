"""A member's commits: which are its own, whether they are merged, and rewriting them safely."""
