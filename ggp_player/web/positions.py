"""All that the page needs to know of a state, so that showing one never waits for an engine."""

import random
import time
from collections.abc import Sequence
from typing import NamedTuple

from gdl import Game, Move, State
from gdl.game import LegalMoves

_SAMPLED_GAMES = 4
_SAMPLING_SECONDS = 1.0
_MOST_SAMPLED_TURNS = 120


class Position(NamedTuple):
    state: State
    legal: LegalMoves
    goals: tuple[int, ...] | None
    """Once the game is over."""

    @property
    def is_playable(self) -> bool:
        return self.goals is None and all(self.legal)

    @property
    def has_choice(self) -> bool:
        return any(len(moves) > 1 for moves in self.legal)


def position_of(game: Game, state: State) -> Position:
    if game.is_terminal(state):
        return Position(state, ((),) * len(game.roles), game.scores(state))
    return Position(state, game.all_legal_moves(state), None)


def sample_positions(game: Game) -> list[Position]:
    """Return the positions of a few random games, or of as much of them as is quick to play."""
    chooser, deadline = random.Random(0), time.monotonic() + _SAMPLING_SECONDS
    positions = [start := position_of(game, game.initial_state)]
    for _ in range(_SAMPLED_GAMES):
        position = start
        for _ in range(_MOST_SAMPLED_TURNS):
            if not position.is_playable or (time.monotonic() > deadline and len(positions) > 2):
                break
            moves = list(map(chooser.choice, position.legal))
            positions.append(position := position_of(game, game.next_state(position.state, moves)))
    return positions


def waiting_moves(positions: Sequence[Position]) -> set[Move]:
    """Return the moves, such as `noop`, that a role is left with while another chooses."""
    busy = (position for position in positions if position.has_choice)
    return {moves[0] for position in busy for moves in position.legal if len(moves) == 1}
