"""Starting an agent on a set, with or without a sandbox."""
