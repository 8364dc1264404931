"""`ggp play`: any game on a board in the browser."""
