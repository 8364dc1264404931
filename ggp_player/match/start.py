"""Where a match begins: in a state of its own, after a line of moves, or both."""

import math
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gdl import Game, IllegalMoveError, JointMove, Move, State, Term
from gdl.errors import UnreachableTermError
from gdl.files import read_text
from ggp_player.boards.notations.lines import read_line
from ggp_player.boards.notations.states import read_state
from ggp_player.errors import UsageError
from ggp_player.records.match_record import MatchRecord

_BUILD_SECONDS = 10.0

GivenState = str | Iterable[Term | str] | None
"""Fluents, or text as `read_state` reads it."""
GivenMoves = str | Sequence[Sequence[Move | str]]
"""Joint moves, or text as `read_line` reads it."""


class Start(NamedTuple):
    state: State | None = None
    """None for the rules' own initial state."""
    moves: Sequence[JointMove] = ()
    """Played from there before the players take over."""


def read_start(game: Game, state: GivenState = None, moves: GivenMoves = ()) -> Start:
    """Raises `UsageError` or `GdlError` unless a match can be played from there."""
    if state is None and not moves:
        return Start()
    if state is None:
        first = game.initial_state
    else:
        first = read_state(game, state) if isinstance(state, str) else game.state(state)
    is_own = first != game.initial_state
    if is_own and game.rulesheet.is_hidden:
        raise UsageError(
            "a state does not say what each role has seen; give the moves that led to it"
        )
    line, last = read_line(game, moves, first) if isinstance(moves, str) else ([], first)
    for turn, written in enumerate(() if isinstance(moves, str) else moves, 1):
        if isinstance(written, str | Term):
            raise UsageError("give the moves as one text, or as a list of joint moves")
        if game.is_terminal(last):
            raise UsageError(f"the game is over before turn {turn}")
        try:
            line.append(game.joint_move(last, written))
        except IllegalMoveError as error:
            raise UsageError(f"turn {turn}: {error}") from None
        last = game.next_state(last, line[-1])
    if game.is_terminal(last):
        raise UsageError("the game is over in that position, so there is nothing to play")
    for role, legal in zip(game.roles, game.all_legal_moves(last), strict=True):
        if not legal:
            raise UsageError(f"{role} has no legal move in that position")
    return Start(first if is_own else None, line)


def can_hold(game: Game, state: State, *, waits: bool = False) -> bool:
    """Whether the game's own circuit will do. It knows only the fluents that play can make.

    Unless it `waits`, a circuit that takes long to build counts as none.
    """
    try:
        game.best_engine(math.inf if waits else _BUILD_SECONDS).is_terminal(state)
    except UnreachableTermError:
        return False
    return not game.is_building


def start_in_record(game: Game, record: MatchRecord, turn: int | None, source: str) -> Start:
    """Return the position after so many turns of a record that fits the game, or after all."""
    if turn is not None and turn > len(record.moves):
        raise UsageError(f"{source} has {len(record.moves)} turns, so there is no turn {turn}")
    return read_start(game, record.state(0) if record.states else None, record.moves[:turn])


def state_text(given: str) -> str:
    """A state is given as text, or as the name of a file that holds it."""
    is_file = os.path.isfile(given)  # noqa: PTH113 - a board may be too long for Path
    return read_text(given) if is_file else given
