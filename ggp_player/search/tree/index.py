"""Hash tables that find a node by its state, and an edge by its parent and joint move."""

import numpy as np
from numpy.typing import NDArray

from gdl.jit import GOLDEN_GAMMA, inlined, kernel, scramble, subkernel
from ggp_player.search.tree import BUCKETS, EDGES, NODES, NONE, Tree
from ggp_player.search.tree.memory_hints import acquire, prefetch, publish

SEVERAL = -1
"""Roles have a choice at once."""

_FEWEST_BUCKETS = 4096
_LOOK_AHEAD = 16


@inlined
def _bucket(tree: Tree, key: np.uint64) -> np.uint64:
    return key & np.uint64(tree.counters[BUCKETS] - 1)


@inlined
def _edge_bucket(tree: Tree, parent: int, arms: NDArray[np.int32]) -> np.uint64:
    key = np.uint64(parent)
    for arm in arms:
        key = key * GOLDEN_GAMMA + np.uint64(arm)
    return _bucket(tree, scramble(key))


@inlined
def find_node(tree: Tree, state_hash: np.uint64) -> int:
    node: int = tree.node_buckets[_bucket(tree, state_hash)]
    while node != NONE and tree.state_hash[node] != state_hash:
        node = tree.next_node_in_bucket[node]
    return node


@inlined
def enter_node(tree: Tree, node: int) -> None:
    bucket = _bucket(tree, tree.state_hash[node])
    tree.next_node_in_bucket[node] = tree.node_buckets[bucket]
    tree.node_buckets[bucket] = node


@inlined
def prefetch_bucket(tree: Tree, state_hash: np.uint64) -> None:
    prefetch(tree.node_buckets, np.int64(_bucket(tree, state_hash)))


@inlined
def prefetch_chain(tree: Tree, state_hash: np.uint64) -> None:
    prefetch(tree.state_hash, tree.node_buckets[_bucket(tree, state_hash)])


@inlined
def sole_chooser(tree: Tree, node: int) -> int:
    """Return the one role that has a choice at a node, or 0 if none has; or else SEVERAL."""
    chooser, choosers = 0, 0
    for role in range(tree.arm_counts.shape[1]):
        if tree.arm_counts[node, role] > 1:
            chooser, choosers = role, choosers + 1
    return chooser if choosers <= 1 else SEVERAL


@kernel
def find_edge(tree: Tree, parent: int, arms: NDArray[np.int32]) -> int:
    is_hashed = sole_chooser(tree, parent) == SEVERAL
    edge: int = tree.first_edge[parent]
    if is_hashed:
        edge = tree.edge_buckets[_edge_bucket(tree, parent, arms)]
    while edge != NONE:
        acquire()
        matches = tree.edge_parent[edge] == parent
        for role in range(len(arms)):
            matches &= tree.edge_arms[edge, role] == arms[role]
        if matches:
            break
        edge = tree.next_edge_in_bucket[edge] if is_hashed else tree.next_sibling[edge]
    return edge


@inlined
def find_child(tree: Tree, parent: int, arms: NDArray[np.int32]) -> int:
    chooser = sole_chooser(tree, parent)
    if chooser != SEVERAL:
        child: int = tree.arm_child[tree.first_arm[parent] + arms[chooser]]
        return child
    edge = find_edge(tree, parent, arms)
    return NONE if edge == NONE else tree.edge_child[edge]


@inlined
def _hash_edge(tree: Tree, edge: int) -> None:
    bucket = _edge_bucket(tree, tree.edge_parent[edge], tree.edge_arms[edge])
    tree.next_edge_in_bucket[edge] = tree.edge_buckets[bucket]
    publish()
    tree.edge_buckets[bucket] = edge


@inlined
def enter_edge(tree: Tree, edge: int) -> None:
    """Put an edge in its parent's list, and on its arm or in its bucket."""
    parent = tree.edge_parent[edge]
    tree.next_sibling[edge] = tree.first_edge[parent]
    publish()
    tree.first_edge[parent] = edge
    chooser = sole_chooser(tree, parent)
    if chooser == SEVERAL:
        _hash_edge(tree, edge)
    else:
        arm = tree.first_arm[parent] + tree.edge_arms[edge, chooser]
        tree.arm_child[arm] = tree.edge_child[edge]


@subkernel
def rebuild(tree: Tree) -> None:
    """Enter all nodes and edges again."""
    _resize_tables(tree)
    for node in tree.pool[: tree.counters[NODES]]:
        tree.first_edge[node] = NONE
    for edge in range(tree.counters[EDGES]):
        if edge + _LOOK_AHEAD < tree.counters[EDGES]:
            prefetch(tree.visits, tree.edge_parent[edge + _LOOK_AHEAD])
            prefetch(tree.first_edge, tree.edge_parent[edge + _LOOK_AHEAD])
        enter_edge(tree, edge)


def is_crowded(tree: Tree) -> bool:
    return bool(tree.counters[EDGES] > tree.counters[BUCKETS])


@kernel
def grow(tree: Tree) -> None:
    _resize_tables(tree)
    for edge in range(tree.counters[EDGES]):
        if sole_chooser(tree, tree.edge_parent[edge]) == SEVERAL:
            _hash_edge(tree, edge)


@subkernel
def _resize_tables(tree: Tree) -> None:
    """Size the tables to the tree, so that a small search stays cheap, and enter the nodes."""
    buckets = _FEWEST_BUCKETS
    while buckets < 4 * tree.counters[EDGES]:
        buckets *= 2
    buckets = tree.counters[BUCKETS] = min(buckets, len(tree.node_buckets))
    tree.node_buckets[:buckets] = NONE
    tree.edge_buckets[:buckets] = NONE
    for place in range(tree.counters[NODES]):
        if place + _LOOK_AHEAD < tree.counters[NODES]:
            prefetch_bucket(tree, tree.state_hash[tree.pool[place + _LOOK_AHEAD]])
        enter_node(tree, tree.pool[place])
