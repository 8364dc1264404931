"""The camera, and the framing that keeps the graph in view.

It is the graph that is moved and scaled, in front of a camera that stays in its home position. So
the program never competes with the user for the camera, and any movement of it must be the user's.
"""

from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from ggp_player.view.graph3d.layout import SpanningForest
from ggp_player.view.graph3d.snapshot import Floats, Snapshot

Mode = Literal["Whole graph", "Follow current node", "Free"]
MODES: tuple[Mode, ...] = get_args(Mode)

HOME = np.array([0.0, -9.4, 3.4])
FIELD_OF_VIEW = np.radians(30)

_FILL = 0.9
"""The share of the view's width or height that the graph takes."""

_SMALLEST_EXTENT = 7.0
"""In layout units, so that a few vertices are not blown up to fill the view."""

_ZOOM_OUT_SECONDS = 0.25
_ZOOM_IN_SECONDS = 0.6
_PAN_SECONDS = 0.4
_SLOW_SECONDS = 10.0
"""The pace while a changing graph is all in view: a search that is pruned soon grows back."""

_AT_REST = 2e-3


@dataclass(frozen=True)
class Camera:
    """A camera, in the coordinates of the scene."""

    position: Floats = field(default_factory=HOME.copy)
    look_at: Floats = field(default_factory=lambda: np.zeros(3))
    width: int = 1280
    height: int = 800

    @property
    def is_home(self) -> bool:
        return np.allclose([self.position - HOME, self.look_at], 0, atol=0.02)

    @property
    def axes(self) -> Floats:
        """Rows for right, down and forward."""
        forward = _unit(self.look_at - self.position)
        right = _unit(np.cross(forward, (0, 0, 1)))
        return np.array([right, np.cross(forward, right), forward])

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        """Return each point's pixel [n, 2], and pixels to a unit there, which is 0 behind us."""
        seen = (points - self.position) @ self.axes.T
        depths = np.where(seen[:, 2] > 0, seen[:, 2], np.inf)
        zoom = self.height / 2 / np.tan(FIELD_OF_VIEW / 2) / depths
        return seen[:, :2] * zoom[:, None] + (self.width / 2, self.height / 2), zoom


class Framing:
    """The shift and scale from the layout's coordinates to the scene's, which change smoothly."""

    def __init__(self) -> None:
        self._centre: Floats = np.zeros(3)
        self.scale = _fit(np.zeros((1, 3)), 1.0)[1]

    def apply(self, positions: Floats) -> Floats:
        return (positions - self._centre) * self.scale

    def ease(self, subject: Floats, aspect: float, seconds: float, *, is_slow: bool) -> bool:
        """Move towards a view of the points `subject`, and return whether anything moved."""
        if not len(subject):
            return False
        centre, scale = _fit(subject, aspect)
        shift, zoom = centre - self._centre, np.log(scale / self.scale)
        if max(np.linalg.norm(shift) * self.scale, abs(zoom)) < _AT_REST:
            return False
        pan_seconds, zoom_seconds = _PAN_SECONDS, _ZOOM_IN_SECONDS
        if zoom < 0:
            zoom_seconds = _ZOOM_OUT_SECONDS
        elif is_slow:
            zoom_seconds = _SLOW_SECONDS
            if self._is_in_view(subject, aspect):
                pan_seconds = _SLOW_SECONDS
        self._centre = self._centre - shift * np.expm1(-seconds / pan_seconds)
        self.scale *= np.exp(-zoom * np.expm1(-seconds / zoom_seconds))
        return True

    def _is_in_view(self, subject: Floats, aspect: float) -> bool:
        seen = (self.apply(subject) - HOME) @ Camera().axes.T
        return bool((abs(seen[:, :2]) <= _slopes(aspect) * seen[:, 2:]).all())


def subject(graph: Snapshot, forest: SpanningForest, mode: Mode) -> np.ndarray:
    """Return which vertices to frame. Branches that the search has cut off are left out."""
    if not len(graph.path):
        return np.ones(len(graph.vertices), np.bool_)
    heads = np.zeros(len(graph.vertices))
    heads[graph.path if mode == "Whole graph" else graph.path[-1]] = 1
    return forest.sum_above(heads) > 0


def _fit(points: Floats, aspect: float) -> tuple[Floats, float]:
    """Return the centre and the greatest scale at which all of `points` are seen from home."""
    axes = Camera().axes
    seen = points @ axes.T
    middle = (seen.min(axis=0) + seen.max(axis=0)) / 2
    seen -= middle
    slopes = _slopes(aspect)
    distance = (abs(seen[:, :2]) / slopes - seen[:, 2:]).max()
    return middle @ axes, float(np.linalg.norm(HOME) / max(distance, _SMALLEST_EXTENT / slopes[1]))


def _slopes(aspect: float) -> Floats:
    """Return how far across and down the graph may reach, for each unit of depth."""
    return np.asarray(_FILL * np.tan(FIELD_OF_VIEW / 2) * np.array([aspect, 1]))


def _unit(vector: Floats) -> Floats:
    return vector / (np.linalg.norm(vector) or 1.0)
