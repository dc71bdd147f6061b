"""What a set is, and all that is stored about sets."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
