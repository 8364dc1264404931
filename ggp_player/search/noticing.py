"""The kernel that picks out, from a round, what is worth telling a watcher."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.jit import inlined, kernel
from ggp_player.search.batch import Batch
from ggp_player.search.index import find_edge
from ggp_player.search.tree import NONE, ROOT, Tree

UNSHOWN = 0


class Shown(NamedTuple):
    """What the watcher has been told."""

    last_serial: NDArray[np.int64]
    """[1]"""
    serial: NDArray[np.int64]
    """[nodes] or UNSHOWN."""
    value: NDArray[np.float64]
    """[nodes]"""
    visits: NDArray[np.float64]
    """[nodes]"""
    notices: NDArray[np.int32]
    """[2 * stops + 1, 2] The buffer: a new edge and NONE, or NONE and a node that has changed."""


class Thresholds(NamedTuple):
    visits: float
    """What a node needs in order to be shown."""
    new_nodes: int
    """The most that this round may show."""
    value_change: float
    visit_growth: float
    """A node is updated when its value and its visits have both changed by this much."""


@kernel
def notice(
    tree: Tree, batch: Batch, stops: int, shown: Shown, role: int, thresholds: Thresholds
) -> int:
    """Look only below shown nodes, so the picture stays connected. Returns the notices."""
    serial_limit = shown.last_serial[0] + thresholds.new_nodes
    count = _notice_change(tree, tree.counters[ROOT], shown, role, thresholds, 0)
    for stop in range(1, stops):
        parent, child = batch.nodes[batch.parents[stop]], batch.nodes[stop]
        if shown.serial[parent] == UNSHOWN:
            continue
        if shown.serial[child] == UNSHOWN:
            if tree.visits[child] < thresholds.visits or shown.last_serial[0] >= serial_limit:
                continue
            shown.last_serial[0] += 1
            shown.serial[child], shown.visits[child] = shown.last_serial[0], 0
        # Serials only grow, so this sum changes if either end is ever shown anew.
        mark = shown.serial[parent] + shown.serial[child]
        edge = find_edge(tree, parent, batch.arms[stop])
        if tree.edge_mark[edge] != mark:
            tree.edge_mark[edge] = mark
            shown.notices[count, 0], shown.notices[count, 1] = edge, NONE
            count += 1
        count = _notice_change(tree, child, shown, role, thresholds, count)
    return count


@inlined
def _notice_change(
    tree: Tree, node: int, shown: Shown, role: int, thresholds: Thresholds, count: int
) -> int:
    visits = tree.visits[node]
    if visits <= shown.visits[node] * thresholds.visit_growth:
        return count
    value = tree.goal_sums[node, role] / visits
    if shown.visits[node] and abs(value - shown.value[node]) < thresholds.value_change:
        return count
    shown.value[node], shown.visits[node] = value, visits
    shown.notices[count, 0], shown.notices[count, 1] = NONE, node
    return count + 1
