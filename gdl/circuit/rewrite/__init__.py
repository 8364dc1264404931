"""The first stage: rewrite the rules, so that they have fewer ground instances."""
