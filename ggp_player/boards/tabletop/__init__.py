"""Games of cards, dice and bids, which are drawn on a table instead of a board."""
