"""A move as plain squares, such as `e2e4` or `e7e8q`, which is how UCI writes it."""

import string
from collections.abc import Mapping

from gdl import Move
from ggp_player.boards.board import Board
from ggp_player.boards.clicks import named_spots
from ggp_player.boards.inferring.looks import CHESS
from ggp_player.boards.notations.notation import squares_in

_CHESS_LETTERS = {name: letter for letter, name in CHESS.items()}


def plain_squares(
    move: Move, board: Board | None = None, letters: Mapping[str, str] = _CHESS_LETTERS
) -> str | None:
    """Return None for a move that does not go from one square to another, such as `noop`.

    Where the rules do not name squares by a letter and a number, those of the `board` are counted
    from a1 at the bottom left. A last argument that is among the `letters` is a promotion.
    """
    squares = squares_in(move)
    if len(squares) != 2 and board:
        squares = [_counted(board, key) for key in named_spots(board, move)]
    if len(squares) != 2 or not all(squares):
        return None
    return "".join(squares) + letters.get(move.args[-1].key, "")


def _counted(board: Board, key: str) -> str:
    spot, spots = board.spots[key], board.spots.values()
    column = len({each.x for each in spots if each.x < spot.x})
    row = len({each.y for each in spots if each.y >= spot.y})
    return f"{string.ascii_lowercase[column]}{row}" if column < len(string.ascii_lowercase) else ""
