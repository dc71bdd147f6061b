"""Settings, read from git config."""
