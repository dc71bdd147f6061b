"""One file for each command. An operation returns a value; it never prints or exits."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
