"""A small network that values a position for each role, and is learned from the rules alone."""
