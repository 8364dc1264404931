"""The search graph, as parallel arrays that are allocated once.

A *node* is a state; its number is also its handle in the simulator. An *arm* holds the statistics
of one legal move of one role at a node. An *edge* is a joint move that has been tried: there can
be 10**12 at a node, so edges are made on demand and found by hashing.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gdl.by_reference import by_reference
from gdl.memory import lazy_zeros
from gdl.simulator import NEUTRAL_GOAL

NONE = -1
"""No node, or no edge."""

# Values of `Tree.status`.
FREE = 0
INNER = 2
FINAL = 3
"""Terminal, or some role has no move. Its value is in `proven_goals`."""
SOLVED = 4
"""Play goes on, but how it ends with best play is in `proven_goals`."""

# Values of `Tree.arm_proof`.
UNPROVEN, PROVEN, BEST_PROVEN = range(3)

# Places in `Tree.counters`.
ROOT, NODES, ARMS, EDGES, BUCKETS, ROUNDS, MOST_NODES, MOST_ARMS = range(8)

_EDGES_PER_NODE = 2
MOST_ROWS = np.iinfo(np.int32).max // (2 * _EDGES_PER_NODE)
"""Of nodes or of arms, so that 32 bits can number them and their edges."""
_CACHE_LINE_BYTES = 64
_PADDING_BYTES = 8


@by_reference
class Tree(NamedTuple):
    counters: NDArray[np.int64]
    """[8] The root; the nodes, arms, edges and buckets in use; the rounds; the nodes and the arms
    at which the tree is full."""

    pool: NDArray[np.int32]
    """[nodes] Every node: those in use, in the order of their arms; the free ones; the spares.

    A batch expands its leaves into spares of its own, which then change places with free nodes."""
    status: NDArray[np.int8]
    """[nodes]"""
    state_hash: NDArray[np.uint64]
    """[nodes]"""
    visits: NDArray[np.float64]
    """[nodes] Playouts through the node. Floats count exactly to 2**53."""
    goal_sums: NDArray[np.float64]
    """[nodes, roles]"""
    proven_goals: NDArray[np.float64]
    """[nodes, roles] In an INNER node: after the best of the moves that are proven so far."""
    proven_turns: NDArray[np.int32]
    """[nodes] How long that takes. In an INNER node, 0 until a move is proven."""
    first_arm: NDArray[np.int32]
    """[nodes] A node's arms lie side by side, role after role."""
    arm_counts: NDArray[np.int32]
    """[nodes, roles]"""
    first_edge: NDArray[np.int32]
    """[nodes] The head of the list of edges out of the node."""
    last_round: NDArray[np.int32]
    """[nodes] The latest round to pass through, by which a cycle is noticed."""
    node_buckets: NDArray[np.int32]
    """[buckets] Heads of the chains of nodes, by state hash."""
    next_node_in_bucket: NDArray[np.int32]
    """[nodes]"""
    node_columns: NDArray[np.float32]
    """[nodes, columns] What techniques keep. The core clears and moves it, and never reads it."""
    blank_node: NDArray[np.float32]
    """[columns] Those of a new node."""

    arm_move: NDArray[np.int32]
    """[arms] The simulator's number for the move."""
    arm_visits: NDArray[np.float64]
    """[arms]"""
    arm_goal_sums: NDArray[np.float64]
    """[arms] For the role that makes the move."""
    arm_child: NDArray[np.int32]
    """[arms] Where only one role has a choice: the node that its move leads to, or NONE."""
    arm_proof: NDArray[np.int8]
    """[arms] A proven move's mean is exact."""
    arm_columns: NDArray[np.float32]
    """[arms, columns] Like `node_columns`."""
    blank_arm: NDArray[np.float32]
    """[columns]"""

    edge_parent: NDArray[np.int32]
    """[edges]"""
    edge_child: NDArray[np.int32]
    """[edges]"""
    edge_arms: NDArray[np.int32]
    """[edges, roles] The joint move, as offsets from the parent's first arm."""
    edge_mark: NDArray[np.int64]
    """[edges] For whoever reports the search; 0 in a new edge."""
    next_sibling: NDArray[np.int32]
    """[edges]"""
    edge_buckets: NDArray[np.int32]
    """[buckets] Heads of the chains of edges where several roles choose, by parent and move."""
    next_edge_in_bucket: NDArray[np.int32]
    """[edges]"""


