"""What an engine says of the moves that a person is asked to choose from."""

import functools
import time
from collections.abc import Sequence, Set
from typing import NamedTuple

from gdl import Game, Move, State
from ggp_player.boards.board import Board
from ggp_player.boards.clicks import Clicks, find_clicks
from ggp_player.boards.presentation import Presentation
from ggp_player.match.state import Position

_SECONDS = 2.0


class Previews(NamedTuple):
    clicks: dict[Move, Clicks]
    gains: dict[Move, float]
    """What each would add to the score, for a board that shows that."""
    jumps: Set[Move]
    """Those whose piece only passes over the spots between their first and their last."""


NO_PREVIEWS = Previews({}, {}, frozenset())


def find_previews(
    game: Game,
    presentation: Presentation,
    board: Board | None,
    position: Position,
    seat: int,
    legal: Sequence[Move],
) -> Previews:
    deadline = time.monotonic() + _SECONDS

    @functools.cache
    def after(move: Move) -> State | None:
        moves = [move if each == seat else own[0] for each, own in enumerate(position.legal)]
        return game.next_state(position.state, moves) if time.monotonic() < deadline else None

    clicks = find_clicks(board, position.state, legal, after) if board else {}
    paths = {move: own.paths[0] for move, own in clicks.items() if own.paths}
    long_moves = {move: path for move, path in paths.items() if len(path) > 2}
    one_of_each_kind = {move.signature: move for move in long_moves}
    jumping = {
        kind
        for kind, move in one_of_each_kind.items()
        if board and (state := after(move)) and long_moves[move][1] not in board.pieces(state)
    }
    gains, before = {}, presentation.scores(game.rulesheet, position.state)
    if before and (presentation.board or {}).get("previews"):
        for move in legal:
            if scores := presentation.scores(game.rulesheet, after(move) or position.state):
                gains[move] = scores[seat] - before[seat]
    return Previews(clicks, gains, {move for move in long_moves if move.signature in jumping})
