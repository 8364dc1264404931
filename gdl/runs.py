"""Ragged arrays: lists of different lengths, called runs, that lie end to end in one array.

`counts` gives their lengths. With counts [2, 1], the items [a, b, c] are the runs [a, b] and [c].
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.integer[Any]]
Places = NDArray[np.int64]
Reals = NDArray[np.floating[Any]]


def starts(counts: Counts) -> Places:
    return np.asarray(np.cumsum(counts, dtype=np.int64) - counts.ravel()).reshape(counts.shape)


def owners(counts: Counts) -> Places:
    """Return the run of each item."""
    return np.repeat(np.arange(len(counts)), counts)


def spans(firsts: Places, counts: Counts) -> Places:
    """Return the places of `counts[i]` items from each `firsts[i]` on."""
    return np.repeat(firsts - starts(counts), counts) + np.arange(counts.sum())


def totals(groups: Counts, items: NDArray[Any], least_length: int = 0) -> NDArray[np.float64]:
    """Return the sum of each group's items, which may lie anywhere."""
    return np.asarray(np.bincount(groups, items, least_length), np.float64)


def reduced(operation: np.ufunc, items: NDArray[Any], counts: Counts) -> NDArray[Any]:
    """Return the sum, say, of each run. Here and below, no run may be empty."""
    return np.asarray(operation.reduceat(items, starts(counts))) if len(counts) else items[:0]


def spread(operation: np.ufunc, items: NDArray[Any], counts: Counts) -> NDArray[Any]:
    """Like `reduced`, with the result repeated for each item of its run."""
    return np.repeat(reduced(operation, items, counts), counts)


def softmax(scores: Reals, counts: Counts) -> Reals:
    odds = np.exp(scores - spread(np.maximum, scores, counts))
    return np.asarray(odds / spread(np.add, odds, counts))


def best(scores: Reals, counts: Counts) -> Places:
    """Return the place of each run's highest score; of equal ones, the first."""
    highest = np.flatnonzero(scores == spread(np.maximum, scores, counts))
    return highest[np.searchsorted(highest, starts(counts))]


def ranks(scores: Reals, counts: Counts) -> Places:
    """Return how many items come before each in its run, from the highest score down."""
    found = np.empty(len(scores), np.int64)
    found[np.lexsort((-scores, owners(counts)))] = spans(np.zeros(len(counts), np.int64), counts)
    return found
