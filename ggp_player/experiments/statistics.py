"""Confidence intervals and sequential tests, for matches that are played in groups on one seed."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ggp_player.experiments.settings import Sprt

CONFIDENCE = 0.95

Cluster = tuple[float, int]
"""The sum and the number of the observations in one group of matches."""

Verdict = Literal["H0", "H1"]

_PRIOR_WEIGHT = 0.25
"""Each possible score starts as seen this often, so that a few equal ones prove nothing."""

_SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)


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


class SprtRun:
    """A generalised SPRT in progress, on the scores of pairs of matches.

    Once it has a verdict, further scores change nothing.
    """

    def __init__(self, test: Sprt) -> None:
        self.test = test
        self.pairs = 0
        self.log_likelihood_ratio = 0.0
        self.verdict: Verdict | None = None
        self._counts: Counter[float] = Counter()

    def add(self, score: float) -> None:
        """Take the first player's score in one more pair, from 0 to 1."""
        if self.verdict:
            return
        self.pairs += 1
        self._counts[score] += 1
        counts = tuple(sorted(self._counts.items()))
        null, alternative = (_best_fit(counts, elo) for elo in (self.test.elo0, self.test.elo1))
        self.log_likelihood_ratio = alternative - null
        lower, upper = self.test.bounds
        if not lower < self.log_likelihood_ratio < upper:
            self.verdict = "H1" if self.log_likelihood_ratio > 0 else "H0"


@functools.lru_cache(maxsize=2**16)
def _best_fit(counts: tuple[tuple[float, int], ...], elo: float) -> float:
    """Return the log-likelihood, up to a constant, of the best distribution with that mean.

    It gives a score the probability count / (1 + tilt * (score - mean)), and the right tilt
    is the one at which the log-likelihood's slope is zero.
    """
    from scipy.optimize import brentq  # Slow to import, and no job needs it.

    mean, seen = 1 / (1 + 10 ** (-elo / 400)), dict(counts)
    weighted = [(seen.get(score, 0) + _PRIOR_WEIGHT, score - mean) for score in _SCORES]

    def slope(tilt: float) -> float:
        return sum(count * gap / (1 + tilt * gap) for count, gap in weighted)

    inside = 1 - 1e-12  # At either end of the range, the slope is infinite.
    tilt = brentq(slope, -inside / (1 - mean), inside / mean)
    return -sum(count * math.log(1 + tilt * (score - mean)) for score, count in counts)
