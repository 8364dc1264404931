"""Matches: the one match loop, its seats, and its record."""
