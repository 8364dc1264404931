"""Additions to textbook UCT, one module each. `table` lists them; `base` says how to write one."""
