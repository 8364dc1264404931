"""Play the same random games on two engines, and see whether they ever disagree."""

import math
import random
import time

from gdl.game import Game
from gdl.simulator import DEFAULT_STEP_LIMIT
from gdl.terms import JointMove, State, kif_list


def first_difference(
    reference: Game, other: Game, *, playouts: int, seconds: float = math.inf, seed: int = 0
) -> str | None:
    """Say where `other` first departs from `reference`, if it does within `seconds` of play."""
    if other.initial_state != reference.initial_state:
        return "the initial states differ"
    # An engine's first answer may wait for a compiler, which is no part of the time allowed.
    other.is_terminal(other.initial_state)
    deadline = time.monotonic() + seconds
    chooser = random.Random(seed)
    for _ in range(playouts):
        state = reference.initial_state
        line: list[JointMove] = []
        while len(line) < DEFAULT_STEP_LIMIT and time.monotonic() < deadline:
            if difference := _difference_in(state, reference, other):
                return _after(line, difference)
            if reference.is_terminal(state) or not all(reference.all_legal_moves(state)):
                break
            line.append(tuple(map(chooser.choice, reference.all_legal_moves(state))))
            before, state = state, reference.next_state(state, line[-1])
            if other.next_state(before, line[-1]) != state:
                return _after(line, "the states")
    return None


def _difference_in(state: State, reference: Game, other: Game) -> str | None:
    if reference.is_terminal(state) != other.is_terminal(state):
        return "the answers to `terminal`"
    if reference.is_terminal(state):
        return "the goals" if reference.goal_values(state) != other.goal_values(state) else None
    if reference.all_legal_moves(state) != other.all_legal_moves(state):
        return "the legal moves"
    return None


def _after(line: list[JointMove], what: str) -> str:
    return f"{what} differ after the moves [{' '.join(map(kif_list, line))}]"
