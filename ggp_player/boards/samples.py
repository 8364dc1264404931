"""A few random games, from which to see what a game's board and moves look like."""

import random
import time
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from gdl import Game, JointMove, Move, State
from gdl.game import LegalMoves

_MOST_GAMES, _MOST_TURNS_EACH, _MOST_TURNS = 12, 120, 360
_MOST_TURNS_OF_A_PUZZLE = 300
_SECONDS = 1.5

Turn = tuple[State, JointMove]
"""A state, and what was played in it."""


class SampledTurn(NamedTuple):
    before: State
    legal: LegalMoves
    moves: JointMove
    after: State
    goals: tuple[int, ...] | None = None
    """If the game ends there."""


def sample_steps(game: Game, most_turns: int = _MOST_TURNS) -> list[SampledTurn]:
    """Return the same turns every time, or as many of them as are quick to play."""
    dice, deadline = random.Random(0), time.monotonic() + _SECONDS
    steps: list[SampledTurn] = []
    for _ in range(_MOST_GAMES):
        state = game.initial_state
        is_over = game.is_terminal(state)
        for _ in range(_MOST_TURNS_EACH if len(game.roles) > 1 else _MOST_TURNS_OF_A_PUZZLE):
            if len(steps) >= most_turns or (len(steps) > 1 and time.monotonic() > deadline):
                return steps
            if is_over or not all(legal := game.all_legal_moves(state)):
                break
            moves = tuple(map(dice.choice, legal))
            before, state = state, game.next_state(state, moves)
            goals = game.scores(state) if (is_over := game.is_terminal(state)) else None
            steps.append(SampledTurn(before, legal, moves, state, goals))
    return steps


def waiting_moves(legal_moves: Iterable[LegalMoves]) -> set[Move]:
    """Return the moves, such as `noop`, that a role is mostly left with while another chooses."""
    lead: Counter[Move] = Counter()
    for legal in legal_moves:
        if any(len(moves) > 1 for moves in legal):
            for moves in legal:
                lead.update(dict.fromkeys(moves, 2 if len(moves) == 1 else -1))
    return set(+lead)
