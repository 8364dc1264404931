"""The least that a user's functions could do, so that `interfaces.py` times only our side."""

import random
from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from gdl import Game, Move, Role, State
from ggp_player.hooks import Rows


def select(visits: NDArray[np.float64], goal_sums: NDArray[np.float64], c: float) -> int:
    return int(np.argmax((goal_sums + c) / (visits + 0.1)))


def evaluate(game: Game, state: State) -> list[float]:
    return [len(state) % 100] * len(game.roles)


def playout(
    game: Game, state: State, role: Role, moves: Sequence[Move], dice: random.Random
) -> Move:
    return dice.choice(moves)


compiled_select = numba.njit(select)


@numba.njit  # type: ignore[untyped-decorator]
def compiled_evaluate(fluents: Rows, role: int) -> float:
    return len(fluents) % 100


@numba.njit  # type: ignore[untyped-decorator]
def compiled_playout(fluents: Rows, role: int, moves: Rows) -> int:
    return np.random.randint(len(moves))
