"""Making each member of a set use the code of the siblings that it depends on."""
