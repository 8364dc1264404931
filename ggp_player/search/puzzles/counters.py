"""Find the fluents that only count the turns.

Most puzzles have such a counter, which makes a position new each time that it comes round again.
"""

import itertools
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from gdl.walk import random_games
from ggp_player.search.puzzles.plans import Puzzle

_GAMES = 16
_TURNS = 12
_FEWEST_TURNS = 3


def position_keys(puzzle: Puzzle) -> NDArray[np.uint64] | None:
    """Return a random key for each fluent, and 0 for a counter's; or None if none is found.

    A kind of fluent is a counter if all games agree on it at every turn, and it never repeats.
    """
    simulator = puzzle.engine.simulator(_GAMES)
    if simulator.survey is None:
        return None
    kinds = [simulator.fluent(number).signature for number in range(simulator.survey.fluent_count)]
    readings = defaultdict(set)
    games = random_games(
        simulator, puzzle.state, np.arange(_GAMES, dtype=np.int32), puzzle.generator
    )
    turns = 0
    for turns, (handles, _) in enumerate(itertools.islice(games, _TURNS), start=1):
        counts, numbers = simulator.fluent_numbers(handles)
        for state in np.split(numbers, np.cumsum(counts)[:-1]):
            by_kind = defaultdict(list)
            for number in state.tolist():
                by_kind[kinds[number]].append(number)
            for kind, holding in by_kind.items():
                readings[kind].add((turns, tuple(holding)))
    counters = {
        kind
        for kind, seen in readings.items()
        if len(seen) == len({turn for turn, _ in seen}) == len({each for _, each in seen}) == turns
    }
    if turns < _FEWEST_TURNS or not counters:
        return None
    keys = puzzle.generator.integers(2**64, size=len(kinds), dtype=np.uint64)
    return np.where([kind in counters for kind in kinds], np.uint64(0), keys)
