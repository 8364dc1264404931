"""What is wrong with a rulesheet: by analysis, and by playing it."""
