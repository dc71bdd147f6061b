"""Making a member ready to run: submodules, ignored files, .env, installs and hooks."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
