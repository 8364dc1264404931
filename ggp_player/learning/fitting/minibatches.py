"""Turn labelled positions into what a step of learning takes, each seen through some symmetry."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import runs
from gdl.simulator import BEST_GOAL
from ggp_player.learning.architecture.symmetries import Symmetry
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.positions import Positions
from ggp_player.networks.choices import Choices
from ggp_player.networks.encoder import Encoded
from ggp_player.networks.network import Network


class Minibatch(NamedTuple):
    encoded: Encoded
    targets: NDArray[np.float32]
    """The label's weight for each legal move."""
    values: NDArray[np.float32]
    """[n, roles] From 0 to 1, as the choosing role views them; NaN where unknown."""


class MinibatchMaker:
    """Encodes positions for a network, each under a random rotation or reflection of the board."""

    def __init__(
        self, batched: BatchedGame, network: Network, symmetries: Sequence[Symmetry]
    ) -> None:
        self._batched, self._network = batched, network
        # The network's views already swap the roles.
        turns = [each for each in symmetries if each.keeps_roles]
        self._origins = np.array([np.argsort(each.fluents) for each in turns])
        self._moves = np.array([each.moves for each in turns])

    def __call__(self, positions: Positions, generator: np.random.Generator) -> Minibatch:
        turns = generator.integers(len(self._moves), size=len(positions))
        flags = np.take_along_axis(positions.flags(), self._origins[turns], axis=1)
        moves = self._moves[np.repeat(turns, positions.counts), positions.moves]
        choices = self._batched.choices(flags, positions.roles)
        values = np.empty_like(positions.values)
        views = self._network.model.wiring.view_roles[choices.roles]
        np.put_along_axis(values, views, positions.values / BEST_GOAL, axis=1)
        targets = label_weights(positions.replace(moves=moves), choices)
        return Minibatch(self._network.encode(choices), targets, values.clip(0, 1))


def label_weights(positions: Positions, choices: Choices) -> NDArray[np.float32]:
    """Return the weight of each of `choices.moves`, which are those of the positions."""
    weights = np.zeros((len(positions), len(positions.vocabulary.moves)), np.float32)
    weights[runs.owners(positions.counts), positions.moves] = positions.weights
    return weights[runs.owners(choices.counts), choices.moves]
