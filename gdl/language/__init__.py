"""Readers of the languages in which rules are written: KIF and infix GDL."""
