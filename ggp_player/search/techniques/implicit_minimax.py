"""Implicit minimax (Lanctot, Winands, Pepels and Sturtevant, 2014), for two roles in conflict.

A mean needs hundreds of descents to notice that one reply takes a piece back. So each node also
keeps the minimax of a static evaluation over the tree below it, and selection mixes the two.
All of these values are the first role's.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gdl.jit import inlined, kernel
from gdl.simulator import BEST_GOAL
from ggp_player.search.evaluation import Leaves
from ggp_player.search.selection import RoleChoice, Selection
from ggp_player.search.techniques.base import Round, Slot, Technique
from ggp_player.search.tree import FINAL, INNER, Tree
from ggp_player.search.tree.batch import Batch
from ggp_player.search.tree.index import SEVERAL, sole_chooser


class ImplicitMinimax(Technique):
    """A subclass returns its static values of the leaves from `observe`.

    Its `parameter` is the weight of a move's minimax value, where the move's mean goal has 1.
    """

    @staticmethod
    @inlined
    def fill_priors(
        tree: Tree, batch: Batch, selection: Selection, slot: Slot, choice: RoleChoice
    ) -> bool:
        if not slot.parameter:
            return False
        for move in range(choice.moves):
            value = tree.arm_columns[choice.first_arm + move, slot.arm_column]
            is_known = not math.isnan(value)
            visits = slot.parameter * tree.arm_visits[choice.first_arm + move] if is_known else 0.0
            selection.priors[move, 0] = visits
            selection.priors[move, 1] = visits * _for_role(value, choice.role) if is_known else 0.0
        return True

    def back_up(self, finished: Round, observed: NDArray[np.float64] | None) -> None:
        static = np.empty(0) if observed is None else observed
        _back_up_minimax(finished, static, self.node_column, self.arm_column)

    def warm_up(self, empty: Round, leaves: Leaves) -> None:
        self.back_up(empty, None)


@inlined
def _for_role(value: float, role: int) -> float:
    return BEST_GOAL - value if role else value


@kernel
def _back_up_minimax(
    finished: Round, static: NDArray[np.float64], node_column: int, arm_column: int
) -> None:
    """`static` has a value for each open leaf. A value in the tree is NaN until it is known."""
    (tree, batch, paths, leaves, _), row = finished, 0
    of_node, of_arm = tree.node_columns[:, node_column], tree.arm_columns[:, arm_column]
    for path in batch.leaf_paths[:leaves]:
        node = batch.nodes[path]
        if tree.status[node] != FINAL:
            if math.isnan(of_node[node]):
                of_node[node] = static[row]
            row += 1
    for path in range(paths - 1, 0, -1):
        node, parent = batch.nodes[path], batch.nodes[batch.parents[path]]
        chooser = sole_chooser(tree, parent)
        if chooser != SEVERAL:
            is_open = tree.status[node] == INNER
            value = of_node[node] if is_open else tree.proven_goals[node, 0]
            of_arm[batch.first_arms[path] + batch.arms[path, chooser]] = value
            # A path's children lie side by side, so it is worked out once, after the last.
            if batch.parents[path - 1] != batch.parents[path]:
                _take_best(tree, parent, of_node, of_arm)


@inlined
def _take_best(
    tree: Tree, node: int, of_node: NDArray[np.float32], of_arm: NDArray[np.float32]
) -> None:
    """A move that has no value yet is taken to leave things as they stand."""
    chooser = sole_chooser(tree, node)
    start, best = tree.first_arm[node] + chooser, -math.inf
    for arm in range(start, start + tree.arm_counts[node, chooser]):
        value = of_arm[arm]
        own = _for_role(of_node[node] if math.isnan(value) else value, chooser)
        best = own if own > best else best
    if best > -math.inf:
        of_node[node] = _for_role(best, chooser)
