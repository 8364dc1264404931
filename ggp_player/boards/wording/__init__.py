"""What is said of a game in plain words, worked out from its rules and a few random games."""
