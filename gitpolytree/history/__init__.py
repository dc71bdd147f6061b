"""A member's commits: which are its own, whether they are merged, and rewriting them safely."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
