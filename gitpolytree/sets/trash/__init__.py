"""The trash: moving worktrees there and back, and letting go of what can be rebuilt."""
