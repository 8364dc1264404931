"""Textbook UCT, one iteration at a time, in one kernel.

A lone playout would leave all lanes but one idle. But a leaf's playout does not depend on when it
is played. So leaves are made ahead of need, many to a pass, and wait in a *stock* until a descent
asks for one. No descent looks at the stock's results, so the trees are those of the textbook.
"""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.runtime.outlook import Outlook, new_outlook, play_out_children
from gdl.circuit.runtime.positions import LANES, Positions, describe_one, position_words
from gdl.jit import inlined, kernel, random_below, subkernel
from gdl.memory import lazy_zeros
from gdl.simulator import Expansion
from ggp_player.search.phases.attachment import attach
from ggp_player.search.phases.backup import back_up
from ggp_player.search.phases.descent import descend
from ggp_player.search.selection import Selection, with_room_for_moves
from ggp_player.search.tree import INNER, NODES, NONE, ROOT, Tree, index, with_room_for_arms
from ggp_player.search.tree.batch import Batch
from ggp_player.search.workers import SharedTree

_CALL_SECONDS = 0.004
_USUAL_LANES = LANES // 2
"""Where few nodes are in need, this many leaves are shared among them. It is one pass of AVX2."""
_FEWEST_EACH = 2
_MOST_NEEDY = LANES // _FEWEST_EACH - 1
_LEAVES_A_NODE = 16
_MOST_SEEDS = 2**31

# The places of `Stock.counters`.
USED, NEEDY, WANTED, PATHS = range(4)


@by_reference
class Stock(NamedTuple):
    counters: NDArray[np.int64]
    """The leaves made; the nodes in need of more; the iterations wanted; the last one's paths."""
    first_leaves: NDArray[np.int32]
    """[nodes] The head of each one's list of leaves, unless that leaf has another parent by now."""
    needy: NDArray[np.int32]
    parents: NDArray[np.int32]
    parent_hashes: NDArray[np.uint64]
    """[leaves] A node may have been freed and used again."""
    next_leaves: NDArray[np.int32]
    arms: NDArray[np.int32]
    """[leaves] The chooser's move to each, as an offset from the parent's first arm."""
    positions: Positions
    goals: NDArray[np.float64]
    """[leaves, roles] Of each one's playout."""
    description: Expansion
    """Room for one leaf's."""


