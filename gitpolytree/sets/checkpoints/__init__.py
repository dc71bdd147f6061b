"""Saved states of a set's members, which `undo` returns to."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
