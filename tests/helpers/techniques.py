"""What the tests of several techniques share."""

import math

import numpy as np
from support import FOUR_STEPS

from ggp_player.search.evaluation import Leaves
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.base import Setup

START = np.zeros(1, np.int32)

# Only whether `(pick 7)` was made, at whatever turn, decides the goal.
ONE_GOOD_MOVE = f"""(role a) {FOUR_STEPS} {" ".join(f"(option {n})" for n in range(40))}
    (<= (legal a (pick ?n)) (option ?n)) (<= (next won) (does a (pick 7)))
    (<= (next won) (true won)) (<= (goal a 100) (true won)) (<= (goal a 0) (not (true won)))"""


def simulator_at(game, state=None, capacity=1):
    simulator = game.simulator(capacity)
    simulator.store(0, state or game.initial_state)
    return simulator


def setup_for(game, seed=1, **settings):
    scratch = np.arange(1, 257, dtype=np.int32)
    root = Leaves(simulator_at(game, capacity=257), START, 1, seed, math.inf, scratch)
    return Setup(SearchSettings(**settings), 0, game.initial_state, root)
