"""The operations, served to agents over MCP."""

from gitpolytree import deferred

deferred.defer_modules_of(__name__)
