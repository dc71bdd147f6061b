"""Bringing repos into a set, for `new` and `add`."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
