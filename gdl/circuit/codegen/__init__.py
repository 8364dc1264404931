"""The fourth stage: lay the gates out as instructions, and as machine code."""
