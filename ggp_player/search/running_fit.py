"""An evaluation of the fluents that keeps learning from the search's own playouts.

A playout says little about its own leaf. Over thousands of leaves they say which fluents are good
in the positions that the search is visiting now, which random games from the start cannot.
The fit is a logistic regression, with a diagonal Newton step after each round.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gdl.jit import allocating_kernel
from gdl.simulator import Handles, Simulator
from ggp_player.search.tree import BEST_GOAL

_REMEMBERED_LEAVES = 8_000
"""Older ones fade, since what is good changes as the search goes deeper."""
_SHRINKAGE = 10.0
_LEAST_EXPLAINED = 0.05
"""Of the variance among a round's leaves. A worse fit only blurs the means."""
_MINIMAX_WEIGHT = 1.5


class RunningFit:
    """A `StaticEvaluation`. Threads may share it: a lost step does no harm."""

    def __init__(self, fluent_count: int) -> None:
        # The last of each is for a fluent that always holds.
        self._log_odds = np.zeros(fluent_count + 1)
        self._evidence = np.zeros(fluent_count + 1)
        self._variance = self._unexplained = 0.0

    @property
    def weight(self) -> float:
        fits = self._unexplained < (1 - _LEAST_EXPLAINED) * self._variance
        return _MINIMAX_WEIGHT if fits else 0.0

    def __call__(
        self, simulator: Simulator, handles: Handles, goals: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """The states are valued before they are learned from, so the errors are a fair test."""
        counts, fluents = simulator.fluent_numbers(handles)
        chances = _predict(self._log_odds, counts, fluents)
        results = goals[:, 0] / BEST_GOAL
        errors = results - chances
        kept = _REMEMBERED_LEAVES / (_REMEMBERED_LEAVES + len(handles))
        self._variance = kept * self._variance + _scatter(results)
        self._unexplained = kept * self._unexplained + _scatter(errors)
        self._evidence *= kept
        _step(self._log_odds, self._evidence, counts, fluents, chances, errors)
        return BEST_GOAL * chances


def _scatter(values: NDArray[np.float64]) -> float:
    deviations = values - values.sum() / len(values)
    return float(deviations @ deviations)


@allocating_kernel
def _predict(
    log_odds: NDArray[np.float64], counts: NDArray[np.int32], fluents: NDArray[np.int32]
) -> NDArray[np.float64]:
    chances, start = np.empty(len(counts)), 0
    for state, count in enumerate(counts):
        total = log_odds[-1]
        for fluent in fluents[start : start + count]:
            total += log_odds[fluent]
        chances[state], start = 1 / (1 + math.exp(-total)), start + count
    return chances


@allocating_kernel
def _step(
    log_odds: NDArray[np.float64],
    evidence: NDArray[np.float64],
    counts: NDArray[np.int32],
    fluents: NDArray[np.int32],
    chances: NDArray[np.float64],
    errors: NDArray[np.float64],
) -> None:
    # The error that all states share is corrected once, or every common fluent would correct it.
    slopes, shared_error, start = np.zeros(len(log_odds)), errors.mean(), 0
    for state, count in enumerate(counts):
        curvature = chances[state] * (1 - chances[state])
        for fluent in fluents[start : start + count]:
            slopes[fluent] += errors[state] - shared_error
            evidence[fluent] += curvature
        slopes[-1] += shared_error
        evidence[-1] += curvature
        start += count
    for fluent in range(len(slopes)):
        log_odds[fluent] += slopes[fluent] / (evidence[fluent] + _SHRINKAGE)
