"""A game, a position, a match or an analysis as HTML, which is how Jupyter shows them."""

import itertools
import json
import re
from collections.abc import Collection, Sequence
from html import escape

from gdl import Game, JointMove, Move, State
from ggp_player.boards.board import changed_spots
from ggp_player.boards.drawing.svg import board_svg
from ggp_player.boards.presenter import Presenter, presenter_of
from ggp_player.boards.wording.endings import Ending

_MOVES_SHOWN = 8
_NO_RESULT = "The match has no result"
_Row = tuple[Move, int, float | None, str]
"""A move, its visits, its value and a remark on that."""

_PART = re.compile(r"(?=<(?:g transform|rect|div)\b)")
"""Positions of one game, cut here, have most of their parts in common."""
# Handlers, since a notebook may not run a script, or tell it where on the page it stands.
_ON_INPUT = (
    "const [parts, frames] = this.game ??= JSON.parse(this.dataset.game);"
    "const turn = event.target.value;"
    "this.lastChild.innerHTML = frames[turn].map(n => parts[n]).join('');"
    "this.querySelector('output').value = turn + ' / ' + event.target.max"
)
_STEP = (
    "if (step) { event.preventDefault(); event.stopPropagation();"
    "const slider = this.querySelector('input'); slider.value = +slider.value + step;"
    "slider.dispatchEvent(new Event('input', {bubbles: true})) }"
)
_ON_CLICK = "const step = +event.target.dataset.step;" + _STEP
_ON_KEY = "const step = {ArrowLeft: -1, ArrowRight: 1, Home: -1e9, End: 1e9}[event.key];" + _STEP


def game_html(game: Game) -> str:
    presenter = presenter_of(game)
    rules, roles = presenter.presentation.about.rules, f"Roles: {', '.join(map(str, game.roles))}"
    words = [f"<b>{escape(presenter.title)}</b>", escape(rules), escape(roles)]
    return _beside(presenter, game.initial_state, words)


def position_html(game: Game, state: State) -> str:
    presenter = presenter_of(game)
    return _beside(presenter, state, [f"<b>{escape(presenter.caption(state))}</b>"])


def analysis_html(
    game: Game, state: State, moves: Sequence[_Row], line: Sequence[JointMove]
) -> str:
    presenter = presenter_of(game)
    legal, notation = [row[0] for row in moves], presenter.notation_at(state)
    rows = "".join(
        f"<tr><td>{escape(presenter.phrase(move, legal, notation))}</td><td>{visits:,}</td>"
        f"<td>{'' if value is None else f'{value:.1f}'}</td><td>{remark}</td></tr>"
        for move, visits, value, remark in moves[:_MOVES_SHOWN]
    )
    words = [
        f"<b>{escape(presenter.caption(state))}</b>",
        f"<table><tr><th>move</th><th>visits</th><th>value</th><th></th></tr>{rows}</table>",
        f"Main line: {escape(presenter.write_line(line, state))}" if line else "",
    ]
    return _beside(presenter, state, words, presenter.spots_of(state, moves[0][0]))


def game_player_html(
    presenter: Presenter,
    states: Sequence[State],
    captions: Sequence[str],
    winning: Collection[str] = (),
) -> str:
    """Return a game to step through, by buttons, a slider, or the arrow keys, Home and End.

    Each state has a caption, which is plain text. The `winning` spots are marked in the last.
    The HTML needs nothing else on its page.
    """
    for state in states:
        presenter.notice(state)
    pictures = [_svg_after(presenter, *pair) for pair in itertools.pairwise([states[0], *states])]
    if winning:
        pictures[-1] = presenter.svg(states[-1], winning=winning)
    frames = [
        _with_words(presenter, state, [escape(caption)], picture)
        for state, caption, picture in zip(states, captions, pictures, strict=True)
    ]
    parts: dict[str, int] = {}
    numbers = [[parts.setdefault(p, len(parts)) for p in _PART.split(each)] for each in frames]
    # In single quotes, the many double ones need no escape.
    game = escape(json.dumps([list(parts), numbers], separators=(",", ":")), quote=False)
    return (
        f"""<div class="game-player" tabindex="0" data-game='{game.replace("'", "&#39;")}' """
        f'oninput="{_ON_INPUT}" onclick="{_ON_CLICK}" onkeydown="{_ON_KEY}">'
        f"{_controls(len(states) - 1)}<div>{frames[0]}</div></div>"
    )


def match_html(
    game: Game, states: Sequence[State], line: Sequence[JointMove], goals: Sequence[int] | None
) -> str:
    """Return the result of a match, and its positions to step through."""
    presenter = presenter_of(game)
    last = (states[-2], line[len(states) - 2]) if states[1:] else None
    ending = presenter.ending(states[-1], goals, None, last) if goals else Ending(_NO_RESULT)
    made = ([e for e in moves if e not in presenter.waiting] or moves[:1] for moves in line)
    turns = (f"Turn {n}: {', '.join(map(presenter.phrase, own))}" for n, own in enumerate(made, 1))
    player = game_player_html(presenter, states, ["The start", *turns][: len(states)], ending.spots)
    return f"<p><b>{escape(str(ending))}</b></p>{player}"


def _controls(last: int) -> str:
    return (
        '<div style="display:flex;align-items:center;gap:.4em;max-width:28em;margin-bottom:.6em">'
        f"{_button('First', '&laquo;', -last)}{_button('Back', '&lsaquo;', -1)}"
        f'<input type="range" aria-label="Turn" min="0" max="{last}" value="0" autocomplete="off" '
        'style="flex:1;min-width:0">'
        f"{_button('Forward', '&rsaquo;', 1)}{_button('Last', '&raquo;', last)}"
        f'<output style="min-width:4.5em;white-space:nowrap">0 / {last}</output></div>'
    )


def _button(name: str, sign: str, step: int) -> str:
    return f'<button type="button" aria-label="{name}" data-step="{step}">{sign}</button>'


def _svg_after(presenter: Presenter, before: State, state: State) -> str:
    """Outline where pieces have come to empty spots, or else where they have changed."""
    if not (board := presenter.board):
        return presenter.svg(state)
    old, new = board.pieces(before), board.pieces(state)
    arrivals = new.keys() - old.keys() or changed_spots(old, new) & new.keys()
    return board_svg(board, new, sorted(arrivals))


def _beside(
    presenter: Presenter, state: State, words: list[str], best: Collection[str] = ()
) -> str:
    svg = presenter.svg(state, best=best, winning=presenter.winning(state))
    return _with_words(presenter, state, words, svg)


def _with_words(presenter: Presenter, state: State, words: list[str], svg: str) -> str:
    board = f'<div style="width:22em;max-width:100%">{svg}</div>' if svg else ""
    facts = [escape(f"{name}: {', '.join(own)}") for name, own in presenter.facts(state).items()]
    text = "".join(
        f'<div style="margin-bottom:.5em">{each}</div>' for each in words + facts if each
    )
    return (
        '<div style="display:flex;flex-wrap:wrap;gap:1.5em">'
        f'{board}<div style="max-width:28em">{text}</div></div>'
    )
