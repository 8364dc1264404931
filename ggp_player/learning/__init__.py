"""Learn a game from records, from a teacher or by self-play. Only `train` needs JAX."""

from ggp_player.learning.positions import Positions, load_positions
from ggp_player.learning.settings import Training
from ggp_player.learning.training import train
from ggp_player.networks.model import Model, load_model

__all__ = ["Model", "Positions", "Training", "load_model", "load_positions", "train"]
