"""GRAVE (Cazenave, 2015): judge a move that has few visits by the descents that made it later.

These "all moves as first" figures are kept for each arm. A node with too few visits borrows them
from the nearest node above it that has enough, and where the same role chooses. RAVE never borrows.
"""

import numpy as np
from numpy.typing import NDArray

from gdl.jit import inlined, kernel, subkernel
from ggp_player.search.batch import Batch
from ggp_player.search.index import SEVERAL, sole_chooser
from ggp_player.search.selection import Selection
from ggp_player.search.tree import FINAL, NONE, Tree

_MOST_PRIOR_DESCENTS = 20
"""However many descents made a move later, they count for no more than this many of its own."""

_VISITS, _GOALS = 0, 1
_ONE = np.uint64(1)


@subkernel
def fill_priors(
    tree: Tree, batch: Batch, selection: Selection, stop: int, chooser: int, weight: int
) -> None:
    node = batch.nodes[stop]
    lender = _reference(tree, batch, selection.amaf_reference * weight, stop, chooser)
    start, lent = tree.first_arm[node] + chooser, tree.first_arm[lender] + chooser
    last_lent = lent + tree.arm_counts[lender, chooser] - 1
    for move in range(tree.arm_counts[node, chooser]):
        # Both lists are in order of the moves' numbers.
        while lent < last_lent and tree.arm_move[lent] < tree.arm_move[start + move]:
            lent += 1
        source = lent if tree.arm_move[lent] == tree.arm_move[start + move] else start + move
        descents = tree.arm_amaf[source, _VISITS]
        worth = weight * _MOST_PRIOR_DESCENTS / (descents + _MOST_PRIOR_DESCENTS)
        selection.priors[move, _VISITS] = worth * descents
        selection.priors[move, _GOALS] = worth * tree.arm_amaf[source, _GOALS]


@inlined
def _reference(tree: Tree, batch: Batch, enough: float, stop: int, chooser: int) -> int:
    node: int = batch.nodes[stop]
    above = batch.parents[stop]
    while above != NONE and tree.visits[node] < enough:
        higher = batch.nodes[above]
        if tree.arm_counts[higher, chooser] > 1 and sole_chooser(tree, higher) == chooser:
            node = higher
        above = batch.parents[above]
    return node


@kernel
def credit_later_moves(
    tree: Tree, batch: Batch, leaves: int, made: NDArray[np.uint64], weight: int
) -> None:
    """Credit each open leaf's goals to the arms above it whose moves were made on its way.

    `made` [open leaves, words] has a bit for each move of the playouts, and gains the tree's.
    """
    row = 0
    for leaf in batch.leaf_stops[:leaves]:
        if tree.status[batch.nodes[leaf]] == FINAL:
            continue
        stop = leaf
        while batch.parents[stop] != NONE:
            node = batch.nodes[batch.parents[stop]]
            chooser = sole_chooser(tree, node)
            if chooser != SEVERAL:
                move = tree.arm_move[batch.first_arms[stop] + batch.arms[stop, chooser]]
                made[row, move >> 6] |= _ONE << np.uint64(move & 63)
                goal, start = batch.gains[leaf, chooser] / weight, tree.first_arm[node] + chooser
                for arm in range(start, start + tree.arm_counts[node, chooser]):
                    move = tree.arm_move[arm]
                    was_made = made[row, move >> 6] >> np.uint64(move & 63) & _ONE
                    tree.arm_amaf[arm, _VISITS] += was_made
                    tree.arm_amaf[arm, _GOALS] += was_made * goal
            stop = batch.parents[stop]
        row += 1
