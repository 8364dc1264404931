"""Choose how many leaves a round has, and how many playouts each leaf gets."""

from typing import NamedTuple

import numpy as np

from gdl.simulator import Simulator
from ggp_player.search.settings import SearchSettings

_LEAF_NANOSECONDS = 9000
"""The most that a leaf's playouts may cost. The tree spends about a fifth of this on a leaf."""

MOST_LEAVES = 2048
_MOST_LEAF_PLAYOUTS = 8
"""Up to these two, virtual loss keeps nearly all the strength of a sequential search."""

GUIDED_LANES = 48
"""A guide gains little from more at once, and its search is too narrow to use them."""

_FEWEST_ROUNDS = 64
_FEWEST_LEAVES_TO_REPEAT = 16_384
_PROBE_STEPS = 200
_VECTOR_LANES = 64
_ROUND_SECONDS = 0.05
_ROUNDS_SO_FAR = 8
"""A round adds no more than this fraction of what the root knows already."""


class BatchShape(NamedTuple):
    leaves: int
    playouts_each: int


def choose_shape(
    settings: SearchSettings, simulator: Simulator, root: int, lanes: int
) -> BatchShape:
    """Return the largest round. Under a clock, a `Throttle` works up to it.

    `lanes` is the number of leaves at which the evaluation works best.
    """
    budget = settings.playouts_per_move
    playouts_each = settings.leaf_playouts or _playouts_per_leaf(settings, simulator, root)
    leaves = MOST_LEAVES
    if budget is not None or lanes < _VECTOR_LANES:
        leaves = lanes
    if budget is not None:
        leaves = min(leaves, budget // playouts_each // _FEWEST_ROUNDS)
    return BatchShape(settings.batch or max(leaves, 1), playouts_each)


def _playouts_per_leaf(settings: SearchSettings, simulator: Simulator, root: int) -> int:
    # GRAVE must know which playout made which moves, and minimax gains only from more nodes.
    most = 1 if settings.grave or settings.material else _MOST_LEAF_PLAYOUTS
    budget = settings.playouts_per_move
    if budget is not None:
        most = min(most, budget // _FEWEST_LEAVES_TO_REPEAT)
    if most <= 1 or simulator.step_nanoseconds > _LEAF_NANOSECONDS:
        return 1
    handles = np.array([root], np.int32)
    probe = simulator.play_out(
        handles, simulator.lanes, seed=0, step_limit=settings.cutoff or _PROBE_STEPS
    )
    mean_length = max(1.0, probe.length_sums[0] / simulator.lanes)
    affordable = int(_LEAF_NANOSECONDS / (max(simulator.step_nanoseconds * mean_length, 1.0)))
    return 1 << (max(1, min(affordable, most)).bit_length() - 1)


class Throttle:
    """Sizes the rounds: small while the tree is, and short under a clock.

    On Prolog a single leaf can take most of a second. On the circuit a round costs no less for
    leaving lanes empty, and larger rounds keep the lanes busier.
    """

    def __init__(self, settings: SearchSettings, lanes: int, most: int) -> None:
        self._most = self._fewest = self._quick = most
        if settings.playouts_per_move is None and settings.batch is None:
            self._fewest = 1 if lanes < _VECTOR_LANES else min(lanes, most)
            self._quick = self._fewest

    def leaves(self, leaves_so_far: float, is_timed: bool) -> int:
        informed = max(int(leaves_so_far) // _ROUNDS_SO_FAR, self._fewest)
        return min(informed, self._quick if is_timed else self._most)

    def note_round(self, seconds: float) -> None:
        if seconds < _ROUND_SECONDS / 2:
            self._quick = min(2 * self._quick, self._most)
        elif seconds > _ROUND_SECONDS:
            self._quick = max(self._quick // 2, self._fewest)
