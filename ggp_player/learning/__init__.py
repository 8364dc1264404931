"""Learn a game from records, from a teacher or by self-play. Only `train` needs JAX.

The names are imported on first use, so that `ggp --help` can read `Training` without numba.
"""

import importlib
from typing import TYPE_CHECKING

from ggp_player.learning.settings import Training

__all__ = ["Model", "Positions", "Training", "load_model", "load_positions", "train"]

if TYPE_CHECKING:
    from ggp_player.learning.positions import Positions, load_positions
    from ggp_player.learning.training import train
    from ggp_player.networks.model import Model, load_model
else:
    _MODULES = {
        "Model": "networks.model",
        "load_model": "networks.model",
        "Positions": "learning.positions",
        "load_positions": "learning.positions",
        "train": "learning.training",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"ggp_player.{_MODULES[name]}"), name)
