"""Checking what `merge` would land, and landing it."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
