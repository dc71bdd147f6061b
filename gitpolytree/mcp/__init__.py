"""The operations, served to agents over MCP."""
