"""`ggp engine`: any player of ours, as an engine that speaks GTP or UCI."""
