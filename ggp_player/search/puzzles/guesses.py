"""Ways to rank the states of a beam, from the rules alone. No one of them suits every puzzle."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gdl.simulator import Handles, Simulator
from ggp_player.search.puzzles.visited import sum_by_state

Guess = Callable[[Simulator, Handles, NDArray[np.int32]], NDArray[np.float64]]
"""From states and their numbers of legal moves to how promising they are. A difference below 1 is
lost in the noise that breaks ties."""

_FIRST_PLACE = 10_000
_RARITY_SCALE = 2**16


def progress(simulator: Simulator, handles: Handles, _: NDArray[np.int32]) -> NDArray[np.float64]:
    """The goal as it stands, and the conditions of the best goal that hold."""
    goals, conditions = simulator.progress(handles)
    return (goals + conditions).astype(np.float64)


def most_choice(
    simulator: Simulator, handles: Handles, choices: NDArray[np.int32]
) -> NDArray[np.float64]:
    """A move that rules out few others seldom breaks a constraint."""
    return _FIRST_PLACE * progress(simulator, handles, choices) + choices


def least_choice(
    simulator: Simulator, handles: Handles, choices: NDArray[np.int32]
) -> NDArray[np.float64]:
    """Corners are best visited while they can still be left (Warnsdorff's rule)."""
    return _FIRST_PLACE * progress(simulator, handles, choices) - choices


class Novelty:
    """Prefers states whose fluents have seldom held, which leads past keys and doors."""

    def __init__(self) -> None:
        self._seen: NDArray[np.int64] = np.zeros(0, np.int64)

    def __call__(
        self, simulator: Simulator, handles: Handles, choices: NDArray[np.int32]
    ) -> NDArray[np.float64]:
        counts, numbers = simulator.fluent_numbers(handles)
        seen = np.bincount(numbers, minlength=len(self._seen))
        seen[: len(self._seen)] += self._seen
        self._seen = seen
        rarity = _RARITY_SCALE * np.log(seen.max(initial=1) / np.maximum(seen, 1))
        novelty = sum_by_state(counts, numbers, rarity.astype(np.uint64)) / _RARITY_SCALE
        return 4 * (novelty + 2 * progress(simulator, handles, choices))
