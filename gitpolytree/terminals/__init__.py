"""Opening a launch in another terminal."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
