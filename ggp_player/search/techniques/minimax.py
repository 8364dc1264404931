"""Minimax values, which a technique keeps in columns of its own beside the mean goals."""

import math
from typing import NamedTuple

from gdl.jit import kernel
from gdl.simulator import BEST_GOAL
from ggp_player.search.techniques.base import Round, Technique
from ggp_player.search.tree import INNER, Tree
from ggp_player.search.tree.index import SEVERAL, sole_chooser
from ggp_player.search.value_net.lookahead import back_up_row
from ggp_player.search.value_net.net import Values


class Minimax(Technique):
    """A value is NaN until it is known."""

    columns = 1
    """One for each role; or, where one's gain is the other's loss, only for the first."""
    best_value = BEST_GOAL
    """What stands for a goal of 100."""
    replaces_means = False
    """Every move has a value from the start, and these are the values that the search reports."""
    mean_share = 0.0
    """How much of a node's value is its mean goal. Where several roles choose, all of it is."""

    def node_values(self, tree: Tree) -> Values:
        return tree.node_columns[:, self.node_column : self.node_column + self.columns]

    def arm_values(self, tree: Tree) -> Values:
        return tree.arm_columns[:, self.arm_column : self.arm_column + self.columns]

    def back_up_values(self, finished: Round, chance_role: int) -> None:
        scale = BEST_GOAL / self.best_value
        manner = _Manner(scale, self.replaces_means, self.mean_share, chance_role)
        _back_up(finished, self.node_column, self.arm_column, self.columns, manner)


class _Manner(NamedTuple):
    goal_scale: float
    is_complete: bool
    mean_share: float
    chance_role: int


@kernel
def _back_up(
    finished: Round, node_column: int, arm_column: int, columns: int, manner: _Manner
) -> None:
    tree, batch, paths, _, _ = finished
    scale, is_complete, mean_share, chance_role = manner
    of_node = tree.node_columns[:, node_column : node_column + columns]
    of_arm = tree.arm_columns[:, arm_column : arm_column + columns]
    for path in range(paths - 1, 0, -1):
        node, parent = batch.nodes[path], batch.nodes[batch.parents[path]]
        chooser, is_open = sole_chooser(tree, parent), tree.status[node] == INNER
        at_once = chooser == SEVERAL
        for role in range(columns * (is_complete or not at_once)):
            arm = batch.first_arms[path] + batch.arms[path, role if at_once else chooser]
            value = of_node[node, role] if is_open else tree.proven_goals[node, role] / scale
            if at_once:  # The move's worth is a mean over the others' moves.
                value = of_arm[arm, role] + (value - of_arm[arm, role]) / (tree.arm_visits[arm] + 1)
            if not math.isnan(value):
                of_arm[arm, role] = value
        # A path's children lie side by side, so it is worked out once, after the last.
        is_last = batch.parents[path - 1] != batch.parents[path]
        if not is_last or (is_complete and math.isnan(of_node[parent, 0])):
            continue
        if not at_once:
            first = tree.first_arm[parent] + chooser
            end = first + tree.arm_counts[parent, chooser]
            back_up_row(of_arm, first, end, chooser, chooser == chance_role, of_node, parent)
        share = 1.0 * is_complete if at_once else mean_share * (chooser != chance_role)
        for role in range(columns if share else 0):
            mean = tree.goal_sums[parent, role] / tree.visits[parent] / scale
            of_node[parent, role] += share * (mean - of_node[parent, role])
