"""PUCT (Silver and others, 2017): a guide gives each new node a value, and each move a prior."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.jit import inlined, kernel, subkernel
from gdl.simulator import Expansion
from ggp_player.search.batch import Batch
from ggp_player.search.evaluation import Leaves
from ggp_player.search.selection import Selection, highest
from ggp_player.search.tree import NEUTRAL_GOAL, ROOT, UNPROVEN, Tree

_DOUBT = 0.2
"""An untried move is taken to be worse than its node by up to this much exploration constant."""
_VIRTUAL_LOSS = 0.4
"""And a descent that is under way by this much. A whole loss would drown small differences."""
_LAST_RESORT, _CUT_OFF_PRIOR = -1e9, 0.1
"""Moves that were cut off at the root are searched only when all the others are proven."""


class Advice(NamedTuple):
    values: NDArray[np.float64]
    """[leaves, roles]"""
    priors: NDArray[np.float32]
    """For each of `Expansion.legal_moves`. Those of one role in one state add up to 1."""


Guide = Callable[[Leaves, Expansion], Advice]
"""Unlike an evaluator it is shown terminal leaves too, so the rows of the two arguments match."""


def likeliest(priors: NDArray[np.float32], mass: float) -> NDArray[np.float32]:
    """Keep the fewest moves whose priors reach `mass`, and give the others none."""
    order = np.argsort(-priors, kind="stable")
    kept = priors.copy()
    kept[order[1:][np.cumsum(priors[order])[:-1] >= mass]] = 0
    return kept / np.float32(kept.sum())


@kernel
def store_priors(
    tree: Tree, batch: Batch, expansion: Expansion, priors: NDArray[np.float32]
) -> None:
    """Give the arms of the attached leaves their priors. The root keeps its own."""
    first = 0
    for leaf in range(len(expansion.hashes)):
        node, moves = batch.nodes[batch.leaf_stops[leaf]], expansion.legal_counts[leaf].sum()
        if node != tree.counters[ROOT]:
            for move in range(moves):
                tree.arm_prior[tree.first_arm[node] + move] = priors[first + move]
        first += moves


@subkernel
def share_by_priors(
    tree: Tree,
    selection: Selection,
    node: int,
    role: int,
    start: int,
    descents: int,
    exploration: float,
) -> int:
    """Like `share_out`, for a role's arms from `start` on. A descent adds one visit."""
    moves, visits = tree.arm_counts[node, role], tree.visits[node]
    reach = exploration * math.sqrt(max(visits, 1.0) + (descents - 1) / 2)
    tried = 0.0
    for arm in range(start, start + moves):
        tried += tree.arm_prior[arm] * (tree.arm_visits[arm] > 0)
    untried = tree.goal_sums[node, role] / visits if visits else NEUTRAL_GOAL
    untried -= _DOUBT * exploration * math.sqrt(min(tried, 1.0))
    # A win is final only once every rival has been tried, so priors must not put that off.
    is_won = (
        tree.proven_turns[node] > 0 and tree.proven_goals[node, role] >= selection.best_goals[role]
    )
    means = selection.priors[:, 0]
    for move in range(moves):
        arm = start + move
        means[move] = untried
        if tree.arm_visits[arm]:
            means[move] = tree.arm_goal_sums[arm] / tree.arm_visits[arm]
        selection.shares[move] = 0
        selection.scores[move] = _score(tree, arm, means[move], reach, is_won)
    move = 0
    for _ in range(descents):
        move = highest(selection.scores, moves, selection.random_state)
        arm = start + move
        selection.shares[move] += 1
        tree.arm_visits[arm] += 1
        loss = _VIRTUAL_LOSS * exploration * selection.shares[move] / tree.arm_visits[arm]
        selection.scores[move] = _score(tree, arm, means[move] - loss, reach, is_won)
    return move


@inlined
def _score(tree: Tree, arm: int, mean: float, reach: float, tries_all: bool) -> float:
    if tree.arm_proof[arm] != UNPROVEN:
        return -math.inf
    if tries_all and not tree.arm_visits[arm]:
        return math.inf
    if not tree.arm_prior[arm]:
        return _LAST_RESORT + mean + reach * _CUT_OFF_PRIOR / (1 + float(tree.arm_visits[arm]))
    return float(mean + reach * tree.arm_prior[arm] / (1 + tree.arm_visits[arm]))
