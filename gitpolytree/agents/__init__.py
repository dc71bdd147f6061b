"""How each coding agent is started so that it sees a whole set."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
