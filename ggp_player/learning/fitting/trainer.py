"""A network in training, with its learning curve."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ggp_player.errors import UsageError
from ggp_player.learning.architecture.symmetries import Symmetry
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.fitting.agreement import Measures, agreement
from ggp_player.learning.fitting.learner import Learner
from ggp_player.learning.fitting.minibatches import MinibatchMaker
from ggp_player.learning.positions import Positions
from ggp_player.learning.settings import Training
from ggp_player.networks.network import Network

_WARMING_SHARE = 0.02
_LAST_RATE = 0.02
_LEAST_SPREAD = 2.0


def rate_share(progress: float) -> float:
    """Return how much of the learning rate to use: it rises briefly, and then falls as a cosine."""
    falling = (1 + math.cos(math.pi * min(progress, 1.0))) / 2
    return max(min(progress / _WARMING_SHARE, falling), _LAST_RATE)


class Trainer:
    """What supervised learning and self-play share: steps on positions, and their measures."""

    def __init__(
        self,
        batched: BatchedGame,
        network: Network,
        symmetries: Sequence[Symmetry],
        settings: Training,
    ) -> None:
        self.batched, self.settings = batched, settings
        self.learner = Learner(network.model, settings)
        self.curve: list[dict[str, Any]] = []
        """For each point, the positions `seen`, and the `training` and `validation` measures."""
        self._network = network
        self._batch = MinibatchMaker(batched, network, symmetries)
        self._recent: list[Any] = []

    def learn_from(self, positions: Positions, generator: np.random.Generator, rate: float) -> None:
        self._recent.append(self.learner.step(self._batch(positions, generator), rate))

    def network(self, taught: Positions) -> Network:
        """Return the network as it is now, with the spread of goals taken from `taught`."""
        weights = self.learner.weights()
        if not all(np.isfinite(each).all() for each in weights.values()):
            raise UsageError("the weights have grown past all bounds; try a lower --learning-rate")
        own = taught.values[np.arange(len(taught)), taught.roles]
        spread = self._network.model.spread if np.isnan(own).all() else float(np.nanstd(own))
        model = dataclasses.replace(
            self._network.model, weights=weights, spread=max(spread, _LEAST_SPREAD)
        )
        return self._network.with_model(model)

    def add_point(self, steps: int, network: Network, unseen: Positions) -> dict[str, Any]:
        """Note the measures of the `steps` since the last point, and those on unseen games."""
        before = self.curve[-1]["seen"] if self.curve else 0
        training = Measures(*np.mean([np.asarray(each) for each in self._recent], axis=0).tolist())
        point = {"seen": before + steps * self.settings.batch, "training": training._asdict()}
        if len(unseen):
            point["validation"] = agreement(self.batched, network, unseen).measures()._asdict()
        self.curve.append(point)
        self._recent.clear()
        return point
