"""Techniques that did not make play stronger when measured. They run only when asked for."""
