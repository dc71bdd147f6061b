"""One use case a file. Operations return values and emit events; they never print or exit."""
