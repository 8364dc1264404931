"""Fit a network to labelled positions, and measure how well it does."""
