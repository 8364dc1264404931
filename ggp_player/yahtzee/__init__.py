"""Exact optimal play of the bundled Yahtzee. No engine or search knows of this."""
