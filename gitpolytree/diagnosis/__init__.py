"""The checks of `doctor`. Each finding names its fix."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
