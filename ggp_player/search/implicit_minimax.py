"""Implicit minimax (Lanctot, Winands, Pepels and Sturtevant, 2014), for two roles in conflict.

A mean needs hundreds of descents to notice that one reply takes a piece back. So each node also
keeps the minimax of a static evaluation over the tree below it, and selection mixes the two.
All of these values are the first role's.
"""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gdl.jit import inlined, kernel, subkernel
from gdl.simulator import Handles, Simulator
from ggp_player.search.batch import Batch
from ggp_player.search.index import SEVERAL, sole_chooser
from ggp_player.search.selection import Selection
from ggp_player.search.tree import BEST_GOAL, FINAL, INNER, Tree


class StaticEvaluation(Protocol):
    @property
    def weight(self) -> float:
        """Of a move's minimax value against its mean goal, which counts once."""

    def __call__(
        self, simulator: Simulator, handles: Handles, goals: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Value n states [n]. It may learn from their playouts' `goals` [n, roles]."""


@subkernel
def fill_minimax_priors(tree: Tree, selection: Selection, node: int, chooser: int) -> None:
    start = tree.first_arm[node] + chooser
    for move in range(tree.arm_counts[node, chooser]):
        value = tree.arm_minimax[start + move]
        is_known = not math.isnan(value)
        visits = selection.minimax_weight * tree.arm_visits[start + move] if is_known else 0.0
        selection.priors[move, 0] = visits
        selection.priors[move, 1] = visits * _for_role(value, chooser) if is_known else 0.0


@inlined
def _for_role(value: float, role: int) -> float:
    return BEST_GOAL - value if role else value


@kernel
def back_up_minimax(
    tree: Tree, batch: Batch, stops: int, leaves: int, evaluations: NDArray[np.float64]
) -> None:
    """`evaluations` [open leaves] are static. This comes after `back_up`, which proves nodes."""
    row = 0
    for stop in batch.leaf_stops[:leaves]:
        node = batch.nodes[stop]
        if tree.status[node] != FINAL:
            if math.isnan(tree.node_minimax[node]):
                tree.node_minimax[node] = evaluations[row]
            row += 1
    for stop in range(stops - 1, 0, -1):
        node, parent = batch.nodes[stop], batch.nodes[batch.parents[stop]]
        chooser = sole_chooser(tree, parent)
        if chooser != SEVERAL:
            is_open = tree.status[node] == INNER
            value = tree.node_minimax[node] if is_open else tree.proven_goals[node, 0]
            tree.arm_minimax[batch.first_arms[stop] + batch.arms[stop, chooser]] = value
            # A stop's children lie side by side, so it is worked out once, after the last.
            if batch.parents[stop - 1] != batch.parents[stop]:
                _take_best(tree, parent)


@inlined
def _take_best(tree: Tree, node: int) -> None:
    """A move that has no value yet is taken to leave things as they stand."""
    chooser = sole_chooser(tree, node)
    start, best = tree.first_arm[node] + chooser, -math.inf
    for arm in range(start, start + tree.arm_counts[node, chooser]):
        value = tree.arm_minimax[arm]
        own = _for_role(tree.node_minimax[node] if math.isnan(value) else value, chooser)
        best = own if own > best else best
    if best > -math.inf:
        tree.node_minimax[node] = _for_role(best, chooser)
