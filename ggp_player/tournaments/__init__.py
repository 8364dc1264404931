"""`ggp tournament`: an experiment with named entrants, forfeits, points and pages to watch."""
