"""Find the board of a game whose rules come with no description of it."""
