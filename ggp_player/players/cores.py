"""Count the cores that this process may use."""


def available_cores() -> int:
    """Return the count within the process's CPU affinity and its container's CPU quota."""
    import loky  # Imported here because most processes never ask, and it takes 40 ms.

    return int(loky.cpu_count())
