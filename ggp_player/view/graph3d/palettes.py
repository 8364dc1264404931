"""The colours of vertices and edges. Each is a row of red, green and blue, from 0 to 1."""

from typing import Literal, get_args

import numpy as np

from ggp_player.boards.drawing.svg import BEST_MOVE
from ggp_player.view.colours import DELETED_GREY, PATH_PINKS, confidence_colour
from ggp_player.view.graph3d.graph import UNSET, colour
from ggp_player.view.graph3d.snapshot import Floats, Snapshot

Palette = Literal["Standard", "Colour-blind", "Classic"]
PALETTES: tuple[Palette, ...] = get_args(Palette)

_PLAIN_VERTEX = colour("#4466dd")
_PLAIN_EDGE = colour("#b9bfcc")
_EDGE_TINT = 0.25
"""An edge with no colour of its own takes this share of its target's."""

# Orange against blue differs in every common kind of colour blindness; the path has no hue.
_SAFE_RAMP = ("#a63603", "#f58a1f", "#ece3cf", "#4aa3df", "#08408f")
_SAFE_PATH = ("#111111", "#555555")

_STRETCH = (0, 30, 45, 55, 70, 100), (0, 12, 28, 72, 88, 100)
"""Confidences, and their places on a ramp: close games take more of it, so 45 differs from 55."""


def confidence_colours(values: Floats, palette: Palette) -> Floats:
    places = values if palette == "Classic" else np.interp(values, *_STRETCH)
    ramp = _SAFE_RAMP if palette == "Colour-blind" else map(confidence_colour, (0, 50, 100))
    channels = _from_names(*ramp).T
    return np.column_stack([np.interp(places, np.linspace(0, 100, len(c)), c) for c in channels])


def path_colours(palette: Palette) -> Floats:
    return _from_names(*(_SAFE_PATH if palette == "Colour-blind" else PATH_PINKS))


def is_search(graph: Snapshot) -> bool:
    """The 2008 script marks one only by its pink root."""
    return bool(len(graph.path) or (graph.vertices["color"] == colour(PATH_PINKS[0])).any())


def vertex_colours(graph: Snapshot, palette: Palette) -> Floats:
    given, values = graph.vertices["color"], graph.vertices["ggp.value"]
    colours = _from_numbers(np.where(given == UNSET, _PLAIN_VERTEX, given))
    if palette == "Classic" or (palette == "Standard" and not is_search(graph)):
        return colours
    # A colour on the classic ramp gives its confidence away, even with no `ggp.value`.
    red, green, _ = colours.T
    is_on_ramp = (red * green == 0) & (abs(colours.sum(axis=1) - 1) < 0.01)
    is_rated = (is_on_ramp | (values != UNSET)) & (given != colour(DELETED_GREY))
    values = np.where(values == UNSET, 50 + 50 * (green - red), values)
    colours[is_rated] = confidence_colours(values[is_rated], palette)
    safe = path_colours(palette)
    for pink, replacement in zip(PATH_PINKS, safe, strict=True):
        colours[given == colour(pink)] = replacement
    colours[graph.path] = safe[np.arange(len(graph.path)) % len(safe)]
    return colours


def edge_colours(graph: Snapshot, of_vertices: Floats, palette: Palette) -> Floats:
    plain = _from_numbers(np.array([_PLAIN_EDGE]))
    colours = plain + _EDGE_TINT * (of_vertices[graph.ends[:, 1]] - plain)
    colours[graph.is_path_edge] = path_colours(palette)[0]
    colours[graph.main_line] = _from_names(BEST_MOVE)
    given = graph.edges["color"]
    return np.where((given == UNSET)[:, None], colours, _from_numbers(given))


def css(rgb: Floats) -> str:
    return "#" + bytes(round(255 * channel) for channel in rgb).hex()


def _from_names(*names: str) -> Floats:
    return _from_numbers(np.array([colour(name) for name in names]))


def _from_numbers(numbers: Floats) -> Floats:
    channels = numbers.astype(np.int64)[:, None] >> np.array([16, 8, 0]) & 255
    return np.asarray(channels / 255)
