"""Reusing an earlier npm or Yarn install, where the result is known to be the same."""
