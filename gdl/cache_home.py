"""Where compiled kernels and circuits are kept."""

import os
from pathlib import Path


def cache_home() -> Path:
    """Return the folder for all that can be rebuilt: `$GGP_CACHE_DIR`, or the user's cache."""
    if chosen := os.environ.get("GGP_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ggp-player"
