"""Enter in a tree what was proven outside it."""

from collections.abc import Sequence

from gdl import JointMove
from ggp_player.search.techniques.solver import mark_solved
from ggp_player.search.tree import ROOT, recycling
from ggp_player.search.workers import SharedTree


def enter_line(
    shared: SharedTree, line: Sequence[JointMove], goals: tuple[float, ...], turns: int
) -> None:
    """Mark the nodes of a line of best play from the root, as far as there is room."""
    node = int(shared.tree.counters[ROOT])
    for played, joint_move in enumerate(line):
        arms = shared.arms_of(node, joint_move)
        mark_solved(shared.tree, node, arms, goals, turns - played)
        if recycling.is_full(shared.tree, 1):
            break
        edge = shared.edge_from(node, arms)
        node = int(shared.tree.edge_child[edge])


def credit_playouts(shared: SharedTree, count: int) -> None:
    """Count playouts from a solved root without making them. All would take the best moves."""
    tree = shared.tree
    root = int(tree.counters[ROOT])
    tree.visits[root] += count
    tree.goal_sums[root] += count * tree.proven_goals[root]
    for role in range(shared.roles):
        best = shared.ranked_arms(root, role)[0]
        tree.arm_visits[best] += count
        tree.arm_goal_sums[best] += count * tree.proven_goals[root, role]
