"""Read game records, replay them through the rules, and keep the moves as labels."""
