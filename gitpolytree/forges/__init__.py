"""Pull requests, through gh and glab."""
