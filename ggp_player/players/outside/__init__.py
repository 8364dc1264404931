"""Outside engines as players: programs that speak GTP or UCI, and OpenSpiel."""
