"""Find the stages that play goes round, such as whose move it is.

A stage is a set of values for a few fluents. With those folded into the gates, the other side's
half of the circuit vanishes. Lanes in another stage must wait, so the fluents have to be ones that
lanes can keep in step on. A poor choice costs time, and never changes an answer.
"""

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.gates.sampling import GAMES, Sample

Stage = dict[int, bool]
"""Whether each of some fluents, by number, holds."""

MOST_STAGES = 8
_CANDIDATES = 24
_LEAST_CHANGE = 0.2
"""The share of turns in which a fluent must change. One of eight in a ring does so in a quarter."""
_LEAST_IN_STEP = 0.7
_LEAST_SHARE = 0.02
"""A rarer stage is left to the general tapes."""

_OVER = -1


def find_stages(sample: Sample, most: int = MOST_STAGES) -> list[Stage]:
    """Add fluents greedily, while the stages are few and most lanes still move at each step."""
    playing = _by_game(sample.playing)
    fluents: list[int] = []
    labels = np.where(playing, 0, _OVER)
    for fluent in _changeable(sample):
        finer = np.where(
            playing, labels | _by_game(sample.states[:, fluent]) << len(fluents), _OVER
        )
        if len(_common(finer)) <= most and share_in_step(finer) >= _LEAST_IN_STEP:
            fluents.append(fluent)
            labels = finer
    return [
        {fluent: bool(label >> place & 1) for place, fluent in enumerate(fluents)}
        for label in _common(labels)
        if fluents
    ]


def _by_game(games: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Spread [turns] bit sets out to [turns, games]."""
    return games[:, None].astype(np.int64) >> np.arange(GAMES) & 1


def _changeable(sample: Sample) -> list[int]:
    flips = (sample.states[1:] ^ sample.states[:-1]) & sample.playing[1:, None]
    changes = np.bitwise_count(flips).sum(axis=0, dtype=np.int64)
    least = _LEAST_CHANGE * np.bitwise_count(sample.playing[1:]).sum()
    ranked = np.argsort(-changes, kind="stable")[:_CANDIDATES].tolist()
    return [fluent for fluent in ranked if changes[fluent] > least]


def _common(labels: NDArray[np.int64]) -> list[int]:
    seen, counts = np.unique(labels[labels != _OVER], return_counts=True)
    return list(seen[counts >= _LEAST_SHARE * counts.sum()].tolist())


def share_in_step(labels: NDArray[np.int64]) -> float:
    """Return how many of the games move at a step, if the fullest stage always goes next."""
    lengths = (labels != _OVER).sum(axis=0)
    turns = np.zeros_like(lengths)
    chances = 0
    while len(games := np.flatnonzero(turns < lengths)):
        now = labels[turns[games], games]
        seen, counts = np.unique(now, return_counts=True)
        turns[games[now == seen[counts.argmax()]]] += 1
        chances += len(games)
    return float(lengths.sum() / max(chances, 1))
