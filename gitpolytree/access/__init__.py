"""Opening a set, to read it or to change it."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
