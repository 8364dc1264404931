"""Moves, lines of play and positions, as people write them."""
