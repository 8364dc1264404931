"""Free the nodes that the match has left behind, and the least visited when the pool is full."""

import numpy as np
from numpy.typing import NDArray

from gdl.jit import allocating_kernel, subkernel
from ggp_player.search.tree import ARMS, EDGES, FINAL, FREE, INNER, NODES, NONE, ROOT, Tree, index

_KEPT_SHARE = 0.5
_SAMPLED_NODES = 4096

_SECONDS_PER_KEPT_NODE = 0.4e-6
"""The pause comes from the nodes that stay, which miss the cache as they are marked and hashed."""

_ALWAYS_AFFORDABLE_NODES = 30_000


def is_full(tree: Tree, new_nodes: int) -> bool:
    return room(tree, new_nodes) <= 0


def room(tree: Tree, new_nodes: int, arms_each: int = 1) -> int:
    """Return how many nodes can surely be added, one by one, before the tree is full."""
    _, nodes, arms, edges, _, _, most_nodes, most_arms = tree.counters.tolist()
    by_nodes = min(most_nodes - nodes, len(tree.edge_parent) - edges) - new_nodes
    by_arms = max((most_arms - arms) // arms_each, -1 if nodes > 1 else 0)
    return int(min(by_nodes, by_arms)) + 1


def is_quick(tree: Tree) -> bool:
    """Whether freeing nodes now would take too little time to matter to a clock."""
    return bool(tree.counters[NODES] <= _ALWAYS_AFFORDABLE_NODES)


def free_unreachable(tree: Tree, seconds: float) -> None:
    """Free what the root cannot reach; and the least visited, if keeping all would take longer."""
    keep_reachable(tree, _visits_to_keep(tree, _affordable_nodes(seconds)))


def make_room(tree: Tree, seconds: float) -> None:
    """Free half of the tree or more. Arms keep their statistics, and children are made again."""
    most_nodes = min(_KEPT_SHARE * tree.counters[NODES], _affordable_nodes(seconds))
    fewest_visits = _visits_to_keep(tree, most_nodes)
    while True:
        keep_reachable(tree, fewest_visits)
        _, nodes, arms, edges, *_, node_room, arm_room = tree.counters.tolist()
        used = (nodes / node_room, arms / arm_room, edges / len(tree.edge_parent))
        if max(used) <= _KEPT_SHARE or not edges:
            return
        fewest_visits *= 2


def forget(tree: Tree) -> None:
    """Keep only the root, as if it had never been visited."""
    keep_reachable(tree, np.inf)
    root, arms = tree.counters[ROOT], slice(tree.counters[ARMS])
    tree.visits[root] = tree.goal_sums[root] = 0
    tree.arm_visits[arms] = tree.arm_goal_sums[arms] = tree.arm_proof[arms] = 0
    tree.arm_columns[arms], tree.node_columns[root] = tree.blank_arm, tree.blank_node
    if tree.status[root] != FINAL:
        tree.status[root], tree.proven_turns[root] = INNER, 0


def _affordable_nodes(seconds: float) -> float:
    return max(seconds / _SECONDS_PER_KEPT_NODE, _ALWAYS_AFFORDABLE_NODES)


def _visits_to_keep(tree: Tree, most_nodes: float) -> float:
    """Return about how many visits the `most_nodes` most visited nodes have at least."""
    count = int(tree.counters[NODES])
    if count <= most_nodes:
        return 0.0
    sample = tree.visits[tree.pool[: count : 1 + count // _SAMPLED_NODES]]
    return float(np.quantile(sample, 1 - most_nodes / count)) + 1


@allocating_kernel
def keep_reachable(tree: Tree, fewest_visits: float) -> None:
    """Keep only the root, and what it reaches through nodes with at least `fewest_visits`."""
    kept = np.zeros(len(tree.pool), np.bool_)
    _mark(tree, fewest_visits, kept, np.empty(tree.counters[NODES], np.int32))
    _sweep_nodes(tree, kept)
    _sweep_edges(tree, fewest_visits, kept)
    index.rebuild(tree)


@subkernel
def _mark(
    tree: Tree, fewest_visits: float, kept: NDArray[np.bool_], stack: NDArray[np.int32]
) -> None:
    stack[0], height = tree.counters[ROOT], 1
    kept[stack[0]] = True
    while height:
        height -= 1
        edge = tree.first_edge[stack[height]]
        while edge != NONE:
            child = tree.edge_child[edge]
            if not kept[child] and tree.visits[child] >= fewest_visits:
                kept[child] = True
                stack[height] = child
                height += 1
            edge = tree.next_sibling[edge]


@subkernel
def _sweep_nodes(tree: Tree, kept: NDArray[np.bool_]) -> None:
    """Nodes keep their numbers, which are handles; their arms slide down to close the gaps."""
    nodes = arms = 0
    for place in range(tree.counters[NODES]):
        node = tree.pool[place]
        if not kept[node]:
            tree.status[node] = FREE
            continue
        tree.pool[place], tree.pool[nodes] = tree.pool[nodes], node
        nodes += 1
        old_arm, tree.first_arm[node] = tree.first_arm[node], arms
        for count in tree.arm_counts[node]:
            for _ in range(count):
                tree.arm_move[arms] = tree.arm_move[old_arm]
                tree.arm_visits[arms] = tree.arm_visits[old_arm]
                tree.arm_goal_sums[arms] = tree.arm_goal_sums[old_arm]
                tree.arm_child[arms] = NONE
                tree.arm_proof[arms] = tree.arm_proof[old_arm]
                for column in range(len(tree.blank_arm)):
                    tree.arm_columns[arms, column] = tree.arm_columns[old_arm, column]
                arms, old_arm = arms + 1, old_arm + 1
    tree.counters[NODES], tree.counters[ARMS] = nodes, arms


@subkernel
def _sweep_edges(tree: Tree, fewest_visits: float, kept: NDArray[np.bool_]) -> None:
    edges = 0
    for edge in range(tree.counters[EDGES]):
        parent, child = tree.edge_parent[edge], tree.edge_child[edge]
        if kept[parent] and tree.visits[child] >= fewest_visits:
            tree.edge_parent[edges], tree.edge_child[edges] = parent, child
            tree.edge_mark[edges] = tree.edge_mark[edge]
            for role in range(tree.edge_arms.shape[1]):
                tree.edge_arms[edges, role] = tree.edge_arms[edge, role]
            edges += 1
    tree.counters[EDGES] = edges
