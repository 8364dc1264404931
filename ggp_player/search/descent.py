"""The first phase of a round: from the root to a batch of leaves, a level at a time."""

import numpy as np
from numpy.typing import NDArray

from gdl.jit import inlined, kernel, subkernel
from ggp_player.search import index
from ggp_player.search.amaf import fill_priors
from ggp_player.search.batch import Batch
from ggp_player.search.implicit_minimax import fill_minimax_priors
from ggp_player.search.memory_hints import prefetch
from ggp_player.search.puct import share_by_priors
from ggp_player.search.regret import draw_move
from ggp_player.search.selection import (
    Arms,
    Selection,
    exploration_among_several,
    random_below,
    share_evenly,
    share_out,
)
from ggp_player.search.tree import INNER, NONE, ROUNDS, Tree

_PROBE_ODDS = 64
_PROBE_AFTER = 1000
"""Where roles move at once a proof needs every joint move, and UCB1 all but gives up on some."""
_ARMS_A_LINE = 8
_LOOK_AHEAD = 4
"""Stops. A node is fetched twice as far ahead, as it says where its arms are."""


@kernel
def descend(
    tree: Tree,
    batch: Batch,
    selection: Selection,
    roots: NDArray[np.int64],
    descents: int,
    weight: int,
) -> tuple[int, int]:
    """Fill `batch` with `descents` from each root. Return the number of stops, and of leaves.

    Each descent adds its `weight` of visits on the way down, and its goals only in `back_up`.
    """
    this_round = tree.counters[ROUNDS] = (tree.counters[ROUNDS] + 1) % 2**31
    stop = stops = leaves = 0
    for root in roots:
        stops = _add_stop(batch, stops, NONE, root, descents)
    while stop < stops:
        _prefetch_ahead(tree, batch, stop, stops)
        node = batch.nodes[stop]
        if node == NONE:
            _make_leaf(tree, batch, stop, leaves)
            leaves += 1
        elif tree.status[node] != INNER:
            tree.visits[node] += weight * batch.descents[stop]
        elif stops + 2 * descents * len(roots) > len(batch.nodes) or (
            tree.last_round[node] == this_round and _closes_a_cycle(batch, stop)
        ):
            stops = _end_here(batch, stop, stops)
        else:
            tree.last_round[node] = this_round
            chooser = index.sole_chooser(tree, node)
            if chooser == index.SEVERAL:
                stops = _choose_at_once(tree, batch, selection, stop, stops, weight)
            else:
                stops = _choose_alone(tree, batch, selection, stop, stops, weight, chooser)
        stop += 1
    return stops, leaves


@inlined
def _prefetch_ahead(tree: Tree, batch: Batch, stop: int, stops: int) -> None:
    if stop + 2 * _LOOK_AHEAD < stops:
        prefetch(tree.visits, batch.nodes[stop + 2 * _LOOK_AHEAD])
        prefetch(tree.status, batch.nodes[stop + 2 * _LOOK_AHEAD])
    coming = stop + _LOOK_AHEAD
    if coming >= stops:
        return
    node = batch.nodes[coming]
    if node == NONE:
        prefetch(tree.arm_move, batch.first_arms[coming] + batch.arms[coming, 0])
        prefetch(tree.arm_move, batch.first_arms[coming] + batch.arms[coming, -1])
        return
    arms = _ARMS_A_LINE
    for role in range(batch.arms.shape[1]):
        arms += tree.arm_counts[node, role]
    for arm in range(tree.first_arm[node], tree.first_arm[node] + arms, _ARMS_A_LINE):
        prefetch(tree.arm_visits, arm)
        prefetch(tree.arm_goal_sums, arm)
        prefetch(tree.arm_child, arm)


@inlined
def _add_stop(batch: Batch, stops: int, parent: int, node: int, descents: int) -> int:
    batch.nodes[stops], batch.parents[stops], batch.descents[stops] = node, parent, descents
    for role in range(batch.gains.shape[1]):
        batch.gains[stops, role] = 0
    return stops + 1


