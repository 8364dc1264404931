"""`ggp assess`: tell a designer what their game is like."""
