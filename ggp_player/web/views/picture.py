"""The board as SVG, and where on it each spot lies."""

import statistics
from collections.abc import Collection
from typing import Any

from gdl import Move, State
from ggp_player.boards.board import SIDES, Board, Turning
from ggp_player.boards.clicks import named_spots
from ggp_player.boards.drawing import svg
from ggp_player.boards.presenter import Presenter, Turn

Json = dict[str, Any]


def picture(
    presenter: Presenter, state: State, last: Turn | None, winning: Collection[str], you: int | None
) -> Json | None:
    """A spot's `box` is in shares of the picture's width and height."""
    if table := presenter.tabletop:
        return {"svg": table.svg(state, you, last), "spots": []}
    if not presenter.board or "script" in (presenter.presentation.board or {}):
        return None
    drawing, board = presenter.svg(state, last, winning=winning), presenter.board
    frame, pieces = svg.frame_of(board), board.pieces(state)
    spots, touched = [], presenter.touched(last, state)
    for key, spot in board.spots.items():
        standing = [each for each in pieces.get(key, []) if board.look(each).shape not in SIDES]
        spots.append(
            {
                "key": key,
                "box": _shares(svg.box_of(spot), frame),
                "shape": "point" if board.style == "rack" else spot.shape,
                "pieces": standing,
                "hasCaption": bool(spot.caption),
                "isLast": key in touched,
                "isWinning": key in winning,
            }
        )
    return {
        "svg": drawing,
        "spots": spots,
        "isRack": board.style == "rack",
        "facesAway": you is not None and _begins_at_the_top(presenter, you),
    }


def move_picture(presenter: Presenter, move: Move, piece: str) -> str:
    if presenter.tabletop:
        return presenter.tabletop.move_svg(move)
    return svg.piece_svg(presenter.board.look(piece)) if presenter.board and piece else ""


def turning(board: Board, turn: Turning) -> Json | None:
    """Return the boxes of a move's arrow, and of the part of the board that it turns."""
    if not turn.arrow:
        return None
    boxes = [svg.box_of(board.spots[key]) for key in turn.keys]
    left, top = min(box.left for box in boxes), min(box.top for box in boxes)
    right = max(box.left + box.width for box in boxes)
    bottom = max(box.top + box.height for box in boxes)
    whole = svg.Box(left, top, right - left, bottom - top)
    part, arrow = (_shares(each, svg.frame_of(board)) for each in (whole, svg.box_of(turn.arrow)))
    return {"part": part, "arrow": arrow, "isClockwise": turn.is_clockwise}


def pieces_among(presenter: Presenter, facts: dict[str, list[str]]) -> dict[str, str]:
    """Return pictures for the facts that name a piece, such as the one in hand."""
    looks = presenter.board.looks if presenter.board else {}
    roles = {role.key for role in presenter.roles}
    names = {name for own in facts.values() for name in own if not name.isdecimal()}
    return {name: svg.piece_svg(looks[name]) for name in (names - roles) & looks.keys()}


def _shares(box: svg.Box, frame: svg.Box) -> list[float]:
    across, down = (box.left - frame.left) / frame.width, (box.top - frame.top) / frame.height
    shares = across, down, box.width / frame.width, box.height / frame.height
    return [round(each, 5) for each in shares]


def _begins_at_the_top(presenter: Presenter, seat: int) -> bool:
    """Judge by where the pieces stand that the seat may move on its first turn."""
    if not (board := presenter.board) or len(presenter.players) < 2:
        return False
    first = next((step.legal[seat] for step in presenter.steps if len(step.legal[seat]) > 1), ())
    paths = [named_spots(board, move) for move in first]
    heights = [board.spots[path[0]].y for path in paths if len(path) > 1]
    middle = statistics.mean(spot.y for spot in board.spots.values())
    return bool(heights) and statistics.mean(heights) < middle - 0.5