@inlined
def _choose_alone(
    tree: Tree, batch: Batch, selection: Selection, stop: int, stops: int, weight: int, chooser: int
) -> int:
    """Part a stop's descents among one role's moves. Each other role has one arm."""
    node, descents, roles = batch.nodes[stop], batch.descents[stop], batch.arms.shape[1]
    start, moves = tree.first_arm[node] + chooser, tree.arm_counts[node, chooser]
    has_proofs = tree.proven_turns[node] > 0
    # A win is final only once every rival has been tried, so priors must not put that off.
    is_chance = chooser == selection.chance_role
    has_priors = selection.amaf_reference >= 0 and moves > 1 and not (has_proofs or is_chance)
    if selection.minimax_weight:
        has_priors = True
        fill_minimax_priors(tree, selection, node, chooser)
    elif has_priors:
        fill_priors(tree, batch, selection, stop, chooser, weight)
    arms = _arms(tree, start, moves, has_proofs, has_priors)
    exploration = selection.exploration[chooser]
    if is_chance:
        last = share_evenly(selection, arms, descents, weight)
    elif len(tree.arm_prior):
        last = share_by_priors(tree, selection, node, chooser, start, descents, exploration)
    else:
        last = share_out(selection, exploration, arms, tree.visits[node], descents, weight)
    tree.visits[node] += weight * descents
    for role in range(roles):
        if role != chooser:
            arm = tree.first_arm[node] + role + (moves - 1) * (role > chooser)
            tree.arm_visits[arm] += weight * descents
    for move in range(last, last + 1) if descents == 1 else range(np.int64(moves)):
        share, child = selection.shares[move], tree.arm_child[start + move]
        while share:
            together = 1 if child == NONE else share
            for role in range(roles):
                batch.arms[stops, role] = role + (moves - 1) * (role > chooser)
            batch.arms[stops, chooser] += move
            batch.first_arms[stops] = start - chooser
            stops = _add_stop(batch, stops, stop, child, together)
            share -= together
    return stops


@inlined
def _arms(tree: Tree, start: int, moves: int, skips_proven: bool, has_priors: bool) -> Arms:
    own = slice(start, start + moves)
    visits, goal_sums, proofs = tree.arm_visits[own], tree.arm_goal_sums[own], tree.arm_proof[own]
    return Arms(visits, goal_sums, proofs, skips_proven, has_priors)


@subkernel
def _choose_at_once(
    tree: Tree, batch: Batch, selection: Selection, stop: int, stops: int, weight: int
) -> int:
    """Give each descent a joint move of its own, in which no role sees the others' choices."""
    node = batch.nodes[stop]
    uses_ucb1 = not (len(tree.arm_regret) or selection.user_rule)
    may_probe = selection.solves and uses_ucb1 and tree.visits[node] > _PROBE_AFTER
    for _ in range(batch.descents[stop]):
        start = tree.first_arm[node]
        is_probe = may_probe and random_below(_PROBE_ODDS, selection.random_state) == 0
        for role in range(batch.arms.shape[1]):
            moves = tree.arm_counts[node, role]
            if is_probe or role == selection.chance_role:
                move = random_below(moves, selection.random_state)
                batch.chances[stops, role] = 1 / moves
                tree.arm_visits[start + move] += weight
            elif len(tree.arm_regret):
                regrets = tree.arm_regret[start : start + moves]
                move, batch.chances[stops, role] = draw_move(regrets, selection.random_state)
                tree.arm_visits[start + move] += weight
            elif len(tree.arm_prior):
                exploration = exploration_among_several(selection, role)
                move = share_by_priors(tree, selection, node, role, start, 1, exploration)
            else:
                exploration = exploration_among_several(selection, role)
                arms = _arms(tree, start, moves, False, False)
                move = share_out(selection, exploration, arms, tree.visits[node], 1, weight)
            batch.arms[stops, role] = start + move - tree.first_arm[node]
            start += moves
        tree.visits[node] += weight
        batch.first_arms[stops] = tree.first_arm[node]
        stops = _add_stop(batch, stops, stop, index.find_child(tree, node, batch.arms[stops]), 1)
    return stops


@inlined
def _closes_a_cycle(batch: Batch, stop: int) -> bool:
    above = batch.parents[stop]
    while above != NONE and batch.nodes[above] != batch.nodes[stop]:
        above = batch.parents[above]
    return bool(above != NONE)


@inlined
def _end_here(batch: Batch, stop: int, stops: int) -> int:
    """Make leaves of a stop's descents, as if its node were not in the tree."""
    for _ in range(batch.descents[stop]):
        for role in range(batch.arms.shape[1]):
            batch.arms[stops, role] = batch.arms[stop, role]
            batch.chances[stops, role] = batch.chances[stop, role]
        batch.first_arms[stops] = batch.first_arms[stop]
        stops = _add_stop(batch, stops, batch.parents[stop], NONE, 1)
    batch.descents[stop] = 0
    return stops


@inlined
def _make_leaf(tree: Tree, batch: Batch, stop: int, leaf: int) -> None:
    batch.leaf_stops[leaf], batch.leaf_parents[leaf] = stop, batch.nodes[batch.parents[stop]]
    for role in range(batch.arms.shape[1]):
        batch.leaf_moves[leaf, role] = tree.arm_move[
            batch.first_arms[stop] + batch.arms[stop, role]
        ]
