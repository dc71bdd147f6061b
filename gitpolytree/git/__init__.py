"""The only code that knows git's command line, or imports dulwich."""
