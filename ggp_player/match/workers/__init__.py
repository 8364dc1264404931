"""The processes in which players think, so that one that hangs can be replaced."""
