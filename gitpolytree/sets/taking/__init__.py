"""Moving work from a clone into a set, for `new --take`."""
