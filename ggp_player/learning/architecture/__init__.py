"""Build a network to suit a game: find its board and symmetries, and lay out the layers."""
