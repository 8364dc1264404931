"""Let a network guide a search."""

import itertools
import time

import numpy as np

from gdl import runs
from gdl.simulator import Expansion
from gdl.walk import Walk
from ggp_player.networks.choices import Judge, open_choices
from ggp_player.search.evaluation import Evaluation, Leaves

_MOST_IDLE_TURNS = 200
_LEAST_PRIOR = 1e-6
"""A prior of 0 would keep a move out of the search for good."""
_SPREADS_PER_EXPLORATION = 20.0
"""The usual `c` of 40 then comes to two standard deviations of the values, as in AlphaZero."""


def puct_constant(exploration: float, spread: float) -> float:
    return exploration * spread / _SPREADS_PER_EXPLORATION


class NetworkGuide:
    """Plays on from each leaf by the policy for `depth` turns, and then takes the value.

    A network knows only states in which a role has a choice, so play goes on to the next of those.
    """

    def __init__(self, judge: Judge, chance_role: int | None, depth: int = 0) -> None:
        self._judge, self._chance_role, self._depth = judge, chance_role, depth

    def __call__(self, leaves: Leaves, expansion: Expansion) -> Evaluation:
        counts = expansion.legal_counts.ravel()
        priors = np.repeat(1 / np.maximum(counts, 1), counts).astype(np.float32)
        walk = Walk(leaves.simulator, leaves.handles, expansion, leaves.scratch)
        generator = None
        for turn in itertools.count():
            playing = walk.is_open.copy()
            choices = open_choices(
                leaves.simulator, walk.handles, walk.expansion, self._chance_role
            )
            if len(choices.rows):
                judgement = self._judge(choices)
                walk.goals[walk.games[choices.rows]] = judgement.values
                playing[choices.rows] = turn < self._depth
                if not turn:
                    priors[choices.places] = (
                        runs.softmax(judgement.scores, choices.counts) + _LEAST_PRIOR
                    )
            is_late = turn > self._depth + _MOST_IDLE_TURNS or (
                turn and time.monotonic() > leaves.deadline
            )
            if is_late or not playing.any():
                break
            generator = generator or np.random.default_rng(leaves.seed)
            places = walk.random_places(generator)
            if len(choices.rows) and turn < self._depth:
                drawn = judgement.scores + generator.gumbel(size=len(choices.moves))
                places[choices.rows, choices.roles] = choices.places[
                    runs.best(drawn, choices.counts)
                ]
            walk.step(places, playing)
        return Evaluation(walk.goals, priors)
