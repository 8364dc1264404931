"""Playouts that know more than the rules: wins in one, MAST, and an early end in an evaluation."""

import numpy as np
from numpy.typing import NDArray

from gdl.policy import Policy, Survey
from gdl.simulator import CUT_OFF, DEFAULT_STEP_LIMIT, NO_LEGAL_MOVE
from ggp_player.search.evaluation import Leaves
from ggp_player.search.settings import SearchSettings
from ggp_player.search.tree import NEUTRAL_GOAL

_TEMPERATURE = 2.0
"""Of the noise on each move's mean goal, when the moves are ranked for a round."""
_REMEMBERED_PLAYOUTS = 20_000
"""Older ones fade, since what is good changes as the match goes on."""
_PRIOR_PLAYOUTS = 5


class MoveAverages:
    """MAST (Finnsson and Björnsson, 2008): each move's mean goal, wherever it was made."""

    def __init__(self, move_roles: NDArray[np.int32]) -> None:
        self._roles = move_roles
        self._counts = np.zeros(len(move_roles))
        self._goal_sums = np.zeros(len(move_roles))

    def ranking(self, seed: int) -> NDArray[np.int32]:
        """Ranking by Gumbel noise makes the first legal move a draw from Gibbs' distribution."""
        by_role = [np.bincount(self._roles, each) for each in (self._goal_sums, self._counts)]
        usual = ((by_role[0] + NEUTRAL_GOAL) / (by_role[1] + 1))[self._roles]
        means = (self._goal_sums + _PRIOR_PLAYOUTS * usual) / (self._counts + _PRIOR_PLAYOUTS)
        noise = np.random.default_rng(seed).gumbel(scale=_TEMPERATURE, size=len(means))
        return np.lexsort((-(means + noise), self._roles)).astype(np.int32)

    def add(self, counts: NDArray[np.float64], goal_sums: NDArray[np.float64]) -> None:
        kept = _REMEMBERED_PLAYOUTS / (_REMEMBERED_PLAYOUTS + counts.max(initial=0))
        self._counts = kept * self._counts + counts
        self._goal_sums = kept * self._goal_sums + goal_sums


class GuidedPlayouts:
    """An evaluator. Threads may share it."""

    def __init__(
        self, settings: SearchSettings, survey: Survey, weights: NDArray[np.float64] | None
    ) -> None:
        self._averages = MoveAverages(survey.move_roles) if settings.mast else None
        self._step_limit = DEFAULT_STEP_LIMIT
        self._policy = Policy(
            takes_wins=bool(settings.take_wins),
            avoids_losses=bool(settings.avoid_losses),
            notes_moves=bool(settings.mast or settings.grave),
            lists_moves=bool(settings.grave),
        )
        if settings.cutoff and weights is not None:
            self._policy, self._step_limit = self._policy._replace(weights=weights), settings.cutoff

    def __call__(self, leaves: Leaves) -> NDArray[np.float64]:
        return self.play(leaves)[0]

    def play(self, leaves: Leaves) -> tuple[NDArray[np.float64], NDArray[np.uint64]]:
        """Return the mean goals, and for GRAVE the moves that were made, as in `Notes.made`."""
        policy = self._policy._replace(chance_role=leaves.chance_role)
        if self._averages:
            policy = policy._replace(ranking=self._averages.ranking(leaves.seed))
        playouts, notes = leaves.simulator.play_by(
            policy,
            leaves.handles,
            leaves.playouts_each,
            seed=leaves.seed,
            step_limit=self._step_limit,
            deadline=leaves.deadline,
        )
        if self._averages:
            self._averages.add(notes.move_counts, notes.move_goal_sums)
        unvalued = playouts.endings[:, NO_LEGAL_MOVE]
        if not len(policy.weights):
            unvalued = unvalued + playouts.endings[:, CUT_OFF]
        goal_sums = playouts.goal_sums + notes.estimate_sums + NEUTRAL_GOAL * unvalued[:, None]
        return goal_sums / leaves.playouts_each, notes.made
