"""How each coding agent is started so that it sees a whole set."""
