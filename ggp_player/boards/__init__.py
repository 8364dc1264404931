"""How a state is shown to people. Nothing here reaches an engine or a search."""
