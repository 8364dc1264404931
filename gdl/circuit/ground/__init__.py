"""The second stage: replace variables by every value that they can take."""
