"""The third stage: turn the ground rules into Boolean gates."""
