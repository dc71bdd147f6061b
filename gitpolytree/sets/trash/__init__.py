"""The trash: moving worktrees there and back, and letting go of what can be rebuilt."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
