"""Matches: the one match loop, the players in it, its record, and our side of a served match."""
