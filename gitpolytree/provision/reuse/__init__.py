"""Reusing an earlier npm or Yarn install, where the result is known to be the same."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
