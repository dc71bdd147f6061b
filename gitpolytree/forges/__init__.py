"""Pull requests, through gh and glab."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
