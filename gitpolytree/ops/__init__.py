"""One file for each command. An operation returns a value; it never prints or exits."""