class SequentialSearch:
    def __init__(self, shared: SharedTree, memory_bytes: float, *, merges: bool) -> None:
        simulator, roles, nodes = shared.simulator, shared.roles, len(shared.tree.pool)
        words = position_words(simulator.stepper)
        leaves = int(min(memory_bytes / (8 * (words + roles + 3)), _LEAVES_A_NODE * nodes))
        leaves = max(leaves, 4 * LANES)
        one = simulator.describe(np.zeros(1, np.int32))
        self._stock = Stock(
            np.zeros(4, np.int64),
            lazy_zeros(nodes, np.int32),
            np.zeros(_MOST_NEEDY + 2, np.int32),
            parents=lazy_zeros(leaves, np.int32),
            parent_hashes=lazy_zeros(leaves, np.uint64),
            next_leaves=lazy_zeros(leaves, np.int32),
            arms=lazy_zeros(leaves, np.int32),
            positions=lazy_zeros((leaves, words), np.uint64),
            goals=lazy_zeros((leaves, roles)),
            description=one._replace(legal_moves=np.zeros(shared.engine.move_count, np.int32)),
        )
        (self._worker,), self._shared, self._merges = shared.workers, shared, merges
        self._outlook, self._move_count = new_outlook(simulator), shared.engine.move_count
        self._quick = 64
        """As many iterations as take about `_CALL_SECONDS`."""

    def play(self, most: float) -> tuple[int, int]:
        """Make some iterations. Return how many, and the paths that the last left in the batch."""
        shared, worker, began = self._shared, self._worker, time.monotonic()
        shared.tree = with_room_for_arms(shared.tree, self._move_count)
        worker.selection = with_room_for_moves(worker.selection, self._move_count)
        self._stock.counters[WANTED] = min(most, self._quick)
        done = _iterate(
            shared.tree, worker.batch, worker.selection, self._stock, self._outlook, self._merges
        )
        seconds = time.monotonic() - began
        if seconds > _CALL_SECONDS:
            self._quick = max(self._quick // 2, 1)
        elif done == self._quick:
            self._quick *= 2
        shared.check_user_rule(worker)
        return done, self._stock.counters.item(PATHS)


@kernel
def _iterate(
    tree: Tree, batch: Batch, selection: Selection, stock: Stock, outlook: Outlook, merges: bool
) -> int:
    counters, roots, done = stock.counters, tree.counters[ROOT : ROOT + 1], 0
    one = len(roots)  # For a literal, numba would compile the phases a second time.
    if tree.counters[NODES] == 1:
        counters[USED] = counters[NEEDY] = 0
    while done < counters[WANTED] and tree.status[roots[0]] == INNER:
        # 1. Select.
        paths, leaves = descend(tree, batch, selection, roots, one, one)
        leaf = 0
        if leaves:
            # 2. Expand, and 3. play out: both were done ahead of need, or are done now.
            leaf = _take_leaf(tree, batch, selection, stock, outlook)
            describe_one(outlook.stepper, stock.positions, leaf, stock.description)
            for word in range(outlook.states.shape[1]):
                outlook.states[batch.spares[0], word] = stock.positions[leaf, word]
            attach(tree, batch, stock.description, merges, outlook.stepper.unfinished_goal)
            _note_need(tree, stock, batch.nodes[batch.leaf_paths[0]])
        # 4. Back up.
        back_up(tree, batch, selection, paths, leaves, stock.goals[leaf : leaf + 1], one)
        done, counters[PATHS] = done + 1, paths
        if selection.user_rule_failed[0]:
            break
    return done


@inlined
def _first_leaf(tree: Tree, stock: Stock, node: int) -> int:
    leaf = stock.first_leaves[node]
    is_own = 0 <= leaf < stock.counters[USED] and stock.parents[leaf] == node
    return int(leaf) if is_own and stock.parent_hashes[leaf] == tree.state_hash[node] else NONE


@inlined
def _note_need(tree: Tree, stock: Stock, node: int) -> None:
    if tree.status[node] == INNER and index.sole_chooser(tree, node) != index.SEVERAL:
        stock.needy[stock.counters[NEEDY]] = node
        stock.counters[NEEDY] += 1


@subkernel
def _take_leaf(
    tree: Tree, batch: Batch, selection: Selection, stock: Stock, outlook: Outlook
) -> int:
    """Return the leaf that the descent ended in, or one that it might as well have ended in."""
    parent, path = batch.leaf_parents[0], batch.leaf_paths[0]
    chooser, first_arm = index.sole_chooser(tree, parent), tree.first_arm[parent]
    before, leaf = NONE, NONE if chooser == index.SEVERAL else _first_leaf(tree, stock, parent)
    # UCB1 draws among the untried moves uniformly, and so were those in stock drawn.
    takes_any = not selection.user_rule and index.find_child(tree, parent, batch.arms[path]) == NONE
    while leaf != NONE and stock.arms[leaf] != batch.arms[path, chooser]:
        if takes_any and tree.arm_child[first_arm + stock.arms[leaf]] == NONE:
            tree.arm_visits[first_arm + batch.arms[path, chooser]] -= 1
            tree.arm_visits[first_arm + stock.arms[leaf]] += 1
            batch.arms[path, chooser] = stock.arms[leaf]
        else:
            before, leaf = leaf, stock.next_leaves[leaf]
    if leaf == NONE or stock.counters[NEEDY] >= _MOST_NEEDY:
        for role in range(batch.arms.shape[1]):
            batch.leaf_moves[0, role] = tree.arm_move[first_arm + batch.arms[path, role]]
        return _restock(tree, batch, selection, stock, outlook)
    if before == NONE:
        stock.first_leaves[parent] = stock.next_leaves[leaf]
    else:
        stock.next_leaves[before] = stock.next_leaves[leaf]
    if stock.first_leaves[parent] == NONE:
        _note_need(tree, stock, parent)
    return leaf


@subkernel
def _restock(tree: Tree, batch: Batch, selection: Selection, stock: Stock, outlook: Outlook) -> int:
    """Make the batch's leaf, and return it. The other lanes make leaves for the nodes in need."""
    counters, children, parent = stock.counters, outlook.children, batch.leaf_parents[0]
    if counters[USED] + LANES > len(stock.parents):
        counters[USED] = 0
    first, stock.first_leaves[parent] = counters[USED], NONE
    children.used[0], children.parents[0], stock.parents[first] = 1, parent, NONE
    for role in range(batch.arms.shape[1]):
        children.joint_moves[0, role] = batch.leaf_moves[0, role]
    counters[USED] += 1
    _note_need(tree, stock, parent)
    for left in range(counters[NEEDY], 0, -1):
        each = max((_USUAL_LANES - children.used[0]) // left, _FEWEST_EACH)
        if stock.needy[left - 1] == parent:
            each = _USUAL_LANES // 2
        most = min(each, LANES - children.used[0])
        _order_leaves(tree, selection, stock, outlook, stock.needy[left - 1], most)
    counters[NEEDY] = 0
    seed = random_below(_MOST_SEEDS, selection.random_state) * _MOST_SEEDS
    seed += random_below(_MOST_SEEDS, selection.random_state)
    play_out_children(outlook, stock.positions[first:], stock.goals[first:], seed)
    return int(first)


@inlined
def _order_leaves(
    tree: Tree, selection: Selection, stock: Stock, outlook: Outlook, node: int, most: int
) -> None:
    """Ask for children by some of a node's untried moves, which are drawn at random."""
    if tree.status[node] != INNER or _first_leaf(tree, stock, node) != NONE:
        return
    chooser, first_arm = index.sole_chooser(tree, node), tree.first_arm[node]
    children, untried, count = outlook.children, selection.shares, 0
    moves = tree.arm_counts[node, chooser] * (chooser != index.SEVERAL)
    for arm in range(chooser, chooser + moves):
        untried[count] = arm
        count += not tree.arm_visits[first_arm + arm]
    next_leaf = NONE
    for left in range(count, max(count - most, 0), -1):
        place, row = random_below(left, selection.random_state), children.used[0]
        arm, untried[place], leaf = untried[place], untried[left - 1], stock.counters[USED]
        for role in range(children.joint_moves.shape[1]):
            own = arm if role == chooser else role + (moves - 1) * (role > chooser)
            children.joint_moves[row, role] = tree.arm_move[first_arm + own]
        children.parents[row], children.used[0] = node, row + 1
        stock.parents[leaf], stock.parent_hashes[leaf] = node, tree.state_hash[node]
        stock.arms[leaf], stock.next_leaves[leaf], next_leaf = arm, next_leaf, leaf
        stock.counters[USED] += 1
    stock.first_leaves[node] = next_leaf
