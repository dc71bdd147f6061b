"""Turning results into lines of text."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
