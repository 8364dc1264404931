"""A spanning forest of the graph, grown breadth first, and along edges rather than against them."""

import numpy as np

from gdl.jit import kernel
from ggp_player.view.graph3d.snapshot import Floats, Indices

NO_PARENT = -1

_UNREACHED = -2


class Forest:
    def __init__(self, vertex_count: int, ends: Indices, is_trunk: np.ndarray) -> None:
        """`ends` is [m, 2]. The edges marked in `is_trunk` [m] are tried before the others."""
        exits = np.concatenate([ends[:, 0], ends[:, 1] + vertex_count])
        by_exit = np.lexsort((~np.tile(is_trunk, 2), exits))
        starts = np.searchsorted(exits[by_exit], np.arange(2 * vertex_count + 1))
        neighbours = np.concatenate([ends[:, 1], ends[:, 0]])[by_exit]
        self.order = np.empty(vertex_count, np.intp)
        """Every vertex, each after its parent."""
        self.parents = np.full(vertex_count, _UNREACHED)
        entrances = np.empty(vertex_count, np.intp)
        _grow(starts, neighbours, self.order, self.parents, entrances)
        self.children = np.flatnonzero(self.parents != NO_PARENT)
        self.edges = by_exit[entrances[self.children]] % max(len(ends), 1)
        """The edge that each of `children` hangs from."""
        self.sizes = self.sum_below(np.ones(vertex_count))
        """The number of vertices in the branch that each one heads."""

    def sum_below(self, values: Floats) -> Floats:
        """Return for each vertex the sum of `values`, [n] or [n, k], over its branch."""
        sums = np.array(values, np.float64, order="C")
        _add_to_parents(self.order, self.parents, sums if sums.ndim == 2 else sums[:, None])
        return sums

    def sum_above(self, values: Floats) -> Floats:
        """Return for each vertex the sum of `values` over itself and its ancestors."""
        sums = np.array(values, np.float64, order="C")
        _add_to_children(self.order, self.parents, sums if sums.ndim == 2 else sums[:, None])
        return sums


@kernel
def _grow(
    starts: Indices, neighbours: Indices, order: Indices, parents: Indices, entrances: Indices
) -> None:
    """Fill `order`, `parents`, and the place in `neighbours` by which each vertex was reached.

    The targets of vertex v begin at `starts[v]` in `neighbours`, and its sources at `starts[n+v]`.
    """
    count = len(order)
    reached = forward = backward = root = 0
    while reached < count:
        if forward < reached:
            vertex = run = order[forward]
            forward += 1
        elif backward < reached:
            vertex, run = order[backward], count + order[backward]
            backward += 1
        else:
            while parents[root] != _UNREACHED:
                root += 1
            order[reached], parents[root] = root, NO_PARENT
            reached += 1
            continue
        for place in range(starts[run], starts[run + 1]):
            other = neighbours[place]
            if parents[other] == _UNREACHED:
                order[reached], parents[other], entrances[other] = other, vertex, place
                reached += 1


@kernel
def _add_to_parents(order: Indices, parents: Indices, sums: Floats) -> None:
    for vertex in order[::-1]:
        if parents[vertex] != NO_PARENT:
            for column in range(sums.shape[1]):
                sums[parents[vertex], column] += sums[vertex, column]


@kernel
def _add_to_children(order: Indices, parents: Indices, sums: Floats) -> None:
    for vertex in order:
        if parents[vertex] != NO_PARENT:
            for column in range(sums.shape[1]):
                sums[vertex, column] += sums[parents[vertex], column]
