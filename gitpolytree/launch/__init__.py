"""Starting an agent on a set, with or without a sandbox."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
