"""Our side of a match that somebody else's game master runs."""
