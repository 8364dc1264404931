"""Search for a player's best settings with Optuna, and confirm them on fresh matches."""

from ggp_player.experiments.tuning.study import Tuned, Tuning, tune

__all__ = ["Tuned", "Tuning", "tune"]
