"""What makes a fresh worktree ready to run."""
