"""Draw a position as SVG, which a page, the 3D view and a notebook can all show."""

import math
from collections.abc import Collection, Iterator
from html import escape
from typing import NamedTuple

from ggp_player.boards.board import FLAT_SHAPES, NEUTRAL, SIDES, Board, Label, Look, Pieces, Spot
from ggp_player.boards.drawing.markup import lettering, tag

LAST_MOVE, BEST_MOVE, WINNING = "#ffb020", "#2b9bff", "#ff2fa8"

_UNIT = 100
"""The width of a square. Browsers lay text out badly in fractions of a unit."""
_MARGIN, _LABEL_MARGIN = 0.72, 0.3
_EDGE_WIDTH = 0.76
"""From the centres of the outer spots."""
_LETTER_WIDTH = 0.18
_PAST_EDGES = 1.35
_CAPTION_DROP = 0.3
"""Below the middle of its spot, where the page marks a legal move."""
_GLYPHS = dict(zip(["king", "queen", "rook", "bishop", "knight", "pawn"], "♚♛♜♝♞♟", strict=True))
_AS_TEXT = "\ufe0e"
"""Without this, some fonts draw the pawn as an emoji."""
_LINE_SIZES = {"across": (1.1, 0.4), "down": (0.4, 1.1)}
_SLATE = "#3d4654"
_UPPER_SCALE = 0.55
"""Of a piece that stands on another."""


class _Style(NamedTuple):
    frame: str
    light: str
    dark: str
    gap: int


_STYLES = {
    "chequered": _Style("#4a3323", "#ecd9b4", "#b98d5f", 0),
    "felt": _Style("#12281c", "#23804f", "#23804f", 3),
    "wood": _Style("#4a3323", "#e2bf86", "#e2bf86", 4),
    "paper": _Style("#343a46", "#fbf8f0", "#fbf8f0", 4),
    "rack": _Style("#1f4fae", "#dfe8f7", "#dfe8f7", 0),
}


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


def frame_of(board: Board) -> Box:
    reaches = [(spot.x, spot.y, _MARGIN) for spot in board.spots.values()]
    labels = [*_labels(board), *board.clues]
    reaches += [(x - _overhang(text), y, _LABEL_MARGIN) for x, y, text in labels]
    reaches += [(x, y, _LABEL_MARGIN) for _, corners in _rims(board) for x, y in corners]
    reaches += [(*each.arrow[:2], 0.5) for each in board.turnings.values() if each.arrow]
    left, right = min(x - r for x, _, r in reaches), max(x + r for x, _, r in reaches)
    top, bottom = min(y - r for _, y, r in reaches), max(y + r for _, y, r in reaches)
    return Box(left, top, right - left, bottom - top)


def box_of(spot: Spot) -> Box:
    """Return the part of a spot that takes a click."""
    usual = (1.0, math.sqrt(3) / 2) if spot.shape == "hexagon" else (1.0, 1.0)
    width, height = _LINE_SIZES.get(spot.shape, usual)
    return Box(spot.x - width / 2, spot.y - height / 2, width, height)


def board_svg(
    board: Board,
    pieces: Pieces,
    last: Collection[str] = (),
    best: Collection[str] = (),
    winning: Collection[str] = (),
) -> str:
    """The spots of the `last` move, of the `best` one and of the `winning` line are outlined."""
    frame, style = Box(*(round(_UNIT * each) for each in frame_of(board))), _STYLES[board.style]
    has_lines = any(spot.shape in _LINE_SIZES for spot in board.spots.values())
    ground = _STYLES["paper"].light if has_lines else style.frame
    parts = [tag("rect", x=frame.left, y=frame.top, **_size(frame), rx=18, fill=ground)]
    for colour, corners in _rims(board):
        parts.append(tag("polygon", points=" ".join(_at(*each) for each in corners), fill=colour))
    for one, other in ((board.spots[a], board.spots[b]) for a, b in board.links):
        path = f"M{_at(one.x, one.y)}L{_at(other.x, other.y)}"
        parts.append(tag("path", d=path, stroke=style.light, stroke_width=6))
    for key, spot in board.spots.items():
        fill = style.dark if spot.is_dark else style.light
        if spot.shape in _LINE_SIZES:
            parts.append(_line(key, spot, pieces.get(key), LAST_MOVE if key in last else None))
        elif not has_lines:
            if board.edges:
                parts.append(_outline(board, spot, -1, fill=style.frame))
            parts.append(_outline(board, spot, style.gap / 2, fill=fill))
            if spot.tint:
                parts.append(_outline(board, spot, style.gap / 2, fill=spot.tint, opacity=0.6))
        if spot.caption and key not in pieces:
            below = spot._replace(y=spot.y + _CAPTION_DROP)
            parts.append(_placed(below, lettering(spot.caption, 21, "#0007")))
    for keys, colour in ((last, LAST_MOVE), (best, BEST_MOVE), (winning, WINNING)):
        for spot in (board.spots[key] for key in keys if key in board.spots):
            if spot.shape not in _LINE_SIZES or colour == BEST_MOVE:
                parts.append(_outline(board, spot, 5, fill="none", stroke=colour, stroke_width=9))
    parts += _pieces(board, pieces)
    ink = "#0008" if has_lines else "#fff7" if board.clues else "#fffd"
    parts += [_placed(Spot(x, y), lettering(text, 27, ink)) for x, y, text in _labels(board)]
    parts += [_placed(Spot(x, y), lettering(text, 42, "#fff")) for x, y, text in board.clues]
    return picture("".join(parts), frame, "The board")


