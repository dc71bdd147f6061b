"""Moving work from a clone into a set, for `new --take`."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
