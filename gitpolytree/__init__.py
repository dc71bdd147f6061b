"""One branch as a worktree in each of several repos, handled as one thing."""

# Loading `files` reads the umask, which cannot wait until there are threads.
from gitpolytree import deferred, files  # noqa: F401

__version__ = "0.2.0"

deferred.defer_modules_of(__name__)
