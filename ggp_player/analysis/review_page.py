"""A review as HTML: the panel that `ggp play` shows, and a page with boards that stands alone."""

from typing import Any

import jinja2

from ggp_player.analysis.review import Review
from ggp_player.boards.drawing.curve import curve_svg
from ggp_player.boards.drawing.svg import board_svg
from ggp_player.boards.presenter import Presenter

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("ggp_player", "."), autoescape=True, trim_blocks=True
)
_TEMPLATES.globals["curve_svg"] = curve_svg


def review_panel(review: Review, presenter: Presenter) -> str:
    """Whatever leads to a position has the number of turns before that in `data-turn`."""
    template = _TEMPLATES.get_template("analysis/review_panel.html")
    return template.render(review=review, presenter=presenter)


def review_page(review: Review, presenter: Presenter) -> bytes:
    """It shows the position before each reviewed move, and the last. This uses the engine."""
    for state in review.states:
        presenter.notice(state)
    turns = sorted({each.turn - 1 for each in review.turns} | {len(review.line)})
    steps = [_step(review, presenter, turn) for turn in turns]
    template = _TEMPLATES.get_template("analysis/review_page.html")
    return template.render(review=review, presenter=presenter, steps=steps).encode(errors="replace")


def _step(review: Review, presenter: Presenter, turn: int) -> dict[str, Any]:
    state, board = review.states[turn], presenter.board
    moves = [each for each in review.turns if each.turn == turn + 1]
    played = [key for each in moves for key in presenter.spots_of(state, each.move)]
    better = [key for each in moves if each.loss for key in presenter.spots_of(state, each.best)]
    marks = played, better, presenter.winning(state)
    svg = board_svg(board, board.pieces(state), *marks) if board else presenter.svg(state)
    return {"turn": turn, "state": state, "moves": moves, "svg": svg}
