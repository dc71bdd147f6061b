"""The only code that knows git's command line, or imports dulwich."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
