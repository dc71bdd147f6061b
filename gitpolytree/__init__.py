"""One branch as a worktree in each of several repos, handled as one thing."""

__version__ = "0.2.0"
