"""Making a member ready to run: submodules, ignored files, .env, installs and hooks."""
