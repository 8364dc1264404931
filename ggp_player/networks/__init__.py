"""Trained networks at play: the model file, and running it on numpy."""