def allocate(nodes: int, arms: int, roles: int, spares: int = 0, spare_arms: int = 0) -> Tree:
    """Return a tree without a root. Memory is taken from the system only as it is first used."""
    edges = _EDGES_PER_NODE * nodes
    buckets = 1 << (edges - 1).bit_length()
    counters = np.zeros(8, np.int64)
    counters[MOST_NODES], counters[MOST_ARMS] = nodes, arms
    nodes, arms = nodes + spares, arms + spare_arms
    return Tree(
        counters=counters,
        pool=np.arange(nodes, dtype=np.int32),
        **_side_by_side(
            nodes,
            visits=np.float64,
            goal_sums=(np.float64, (roles,)),
            proven_goals=(np.float64, (roles,)),
            first_arm=np.int32,
            last_round=np.int32,
            arm_counts=(np.int32, (roles,)),
            proven_turns=np.int32,
            status=np.int8,
        ),
        **_side_by_side(
            nodes, state_hash=np.uint64, next_node_in_bucket=np.int32, first_edge=np.int32
        ),
        node_buckets=lazy_zeros(buckets, np.int32),
        arm_move=lazy_zeros(arms, np.int32),
        arm_visits=lazy_zeros(arms),
        arm_goal_sums=lazy_zeros(arms),
        arm_child=lazy_zeros(arms, np.int32),
        arm_proof=lazy_zeros(arms, np.int8),
        arm_columns=lazy_zeros((arms, 0), np.float32),
        node_columns=lazy_zeros((nodes, 0), np.float32),
        blank_arm=np.zeros(0, np.float32),
        blank_node=np.zeros(0, np.float32),
        edge_parent=lazy_zeros(edges, np.int32),
        edge_child=lazy_zeros(edges, np.int32),
        edge_arms=lazy_zeros((edges, roles), np.int32),
        edge_mark=lazy_zeros(edges, np.int64),
        next_sibling=lazy_zeros(edges, np.int32),
        edge_buckets=lazy_zeros(buckets, np.int32),
        next_edge_in_bucket=lazy_zeros(edges, np.int32),
    )


def _side_by_side(length: int, **fields: DTypeLike) -> dict[str, NDArray[Any]]:
    """Return arrays whose entries share cache lines, as they are always read together."""
    record = np.dtype(list(fields.items()), align=True)
    memory = lazy_zeros(length * record.itemsize + _CACHE_LINE_BYTES, np.uint8)
    skipped = -memory.ctypes.data % _CACHE_LINE_BYTES
    records = memory[skipped : skipped + length * record.itemsize].view(record)
    return {name: records[name] for name in fields}


def with_columns(tree: Tree, blank_node: Sequence[float], blank_arm: Sequence[float]) -> Tree:
    """Return the tree with columns for techniques, which are blank in the nodes that it has."""
    tree = tree._replace(
        node_columns=lazy_zeros((len(tree.pool), len(blank_node)), np.float32),
        arm_columns=lazy_zeros((len(tree.arm_move), len(blank_arm)), np.float32),
        blank_node=np.array(blank_node, np.float32),
        blank_arm=np.array(blank_arm, np.float32),
    )
    tree.node_columns[tree.pool[: tree.counters[NODES]]] = blank_node
    tree.arm_columns[: tree.counters[ARMS]] = blank_arm
    return tree


def bytes_needed(roles: int, node_columns: int, arm_columns: int) -> tuple[int, int]:
    """Return the memory that a node takes, with its edges, and that an arm takes."""
    nodes = 1025  # Just over a power of two, where the buckets are most wasteful.
    sample = with_columns(allocate(nodes, 1, roles), [0] * node_columns, [0] * arm_columns)
    node_bytes = sum(array.nbytes for array in sample) // nodes + _PADDING_BYTES
    return node_bytes, sum(array.nbytes for array in _arm_arrays(sample).values())


def _arm_arrays(tree: Tree) -> dict[str, NDArray[Any]]:
    fields = tree._asdict()
    del fields["arm_counts"]
    return {name: each for name, each in fields.items() if name.startswith("arm_")}


def with_room_for_arms(tree: Tree, more: int) -> Tree:
    """Return the tree, enlarged if a round needs more arms than it has to spare, as on Prolog."""
    lacking = int(tree.counters[ARMS]) + more - len(tree.arm_move)
    if lacking <= 0:
        return tree
    return tree._replace(
        **{
            name: np.concatenate([each, np.zeros((lacking + more, *each.shape[1:]), each.dtype)])
            for name, each in _arm_arrays(tree).items()
        }
    )


def arms_of(tree: Tree, node: int, role: int) -> range:
    start = int(tree.first_arm[node] + tree.arm_counts[node, :role].sum())
    return range(start, start + int(tree.arm_counts[node, role]))


def edges_of(tree: Tree, node: int) -> list[int]:
    edges = []
    edge = int(tree.first_edge[node])
    while edge != NONE:
        edges.append(edge)
        edge = int(tree.next_sibling[edge])
    return edges[::-1]


def mean_goal(tree: Tree, node: int, role: int) -> float:
    if tree.status[node] >= FINAL:
        return float(tree.proven_goals[node, role])
    visits = tree.visits[node]
    return float(tree.goal_sums[node, role] / visits) if visits else NEUTRAL_GOAL
