"""Positions and curves as SVG, HTML and plain characters."""
