"""The attributes that are drawn, and how the text of each is read. Bad text raises ValueError."""

import functools
import re
from collections.abc import Callable
from typing import Any

Parsers = dict[str, Callable[[str], Any]]

UNSET = -1
"""Stands for a colour or a number that nobody has given."""

SHAPES = (
    "sphere",
    "cone",
    "cube",
    "dodecahedron",
    "icosahedron",
    "octahedron",
    "tetrahedron",
    "torus",
    "none",
)

_LONGEST_TEXT = 200
_LARGEST_FACTOR = 100.0
_LARGEST_COUNT = 1e18
_NUMBERED_COLOURS = (0x4477AA, 0xEE6677, 0x228833, 0xCCBB44, 0x66CCEE, 0xAA3377, 0xBBBBBB)


@functools.lru_cache(maxsize=4096)
def colour(text: str) -> int:
    """Return 0xRRGGBB for `#rrggbb`, or for a number, which picks from a built-in palette."""
    if re.fullmatch(r"#[0-9a-fA-F]{6}", text):
        return int(text[1:], 16)
    return _NUMBERED_COLOURS[int(text) % len(_NUMBERED_COLOURS)]


def one_line(text: str) -> str:
    text = text[:_LONGEST_TEXT]
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _flag(text: str) -> bool:
    return bool(("false", "true").index(text.lower()))


def _up_to(limit: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        number = float(text)
        if number != number:
            raise ValueError(f"{text!r} is not a number")
        return 0.0 if number < 0 else limit if number > limit else number

    return parse


VERTEX_ATTRIBUTES: Parsers = {
    "color": colour,
    "label": one_line,
    "size": _up_to(_LARGEST_FACTOR),
    "shape": lambda text: SHAPES.index(text.lower()),
    "visible": _flag,
    "ggp.move": one_line,
    "ggp.visits": _up_to(_LARGEST_COUNT),
    "ggp.value": _up_to(100.0),
    "ggp.path": _up_to(_LARGEST_COUNT),
}

EDGE_ATTRIBUTES: Parsers = {
    "color": colour,
    "label": one_line,
    "oriented": _flag,
    "arrow": _flag,
    "width": _up_to(_LARGEST_FACTOR),
    "strength": _up_to(_LARGEST_FACTOR),
    "visible": _flag,
}
