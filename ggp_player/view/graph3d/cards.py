"""The HTML that explains a search. Text from outside is escaped, and never goes into markdown."""

from collections.abc import Callable
from html import escape

import numpy as np

from ggp_player.boards.drawing.curve import curve_svg
from ggp_player.boards.drawing.svg import BEST_MOVE, LAST_MOVE
from ggp_player.boards.wording.names import capitalised
from ggp_player.view.answers import Figures
from ggp_player.view.graph3d.graph import Vertex
from ggp_player.view.graph3d.logged_game import LoggedGame, Reached
from ggp_player.view.graph3d.nodes import NodeFacts
from ggp_player.view.graph3d.palettes import Palette, confidence_colours, css, path_colours
from ggp_player.view.graph3d.rpc import Course

MUTED = "color:#6b7280"

_MOVES_SHOWN = 3
_EVEN_MARGIN = 5
_LINE_MOVES = 40
_BLOCK = "padding:2px 12px 6px;font:13px/1.45 Inter,system-ui,sans-serif;overflow-wrap:anywhere"
_SPREAD = "display:flex;justify-content:space-between;gap:12px"
_MARK = "display:inline-block;box-sizing:border-box;width:11px;height:11px;margin-right:4px"
_ONE_LINE = "white-space:nowrap;overflow:hidden;text-overflow:ellipsis"
_BOARD = (
    "display:grid;grid-template:minmax(0,1fr)/minmax(0,1fr);max-height:min(250px,32vh);margin:4px 0"
)


def block(content: str) -> str:
    return f'<div style="{_BLOCK}">{content}</div>' if content else ""


def bare_move(text: str) -> str:
    """For a log without rules. The idle role's move would take half of each label."""
    return text.removeprefix("noop ").removesuffix(" noop")


def position_card(node: NodeFacts, logged: LoggedGame | None, role: str, heading: str = "") -> str:
    """The side to move, who is ahead, the board, and the best moves."""
    reached = logged.reach(node.line) if logged and node.line is not None else None
    parts = [f'<div style="{MUTED}">{escape(heading)}</div>'] if heading else []
    is_over = bool(logged and reached and logged.game.is_terminal(reached.state))
    if logged and reached:
        caption = escape(logged.presenter.caption(reached.state))
        parts.append(f'<div style="font-size:16px;font-weight:700">{caption}</div>')
    if node.own.value is not None and not is_over:
        parts.append(f"<div>{escape(_outlook(node.own, role, logged))}</div>")
    if node.answer.activity:
        parts.append(f"<div>The player is <b>{escape(node.answer.activity)}</b>.</div>")
    choices = node.answer.moves or node.choices
    if logged and reached:
        choices = node.answer.moves or tuple(logged.own_choices(reached.state, choices))
        parts.append(_board(logged, reached, choices[0].move if choices else ""))
    write = logged.write if logged else bare_move
    if choices:
        rows = [_choice_row(each, write, place == 0) for place, each in enumerate(choices)]
        header = ("Best moves", "Visits", f"Value for {role}" if role else "Value")
        parts.append(
            f'<table style="width:100%;border-collapse:collapse;text-align:right">'
            f"{_row(header, MUTED)}{''.join(rows[:_MOVES_SHOWN])}</table>"
        )
        first = "that it plays" if node.answer.moves else "that it expects"
        parts.append(f'<div style="{MUTED}">The first is the move {first}.</div>')
    if line := escape(", ".join(map(write, node.answer.line[:_LINE_MOVES]))):
        parts.append(f'<div style="{_ONE_LINE}" title="{line}">Main line: {line}</div>')
    return "".join(parts)


def course_card(
    course: Course, turn: int, logged: LoggedGame | None, role: str, seeks: bool
) -> str:
    """The confidence over the match, and its result."""
    if len(course.values) < 2 or not any(each is not None for each in course.values):
        return ""
    whose = f"{role}'s confidence" if role else "confidence"
    advice = " (click to go to a move)" if seeks else ""
    title = f'<div>{escape(capitalised(whose))}<span style="{MUTED}">{advice}</span></div>'
    end = logged.reach(course.moves) if logged else None
    result = ""
    if logged and end and logged.game.is_terminal(end.state):
        result = f"<div><b>Result:</b> {escape(logged.presenter.caption(end.state))}</div>"
    return title + curve_svg(course.values, turn) + result


