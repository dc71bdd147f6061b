"""Parse, ask and render."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