def piece_svg(look: Look) -> str:
    """Return a piece by itself, on a square of wood."""
    frame = Box(-_UNIT // 2, -_UNIT // 2, _UNIT, _UNIT)
    ground = tag(
        "rect", x=frame.left, y=frame.top, **_size(frame), rx=14, fill=_STYLES["wood"].light
    )
    return picture(ground + _piece(look), frame, "A piece")


def picture(markup: str, frame: Box, label: str) -> str:
    return tag(
        "svg",
        markup,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=" ".join(map(str, frame)),
        role="img",
        aria_label=label,
        font_family="system-ui, 'DejaVu Sans', sans-serif",
        text_anchor="middle",
    )


def _rims(board: Board) -> Iterator[tuple[str, list[tuple[float, float]]]]:
    """Yield each edge as a band that begins under its spots, and is mitred to meet the next."""
    middle = sum(complex(spot.x, spot.y) for spot in board.spots.values()) / len(board.spots)
    for piece, side in board.edges:
        first, last = complex(*side[0]) - middle, complex(*side[-1]) - middle
        distance = abs((first * last.conjugate()).imag) / (abs(last - first) or 1)
        reach = 1 + _EDGE_WIDTH / max(distance, 0.5)
        corners = (middle + each for each in (first, last, last * reach, first * reach))
        yield board.look(piece).colour, [(each.real, each.imag) for each in corners]


def _labels(board: Board) -> Iterator[Label]:
    """Yield them moved out, so that neither an edge nor a spot lies under one."""
    spots = sorted((spot[:2] for spot in board.spots.values()), reverse=True)
    for x, y, text in board.labels:
        if board.edges:
            # Of two hexagons that are equally near, the right one is meant.
            own_x, own_y = min(spots, key=lambda spot: round(math.dist(spot, (x, y)), 2))
            x, y = own_x + (x - own_x) * _PAST_EDGES, own_y + (y - own_y) * _PAST_EDGES
        yield Label(x - _overhang(text) if x < spots[-1][0] else x, y, text)


def _overhang(text: str) -> float:
    """Return how much further than a short label this one reaches to each side."""
    return max(len(text) - 2, 0) * _LETTER_WIDTH / 2


def _pieces(board: Board, pieces: Pieces) -> Iterator[str]:
    for key, names in pieces.items():
        if (spot := board.spots[key]).shape in _LINE_SIZES:
            continue
        scale = 0.92 if spot.shape in ("hexagon", "point") else 1.0
        # What must be read goes on top.
        looks = [(name, board.look(name)) for name in names]
        looks.sort(key=lambda each: (each[1].shape not in FLAT_SHAPES, bool(each[1].text)))
        for name, look in looks:
            drawing = tag("title", escape(name)) + _piece(look)
            is_wall = look.shape in SIDES
            yield _placed(spot, drawing, 1.0 if is_wall else scale, piece_on=key)
            scale *= 1.0 if is_wall or look.shape in FLAT_SHAPES else _UPPER_SCALE


def _piece(look: Look) -> str:
    shape, colour, text, *_ = look
    ink = "#1b1d21" if _is_light(colour) else "#ffffff"
    if shape in SIDES:
        x, y = (each * _UNIT // 2 for each in SIDES[shape])
        if text:
            sign = tag("circle", r=17, fill="#fff") + lettering(text, 30, "#000")
            return tag("g", sign, transform=f"translate({x} {y})")
        path = f"M{x - y} {y - x}L{x + y} {y + x}"
        return tag("path", d=path, stroke=colour, stroke_width=13, stroke_linecap="round")
    if shape in _GLYPHS:
        edge = {
            "stroke": ink,
            "stroke_width": 4 if _is_light(colour) else 2,
            "paint_order": "stroke",
        }
        note = tag("g", lettering(text, 22, "#b3261e"), transform="translate(0 40)") if text else ""
        return lettering(_GLYPHS[shape] + _AS_TEXT, 88, colour, font_weight=400, **edge) + note
    if shape in ("round", "square"):
        return _with_traits(look)
    if shape == "marker":
        return _marker(look)
    body = {
        "dot": tag("circle", r=11, fill=colour),
        "fill": tag("rect", x=-46, y=-46, width=92, height=92, fill=colour),
        "cross": tag("path", d="M-27 -27L27 27M27 -27L-27 27", stroke=colour, stroke_width=12),
        "ring": tag("circle", r=27, fill="none", stroke=colour, stroke_width=11),
        "tile": tag("rect", x=-41, y=-41, width=82, height=82, rx=14, fill=colour),
    }.get(shape) or tag("circle", r=40, fill=colour, stroke="#0007", stroke_width=2)
    return body + (lettering(text, min(48, 112 // len(text)), ink) if text else "")


def _with_traits(look: Look) -> str:
    radius = 25 if look.is_small else 42
    rounding = radius if look.shape == "round" else 3
    edge = {"stroke": "#1b1d21", "stroke_width": 3}
    size = _size(Box(0, 0, 2 * radius, 2 * radius))
    body = tag("rect", x=-radius, y=-radius, **size, rx=rounding, fill=look.colour, **edge)
    hole = tag("circle", r=radius // 2, fill=_STYLES["wood"].light, **edge)
    return body + (hole if look.is_hollow else "")


def _marker(look: Look) -> str:
    """A hatched patch, which nobody would try to pick up."""
    colour = _SLATE if look.colour == NEUTRAL else look.colour
    patch = tag("rect", x=-38, y=-38, width=76, height=76, fill=colour, opacity=0.7)
    if look.text:
        return patch + lettering(look.text, min(36, 104 // len(look.text)), "#fff")
    stripes = "M-38 0L0 -38M-38 38L38 -38M0 38L38 0"
    return patch + tag("path", d=stripes, stroke="#fff7", stroke_width=5)


def _outline(board: Board, spot: Spot, inset: float, **paint: object) -> str:
    radius = _UNIT / 2 - inset
    if spot.shape == "hexagon":
        angles = (math.radians(60 * corner + 30) for corner in range(6))
        reach = radius * 2 / math.sqrt(3)
        points = " ".join(f"{reach * math.cos(a):.0f},{reach * math.sin(a):.0f}" for a in angles)
        return _placed(spot, tag("polygon", points=points, **paint))
    if spot.shape == "point" or board.style == "rack":
        return _placed(spot, tag("circle", r=min(radius, 44), **paint))
    left, top, width, height = (_UNIT * each for each in box_of(spot))
    inner = Box(
        *(
            round(each)
            for each in (left + inset, top + inset, width - 2 * inset, height - 2 * inset)
        )
    )
    return tag("rect", x=inner.left, y=inner.top, **_size(inner), **paint)


def _line(key: str, spot: Spot, pieces: list[str] | None, highlight: str | None) -> str:
    x, y = (75, 0) if spot.shape == "across" else (0, 75)
    colour = highlight or ("#343a46" if pieces else "#0001")
    line = tag("path", d=f"M{-x} {-y}L{x} {y}", stroke=colour, stroke_width=12)
    dots = (tag("circle", cx=end * x, cy=end * y, r=12, fill="#1b1d21") for end in (-1, 1))
    return _placed(spot, line + "".join(dots), piece_on=key if pieces else "")


def _placed(spot: Spot, drawing: str, scale: float = 1.0, *, piece_on: str = "") -> str:
    attributes = {"class": "piece", "data_spot": piece_on} if piece_on else {}
    scaled = f" scale({scale:.2f})" if scale != 1 else ""
    return tag("g", drawing, transform=f"translate({_at(spot.x, spot.y)}){scaled}", **attributes)


def _at(x: float, y: float) -> str:
    return f"{_UNIT * x:.0f} {_UNIT * y:.0f}"


def _size(box: Box) -> dict[str, float]:
    return {"width": box.width, "height": box.height}


def _is_light(colour: str) -> bool:
    try:
        red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    except ValueError:
        return colour in ("white", "yellow")
    return 0.3 * red + 0.6 * green + 0.1 * blue > 160