def legend(palette: Palette, role: str) -> str:
    ramp = ",".join(map(css, confidence_colours(np.linspace(0, 100, 21), palette)))
    marks = {
        f"border-radius:50%;background:{css(path_colours(palette)[0])}": "Played",
        "background:#9ca3af": "Proven",
        f"height:4px;vertical-align:middle;background:{BEST_MOVE}": "Main line",
        f"border:2px solid {LAST_MOVE}": "Last move on the board",
        f"border:2px solid {BEST_MOVE}": "Best move",
    }
    keys = (
        f'<span style="display:inline-block;margin-right:8px"><i style="{_MARK};{look}"></i>{name}'
        "</span>"
        for look, name in marks.items()
    )
    return (
        f"<div>Win confidence{escape(role and f' of {role}')}</div>"
        f'<div style="height:8px;background:linear-gradient(to right,{ramp})"></div>'
        f'<div style="{_SPREAD};{MUTED}"><span>0 loses</span><span>50</span><span>100 wins</span>'
        f'</div>{"".join(keys)}<div style="{MUTED}">A ball is a position, larger for more visits. '
        "A label such as 12. d3 (58) is turn, move and value. Moves rank by proof, then by "
        "visits: a value with few visits is unsure.</div>"
    )


def details(vertex: Vertex) -> str:
    rows, attributes = {"Vertex": str(vertex.id)}, vertex.attributes()
    for name, attribute, form in (
        ("Turn", "ggp.path", ".0f"),
        ("Visits", "ggp.visits", ",.0f"),
        ("Confidence", "ggp.value", ".2f"),
        ("Label", "label", ""),
    ):
        if attribute in attributes:
            rows[name] = format(attributes[attribute], form)
    if rows.get("Label") == rows.get("Confidence"):
        rows.pop("Label", None)
    return "".join(
        f'<div style="{_SPREAD}"><span style="{MUTED};flex:none">{name}</span>'
        f"<span>{escape(text)}</span></div>"
        for name, text in rows.items()
    )


def clicked_heading(node: NodeFacts, turns_played: int, logged: LoggedGame | None) -> str:
    write = logged.write if logged else bare_move
    if node.line is None:
        return f"The node after {write(node.own.move)}" if node.own.move else ""
    if onward := node.line[turns_played:]:
        return f"If play goes on {' '.join(map(write, onward))}".strip()
    return f"After turn {len(node.line)}, {write(node.own.move)}" if node.line else "At the start"


def _outlook(own: Figures, role: str, logged: LoggedGame | None) -> str:
    value, role = own.value or 0.0, role or "the player"
    if own.is_proven:
        return f"Proven: with best play {role} gets {value:.0f} of 100."
    players = [] if logged is None else [str(each) for each in logged.presenter.players]
    rivals = [each for each in players if each.lower() != role.lower()]
    lead = f"{role} is ahead" if value > 50 else f"{role} is behind"
    if value < 50 and len(rivals) == 1:
        lead = f"{rivals[0]} is ahead"
    lead = "about even" if abs(value - 50) < _EVEN_MARGIN else lead
    expectation = f"{role} expects {value:.0f} of 100."
    return capitalised(f"{lead}: {expectation}" if len(players) in (0, 2) else expectation)


def _board(logged: LoggedGame, reached: Reached, best: str) -> str:
    presenter = logged.presenter
    svg = presenter.svg(reached.state, reached.last, logged.spots_of(reached.state, best))
    facts = (f"{name}: {', '.join(own)}" for name, own in presenter.facts(reached.state).items())
    listed = (
        f'<div style="{MUTED};max-height:8em;overflow:auto">{"<br>".join(map(escape, facts))}</div>'
    )
    sized = svg.replace("<svg ", '<svg style="width:100%;height:100%" ', 1)
    return (f'<div style="{_BOARD}">{sized}</div>' if svg else "") + listed


def _choice_row(choice: Figures, write: Callable[[str], str], is_best: bool) -> str:
    visits = f"{choice.visits:,.0f}" if choice.visits else ""
    value = "" if choice.value is None else f"{choice.value:.1f}"
    cells = (write(choice.move), visits, f"proven {value}" if choice.is_proven else value)
    return _row(cells, f"font-weight:700;box-shadow:inset 0 0 0 2px {BEST_MOVE}" if is_best else "")


def _row(cells: tuple[str, ...], style: str) -> str:
    first, *others = map(escape, cells)
    rest = "".join(f'<td style="padding:0 5px">{each}</td>' for each in others)
    return f'<tr style="{style}"><td style="text-align:left;padding:0 5px">{first}</td>{rest}</tr>'
