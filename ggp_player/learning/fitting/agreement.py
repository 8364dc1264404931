"""How well a judge agrees with labelled positions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import runs
from gdl.simulator import BEST_GOAL
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.fitting.minibatches import label_weights
from ggp_player.learning.positions import Positions
from ggp_player.learning.settings import OnProgress, no_progress
from ggp_player.networks.choices import Judge

_POSITIONS_AT_ONCE = 1024


class Measures(NamedTuple):
    """Means over positions."""

    policy_loss: float
    """The cross-entropy among the legal moves."""
    value_error: float
    """Squared, on goals from 0 to 1."""
    top1: float


class Agreement(NamedTuple):
    """Each array has an entry for each position."""

    policy_losses: NDArray[np.float64]
    value_errors: NDArray[np.float64]
    hits: NDArray[np.float64]
    """1 where the judge's best legal move is the label's best."""
    illegal_tops: NDArray[np.float64]
    """1 where it would rather make an illegal move; NaN if it scores no such moves."""

    def measures(self) -> Measures:
        return Measures(*(float(each.mean()) for each in self[:3]))


def agreement(
    batched: BatchedGame, judge: Judge, positions: Positions, on_progress: OnProgress = no_progress
) -> Agreement:
    parts = []
    for first in range(0, len(positions), _POSITIONS_AT_ONCE):
        rows = np.arange(first, min(first + _POSITIONS_AT_ONCE, len(positions)))
        parts.append(_agreement(batched, judge, positions.take(rows)))
        on_progress("positions", first + len(rows), len(positions), "")
    return Agreement(
        *(np.concatenate(each).astype(np.float64) for each in zip(*parts, strict=True))
    )


def _agreement(
    batched: BatchedGame, judge: Judge, positions: Positions
) -> tuple[NDArray[np.generic], ...]:
    choices = batched.choices(positions.flags(), positions.roles)
    judgement, targets, counts = judge(choices), label_weights(positions, choices), choices.counts
    surprise = -np.log(runs.softmax(judgement.scores, counts) + np.finfo(np.float32).tiny)
    errors = np.nan_to_num((judgement.values - positions.values) / BEST_GOAL) ** 2
    is_legal = judgement.top_is_legal
    return (
        runs.reduced(np.add, targets * surprise, counts),
        errors.mean(axis=1),
        targets[runs.best(judgement.scores, counts)] == runs.reduced(np.maximum, targets, counts),
        np.full(len(counts), np.nan) if is_legal is None else ~is_legal,
    )
