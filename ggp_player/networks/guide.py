"""Let a network guide a search."""

import itertools
import time

import numpy as np

from gdl.simulator import Expansion
from ggp_player.networks import runs
from ggp_player.networks.choices import Judge, goes_on, open_choices, random_places
from ggp_player.search.evaluation import Leaves
from ggp_player.search.puct import Advice
from ggp_player.search.tree import NEUTRAL_GOAL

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

    def __call__(self, leaves: Leaves, expansion: Expansion) -> Advice:
        counts = expansion.legal_counts.ravel()
        priors = np.repeat(1 / np.maximum(counts, 1), counts).astype(np.float32)
        values = np.full(expansion.goals.shape, NEUTRAL_GOAL)
        origins, handles = np.arange(len(values)), leaves.handles
        generator = None
        for turn in itertools.count():
            values[origins[expansion.terminal]] = expansion.goals[expansion.terminal]
            playing = goes_on(expansion)
            choices = open_choices(leaves.simulator, handles, expansion, self._chance_role)
            if len(choices.rows):
                judgement = self._judge(choices)
                values[origins[choices.rows]] = judgement.values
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
            places = random_places(expansion, generator)
            if len(choices.rows) and turn < self._depth:
                drawn = judgement.scores + generator.gumbel(size=len(choices.moves))
                places[choices.rows, choices.roles] = choices.places[
                    runs.best(drawn, choices.counts)
                ]
            origins, moves = origins[playing], expansion.legal_moves[places[playing]]
            parents, handles = handles[playing], leaves.scratch[origins]
            expansion = leaves.simulator.expand(parents, moves, handles)
        return Advice(values, priors)
