"""95% intervals for a mean, where matches that share a seed are not independent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95

Cluster = tuple[float, int]
"""The sum and the number of the observations in one group of matches."""


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def mean_interval(strata: Sequence[Sequence[Cluster]], worst: float, best: float) -> Interval:
    """Estimate a mean that lies from `worst` to `best`.

    A stratum is one game and opponent: these are fixed by the experiment, so only the variation
    within each counts. That variance gives an effective number of trials, and Wilson's interval
    for that number stays honest near the ends of the scale, where Student's shrinks to nothing.
    """
    arrays = [np.array(stratum, float) for stratum in strata if len(stratum)]
    total, count = sum(array.sum(axis=0) for array in arrays)  # type: ignore[misc]
    mean = float(total / count)
    worst, best = min(worst, mean), max(best, mean)
    if any(len(array) < 2 for array in arrays):
        arrays = [np.concatenate(arrays)]  # Pooling can only widen the interval.
    clusters = sum(map(len, arrays))
    if clusters < 2:
        return Interval(mean, worst, best)
    residuals = [array[:, 0] - mean * array[:, 1] for array in arrays]
    variance = sum(len(each) * each.var(ddof=1) for each in residuals) / count**2
    if variance < 1e-12:
        # All alike. Up to this share of groups could yet be as different as can be, unseen.
        unseen = 1 - ((1 - CONFIDENCE) / 2) ** (1 / clusters)
        return Interval(mean, mean - unseen * (mean - worst), mean + unseen * (best - mean))
    span = best - worst
    share = (mean - worst) / span
    trials = share * (1 - share) * span**2 / variance
    quantile = float(stdtrit(clusters - len(arrays), (1 + CONFIDENCE) / 2))
    pull = quantile**2 / max(trials, 1.0)
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low, high = (float(worst + span * end) for end in (centre - reach, centre + reach))
    return Interval(mean, min(max(low, worst), mean), max(min(high, best), mean))


def to_elo(score: Interval) -> Interval:
    """Convert a score from 0 to 1. A clean sweep has no finite Elo."""
    return Interval(*map(_elo, score))


def _elo(score: float) -> float:
    if not 1e-9 < score < 1 - 1e-9:
        return math.copysign(math.inf, score - 0.5)
    return 400 * math.log10(score / (1 - score))
