"""Search for a plan in a game with one role."""
