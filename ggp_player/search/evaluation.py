"""How leaves are scored."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.policy import NO_ROLE
from gdl.simulator import CUT_OFF, NO_LEGAL_MOVE, Handles, Playouts, Simulator
from ggp_player.search.tree import NEUTRAL_GOAL


class Leaves(NamedTuple):
    """A batch of states that are not terminal, and what may be spent on them."""

    simulator: Simulator
    handles: Handles
    playouts_each: int
    seed: int
    deadline: float
    scratch: Handles
    """At least as many handles as `handles`, which the evaluator may write to."""
    chance_role: int = NO_ROLE
    """The role that must move uniformly, if any."""


Evaluator = Callable[[Leaves], NDArray[np.float64]]
"""Returns the goal that each role can expect at each leaf, with shape [leaves, roles]."""


def random_playouts(leaves: Leaves) -> NDArray[np.float64]:
    """Return the mean goals of uniform playouts."""
    playouts = leaves.simulator.play_out(
        leaves.handles, leaves.playouts_each, seed=leaves.seed, deadline=leaves.deadline
    )
    return mean_goals(playouts, leaves.playouts_each)


def mean_goals(playouts: Playouts, each: int) -> NDArray[np.float64]:
    """A playout that does not finish favours nobody."""
    unfinished = playouts.endings[:, CUT_OFF] + playouts.endings[:, NO_LEGAL_MOVE]
    return (playouts.goal_sums + NEUTRAL_GOAL * unfinished[:, None]) / each
