"""Making each member of a set use the code of the siblings that it depends on."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
