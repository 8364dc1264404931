"""What a tape is to do: some gates, and the writes of their signals to slots, in order.

Writes may lie in a *block*, which has a *guard*: a signal that is seldom on. While that is off in
every lane the block's writes change nothing, so they and the gates that only they need are skipped.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gdl.circuit.gates.graph import INPUT, Gates, Signal
from gdl.loops import Numbers, loop

TEST, READY = -1, -2
"""In place of a write's target: the signal is its block's guard; it is only to be worked out."""

NO_BLOCK = 0


class Nodes(NamedTuple):
    """As in `Gates`, but numbered for one tape. The constant is node 0."""

    kinds: Numbers
    lefts: Numbers
    rights: Numbers
    slots: Numbers
    """Of the inputs."""


class Writes(NamedTuple):
    signals: Numbers
    targets: Numbers
    blocks: Numbers
    """The writes of a block follow each other, and begin with its TEST."""


class Plan(NamedTuple):
    nodes: Nodes
    writes: Writes

    def survey(self) -> tuple[Numbers, Numbers]:
        """Return how many read each node, and the block that they are all in, or NO_BLOCK."""
        signals, targets, blocks = self.writes
        return _survey(*self.nodes[:3], signals, np.where(targets == TEST, NO_BLOCK, blocks))


def plan_of(
    gates: Gates, inputs: Mapping[Signal, int], outputs: Sequence[Signal], targets: Sequence[int]
) -> Plan:
    """The inputs come first among its nodes. They must give a slot to `OFF` too.

    An output's target may be an input's slot.
    """
    sources = sorted(inputs)
    used = np.array([*(signal >> 1 for signal in sources), *gates.cone(outputs)], np.int64)
    numbers = np.zeros(len(gates.nodes), np.int64)
    numbers[used] = np.arange(len(used))
    kinds, *operands = gates.as_array()[used].T
    written = np.array(outputs, np.int64)
    lefts, rights, signals = (2 * numbers[each >> 1] | each & 1 for each in (*operands, written))
    slots = np.zeros(len(used), np.int64)
    slots[: len(sources)] = [inputs[signal] for signal in sources]
    writes = Writes(signals, np.array(targets, np.int64), np.full(len(signals), NO_BLOCK))
    return Plan(Nodes(kinds, lefts, rights, slots), writes)


def with_nodes(nodes: Nodes, *columns: Numbers) -> tuple[Nodes, Numbers]:
    """Append nodes, and return their signals too. A column that they share may be one number."""
    more = np.broadcast_arrays(*columns)
    signals = 2 * (len(nodes.kinds) + np.arange(len(more[0])))
    return Nodes(*map(np.concatenate, zip(nodes, more, strict=True))), signals


def in_blocks(
    guards: Numbers, rounds: Numbers, signals: Numbers, targets: Numbers, first_block: int
) -> Writes:
    """Return these writes with a block for each round and guard, the rounds in order."""
    _, firsts, blocks = np.unique(rounds << 32 | guards, return_index=True, return_inverse=True)
    tests = Writes(guards[firsts], np.full(len(firsts), TEST), np.arange(len(firsts)))
    writes = joined(tests, Writes(signals, targets, blocks))
    order = np.argsort(writes.blocks, kind="stable")
    return Writes(writes.signals[order], writes.targets[order], writes.blocks[order] + first_block)


def unguarded(signals: Numbers, targets: Numbers) -> Writes:
    return Writes(*np.broadcast_arrays(signals, targets, NO_BLOCK))


def joined(*parts: Writes) -> Writes:
    return Writes(*map(np.concatenate, zip(*parts, strict=True)))


@loop
def _survey(
    kinds: Numbers, lefts: Numbers, rights: Numbers, signals: Numbers, blocks: Numbers
) -> tuple[Numbers, Numbers]:
    readers, owners = [0] * len(kinds), [NO_BLOCK] * len(kinds)

    def note(signal: int, block: int) -> None:
        is_alone = not readers[signal >> 1] or owners[signal >> 1] == block
        owners[signal >> 1] = block if is_alone else NO_BLOCK
        readers[signal >> 1] += 1

    for write in range(len(signals)):
        note(signals[write], blocks[write])
    for node in range(len(kinds) - 1, 0, -1):
        if readers[node] and kinds[node] != INPUT:
            note(lefts[node], owners[node])
            note(rights[node], owners[node])
    return np.asarray(readers, np.int64), np.asarray(owners, np.int64)
