"""The nodes of the lines that are being searched, and their waiting siblings. Others are freed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.runtime.positions import LANES, Positions
from gdl.jit import inlined, kernel

NONE = -1
ROOT = 0

# A node's phases, in order. One whose dive fails is READY again.
WAITING, READY, IN_A_LANE, EXPANDING, OPEN, SETTLED = range(6)

# The places of `Pool.counters`.
FREE_HEAD, FREE_COUNT, READY_COUNT, STAMP = range(4)

_NODE = np.dtype(
    [
        ("key", np.uint64),
        ("bucket", np.int32),
        ("parent", np.int32),
        ("first_child", np.int32),
        ("next_sibling", np.int32),  # Siblings are in the order in which to try them.
        ("first_waiting", np.int32),
        ("running", np.int32),  # Children that are being searched.
        ("failures", np.int32),  # Children that were searched, and did not suit the chooser.
        ("choice", np.int32),  # Which of its parent's legal moves leads here.
        ("promise", np.float32),  # For the parent's chooser.
        ("work", np.float32),
        ("turns", np.int16),
        ("ply", np.uint16),  # Turns from the root.
        ("lane", np.int16),  # That of its dive, if it has had one.
        ("stamp", np.int16),
        ("phase", np.int8),
        ("chooser", np.int8),
    ],
    align=True,
)


@by_reference
class Pool(NamedTuple):
    nodes: NDArray[Any]
    positions: Positions
    ready: NDArray[np.int32]
    """The nodes to expand next. One that is no longer READY is passed over."""
    counters: NDArray[np.int64]


def new_pool(count: int, words: int) -> Pool:
    positions = np.zeros((count, words), np.uint64)
    return Pool(
        np.zeros(count, _NODE), positions, np.zeros(8 * LANES, np.int32), np.zeros(4, np.int64)
    )


@kernel
def plant(pool: Pool, root: Positions) -> None:
    """Free every node, and begin again from one position."""
    for number in range(len(pool.nodes)):
        pool.nodes[number].next_sibling, pool.nodes[number].phase = number + 1, SETTLED
    pool.counters[FREE_HEAD], pool.counters[FREE_COUNT] = ROOT, len(pool.nodes)
    pool.counters[READY_COUNT] = 0
    make_ready(pool, new_node(pool, NONE, root, 0))


@inlined
def new_node(pool: Pool, parent: int, positions: Positions, row: int) -> int:
    number = pool.counters[FREE_HEAD]
    node = pool.nodes[number]
    pool.counters[FREE_HEAD] = node.next_sibling
    pool.counters[FREE_COUNT] -= 1
    node.parent, node.first_child, node.next_sibling, node.phase = parent, NONE, NONE, WAITING
    node.running, node.failures, node.work, node.turns, node.lane = 0, 0, 1, 0, NONE
    for word in range(positions.shape[1]):
        pool.positions[number, word] = positions[row, word]
    return int(number)


@inlined
def insert_by_promise(pool: Pool, child: int) -> None:
    nodes = pool.nodes
    parent = nodes[nodes[child].parent]
    before, after = NONE, parent.first_child
    while after != NONE and nodes[after].promise >= nodes[child].promise:
        before, after = after, nodes[after].next_sibling
    nodes[child].next_sibling = after
    if before == NONE:
        parent.first_child = parent.first_waiting = child
    else:
        nodes[before].next_sibling = child


@inlined
def start_next_child(pool: Pool, number: int) -> None:
    node = pool.nodes[number]
    child, node.first_waiting = node.first_waiting, pool.nodes[node.first_waiting].next_sibling
    node.running += 1
    make_ready(pool, child)


@inlined
def make_ready(pool: Pool, number: int) -> None:
    pool.nodes[number].phase = READY
    pool.ready[pool.counters[READY_COUNT]] = number
    pool.counters[READY_COUNT] += 1


@inlined
def free_descendants(pool: Pool, number: int) -> None:
    """This also calls off whatever search is going on among them."""
    nodes, pending = pool.nodes, pool.nodes[number].first_child
    nodes[number].first_child = NONE
    while pending != NONE:
        node = nodes[pending]
        if node.first_child != NONE:  # Its children take its place in the list.
            last = node.first_child
            while nodes[last].next_sibling != NONE:
                last = nodes[last].next_sibling
            nodes[last].next_sibling, node.next_sibling = node.next_sibling, node.first_child
        following, node.next_sibling, node.phase = (
            node.next_sibling,
            pool.counters[FREE_HEAD],
            SETTLED,
        )
        pool.counters[FREE_HEAD], pending = pending, following
        pool.counters[FREE_COUNT] += 1
