"""Sandboxes in which an agent can work on its set and nothing else."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
