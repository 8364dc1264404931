"""Hidden information: what a role believes, and searches over what it can tell apart."""
