"""The last phase of a round: goals and proofs go up from stop to stop."""

import numpy as np
from numpy.typing import NDArray

from gdl.jit import inlined, kernel
from gdl.policy import NO_ROLE
from ggp_player.search import index, proofs, regret
from ggp_player.search.batch import Batch
from ggp_player.search.memory_hints import prefetch
from ggp_player.search.selection import Selection
from ggp_player.search.tree import FINAL, INNER, NONE, Tree

_LOOK_AHEAD = 12


@kernel
def back_up(
    tree: Tree,
    batch: Batch,
    selection: Selection,
    stops: int,
    leaves: int,
    values: NDArray[np.float64],
    weight: int,
) -> None:
    """`values` [open leaves, roles] are the evaluator's. What is proven takes their place."""
    roles, row = batch.arms.shape[1], 0
    for stop in batch.leaf_stops[:leaves]:
        tree.visits[batch.nodes[stop]] += weight
        if tree.status[batch.nodes[stop]] != FINAL:
            for role in range(roles):
                batch.gains[stop, role] = weight * values[row, role]
            row += 1
    for stop in range(stops - 1, -1, -1):
        if stop > _LOOK_AHEAD:
            coming = stop - _LOOK_AHEAD
            prefetch(tree.visits, batch.nodes[coming])
            prefetch(tree.arm_goal_sums, batch.first_arms[coming] + batch.arms[coming, 0])
            prefetch(tree.arm_goal_sums, batch.first_arms[coming] + batch.arms[coming, -1])
        node = batch.nodes[stop]
        for role in range(roles):
            if tree.status[node] != INNER:
                batch.gains[stop, role] = (
                    weight * batch.descents[stop] * tree.proven_goals[node, role]
                )
            tree.goal_sums[node, role] += batch.gains[stop, role]
        if batch.parents[stop] != NONE and batch.descents[stop]:
            _pass_up(tree, batch, selection, stop, weight)


@inlined
def _pass_up(tree: Tree, batch: Batch, selection: Selection, stop: int, weight: int) -> None:
    above, roles = batch.parents[stop], batch.arms.shape[1]
    node, parent = batch.nodes[stop], batch.nodes[above]
    for role in range(roles):
        tree.arm_goal_sums[batch.first_arms[stop] + batch.arms[stop, role]] += batch.gains[
            stop, role
        ]
    chooser = index.sole_chooser(tree, parent)
    is_proven = selection.solves and tree.status[node] != INNER
    has_better = False
    if chooser == index.SEVERAL and len(tree.arm_regret):
        regret.learn(tree, batch, stop, weight)
    if selection.chance_role != NO_ROLE and tree.arm_counts[parent, selection.chance_role] > 1:
        if is_proven:
            proofs.prove_expectation(tree, selection, parent)
    elif chooser == index.SEVERAL:
        if is_proven:
            proofs.prove_joint_move(tree, selection, parent)
    elif is_proven or tree.proven_turns[parent]:
        arm = batch.first_arms[stop] + batch.arms[stop, chooser]
        if is_proven:
            proofs.prove_move(tree, selection, parent, chooser, arm, node)
        elif tree.arm_visits[arm] <= weight * batch.descents[stop]:
            proofs.conclude(tree, selection, parent, chooser)  # This may be the last move untried.
        # The search goes on among the unproven moves, but play would take a better proven one.
        promised = tree.proven_goals[parent, chooser] * tree.arm_visits[arm]
        has_better = tree.arm_goal_sums[arm] < promised
    for role in range(roles):
        proven_gain = weight * batch.descents[stop] * tree.proven_goals[parent, role]
        batch.gains[above, role] += proven_gain if has_better else batch.gains[stop, role]
