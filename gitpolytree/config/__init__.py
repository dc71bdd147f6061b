"""Settings, read from git config."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
