"""A mesh of about unit radius for each of Ubigraph's shapes, as a surface of revolution."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ring = tuple[float, float, float]
"""A radius, a height, and a twist as a share of one side."""


class Mesh(NamedTuple):
    vertices: NDArray[np.float32]
    faces: NDArray[np.uint32]
    is_faceted: bool


# The number of sides of each faceted shape, and its rings from top to bottom.
_SOLIDS: dict[str, tuple[int, list[Ring]]] = {
    "cone": (16, [(0, 1, 0), (0.8, -1, 0), (0, -1, 0)]),
    "cube": (4, [(0, 0.75, 0), (1.06, 0.75, 0), (1.06, -0.75, 0), (0, -0.75, 0)]),
    "tetrahedron": (3, [(0, 1.3, 0), (1.226, -0.433, 0), (0, -0.433, 0)]),
    "octahedron": (4, [(0, 1.2, 0), (1.2, 0, 0), (0, -1.2, 0)]),
    "icosahedron": (5, [(0, 1, 0), (0.894, 0.447, 0), (0.894, -0.447, 0.5), (0, -1, 0.5)]),
    "dodecahedron": (
        5,
        [
            *[(0, 0.795, 0), (0.607, 0.795, 0), (0.982, 0.188, 0)],
            *[(0.982, -0.188, 0.5), (0.607, -0.795, 0.5), (0, -0.795, 0.5)],
        ],
    ),
}


@functools.cache
def mesh(shape: str, sides: int) -> Mesh:
    """`sides` is how finely a sphere or a torus is divided."""
    if shape in _SOLIDS:
        return _turn(*_SOLIDS[shape], is_faceted=True)
    if shape == "torus":
        angles = np.linspace(0, 2 * np.pi, sides + 1)
        rings = [(0.8 - 0.3 * np.cos(angle), 0.3 * np.sin(angle), 0.0) for angle in angles]
    else:
        angles = np.linspace(0, np.pi, sides // 2 + 1)
        rings = [(np.sin(angle), np.cos(angle), n / 2) for n, angle in enumerate(angles)]
    return _turn(sides, rings, is_faceted=False)


def _turn(sides: int, rings: Sequence[Ring], *, is_faceted: bool) -> Mesh:
    radii, heights, twists = np.repeat(np.array(rings), sides, axis=0).T
    grid = np.arange(len(radii)).reshape(-1, sides)
    angles = (grid.ravel() + twists) * 2 * np.pi / sides
    points = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])
    onward = np.roll(grid, -1, axis=1)
    corners = [(grid[:-1], grid[1:], onward[:-1]), (onward[:-1], grid[1:], onward[1:])]
    faces = np.concatenate([np.stack(three, axis=-1).reshape(-1, 3) for three in corners])
    # Points that coincide are merged, so that poles and seams are shaded smoothly.
    points, merged = np.unique(points.round(5) + 0.0, axis=0, return_inverse=True)
    faces = merged.ravel()[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return Mesh(points.astype(np.float32), faces.astype(np.uint32), is_faceted)
