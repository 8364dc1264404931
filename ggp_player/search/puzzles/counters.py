"""Find the fluents that only count the turns.

Most puzzles have such a counter, which makes a position new each time that it comes round again.
"""

import hashlib
import itertools
import time
from collections import defaultdict
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gdl import Term
from gdl.simulator import Handles, Simulator
from gdl.terms import Signature
from gdl.walk import random_games
from ggp_player.search.puzzles.plans import Puzzle
from ggp_player.search.puzzles.visited import sum_by_state

_GAMES = 16
_TURNS = 12
_FEWEST_TURNS = 3


class PositionHash:
    """Hashes states without their `counters`, and alike on every simulator."""

    def __init__(self, counters: set[Signature]) -> None:
        self.counters = counters
        self._keys: WeakKeyDictionary[Simulator, NDArray[np.uint64]] = WeakKeyDictionary()

    def __call__(self, simulator: Simulator, handles: Handles) -> NDArray[np.uint64]:
        counts, numbers = simulator.fluent_numbers(handles)
        keys = self._keys.get(simulator, np.zeros(0, np.uint64))
        if unseen := range(len(keys), int(numbers.max(initial=-1)) + 1):
            new = np.array([self._key(simulator.fluent(number)) for number in unseen], np.uint64)
            keys = self._keys[simulator] = np.concatenate([keys, new])
        return sum_by_state(counts, numbers, keys)

    def _key(self, fluent: Term) -> int:
        digest = hashlib.blake2b(fluent.key.encode(), digest_size=8).digest()
        return 0 if fluent.signature in self.counters else int.from_bytes(digest, "little")


def find_counters(puzzle: Puzzle) -> set[Signature]:
    """A relation is a counter if random games agree on it at every turn, and it never repeats."""
    simulator, readings, turns = puzzle.engine.simulator(_GAMES), defaultdict(set), 0
    handles = np.arange(min(_GAMES, max(simulator.lanes, 4)), dtype=np.int32)
    games = random_games(simulator, puzzle.state, handles, puzzle.generator)
    for turns, (playing, _) in enumerate(itertools.islice(games, _TURNS), start=1):
        counts, numbers = simulator.fluent_numbers(playing)
        for state in np.split(numbers, np.cumsum(counts)[:-1]):
            by_kind = defaultdict(list)
            for number in state.tolist():
                by_kind[simulator.fluent(number).signature].append(number)
            for kind, holding in by_kind.items():
                readings[kind].add((turns, tuple(holding)))
        if time.monotonic() > puzzle.deadline:
            break
    if turns < _FEWEST_TURNS:
        return set()
    return {
        kind
        for kind, seen in readings.items()
        if len(seen) == len({turn for turn, _ in seen}) == len({each for _, each in seen}) == turns
    }
