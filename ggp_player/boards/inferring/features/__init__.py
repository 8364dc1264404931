"""What some kinds of game add to a board: edges, clues, traits, markers and turning parts."""
