"""Deciding what may be removed or expired, and removing it, for `rm` and `prune`."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
