"""Inverse-square repulsion between all points, in n log n time, after Barnes and Hut."""

import numpy as np
from numpy.typing import NDArray

from gdl.jit import kernel
from ggp_player.view.graph3d.snapshot import Floats, Indices

_DEPTH = 16
"""Levels of the octree."""

_LEAF_POINTS = 8
_OPENING = 0.65
"""A cell acts as one charge once its radius is less than this share of its distance."""

_SOFTENING = 0.1
"""Added to each squared distance, so that points that meet are not flung apart."""

# A cell is a run of points in Morton order. Cells are stored depth first, so the one after a
# cell is its first child, and `_SKIP` is the next that is not inside it.
_START, _END, _SKIP = range(3)
_SQUARED_REACH = 3


def repulsion(points: Floats) -> Floats:
    """Return the force [n, 3] on each of `points` [n, 3], which all have unit charge."""
    count = len(points)
    low = points.min(axis=0)
    scale = (2**_DEPTH - 1) / (np.ptp(points) + np.ptp(low) + 1)
    codes = np.zeros(count, np.int64)
    _interleave(((points - low) * scale).astype(np.int64), codes)
    order = np.argsort(codes)
    ordered = points[order]
    # Every cell that is not a leaf has two children or more.
    cells, spheres = np.empty((2 * count, 3), np.intp), np.empty((2 * count, 4))
    pending = np.empty((8 * _DEPTH + 1, 2), np.intp)
    used = _build_cells(codes[order], cells, pending)
    cells[:used, _SKIP] = np.searchsorted(cells[:used, _START], cells[:used, _END])
    _measure_cells(ordered, cells[:used], spheres)
    forces = np.empty_like(points)
    _sum_forces(ordered, cells[:used], spheres, order, forces)
    return forces


@kernel
def _interleave(grid: NDArray[np.int64], codes: NDArray[np.int64]) -> None:
    for point in range(len(codes)):
        code = 0
        for bit in range(_DEPTH):
            for axis in range(3):
                code |= (grid[point, axis] >> bit & 1) << (3 * bit + axis)
        codes[point] = code


@kernel
def _build_cells(codes: NDArray[np.int64], cells: Indices, pending: Indices) -> int:
    """Fill in each cell's run of the sorted `codes`, and return the number of cells."""
    pending[0, _START], pending[0, _END] = 0, len(codes)
    waiting, used = 1, 0
    while waiting:
        waiting -= 1
        start, end = pending[waiting, _START], pending[waiting, _END]
        cells[used, _START], cells[used, _END] = start, end
        used += 1
        difference = codes[start] ^ codes[end - 1]
        if end - start <= _LEAF_POINTS or difference == 0:
            continue
        shift = 0
        while difference >> shift >= 8:
            shift += 3
        for point in range(end - 1, start - 1, -1):
            if point == start or codes[point] >> shift != codes[point - 1] >> shift:
                pending[waiting, _START], pending[waiting, _END] = point, end
                waiting, end = waiting + 1, point
    return used


@kernel
def _measure_cells(points: Floats, cells: Indices, spheres: Floats) -> None:
    """Fill `spheres` with each cell's centre, and the distance inside which it is opened."""
    for cell in range(len(cells)):
        start, end = cells[cell, _START], cells[cell, _END]
        x = y = z = furthest = 0.0
        for point in range(start, end):
            x, y, z = x + points[point, 0], y + points[point, 1], z + points[point, 2]
        x, y, z = x / (end - start), y / (end - start), z / (end - start)
        for point in range(start, end):
            dx, dy, dz = points[point, 0] - x, points[point, 1] - y, points[point, 2] - z
            furthest = max(furthest, dx * dx + dy * dy + dz * dz)
        spheres[cell, 0], spheres[cell, 1], spheres[cell, 2] = x, y, z
        spheres[cell, _SQUARED_REACH] = furthest / _OPENING**2


@kernel
def _sum_forces(
    points: Floats, cells: Indices, spheres: Floats, rows: Indices, forces: Floats
) -> None:
    """Write the force on each point to its row of `forces`."""
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        fx = fy = fz = 0.0
        cell = 0
        while cell < len(cells):
            start, end, skip = cells[cell, _START], cells[cell, _END], cells[cell, _SKIP]
            dx, dy, dz = x - spheres[cell, 0], y - spheres[cell, 1], z - spheres[cell, 2]
            squared = dx * dx + dy * dy + dz * dz
            if squared >= spheres[cell, _SQUARED_REACH]:
                squared += _SOFTENING
                push = (end - start) / (squared * np.sqrt(squared))
                fx, fy, fz = fx + push * dx, fy + push * dy, fz + push * dz
                cell = skip
                continue
            cell += 1
            if cell == skip:
                for other in range(start, end):
                    dx, dy, dz = x - points[other, 0], y - points[other, 1], z - points[other, 2]
                    squared = dx * dx + dy * dy + dz * dz + _SOFTENING
                    push = 1 / (squared * np.sqrt(squared))
                    fx, fy, fz = fx + push * dx, fy + push * dy, fz + push * dz
        forces[rows[point], 0], forces[rows[point], 1], forces[rows[point], 2] = fx, fy, fz
