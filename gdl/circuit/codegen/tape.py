"""Lay gates out as a tape of instructions over numbered slots.

An instruction does the work of up to two gates. With each `'` an optional inversion, it is

    target = (first' AND second')' AND third'      or      target = (first' AND second') XOR third
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.gates.graph import AND, XOR, Gates, Signal, node_of

Tape = NDArray[np.uint32]
"""[instructions, 5], with the columns below."""

OPERATION, FIRST, SECOND, THIRD, TARGET = range(5)

# The bits of OPERATION.
INVERT_FIRST = 1
INVERT_SECOND = 2
INVERT_PAIR = 4
INVERT_THIRD = 8
XOR_THIRD = 16

_Step = tuple[int, tuple[int, int, int]]
"""An operation, with operands that are still nodes."""


def emit(
    gates: Gates,
    inputs: Mapping[Signal, int],
    outputs: Sequence[Signal],
    first_output: int,
    targets: Sequence[int] | None = None,
) -> Tape:
    """Return a tape that reads `inputs` from their slots and writes `outputs` side by side.

    `inputs` must give a slot to `OFF` too. The slots after the outputs are scratch. Or else the
    outputs go to `targets`, which may be the inputs' slots, and scratch begins at `first_output`.
    """
    if targets is None:
        targets = range(first_output, first_output + len(outputs))
        first_output += len(outputs)
    steps = _fuse(gates, outputs)
    # An output is a step that copies its signal. Numbers below 0 keep these apart from nodes.
    copies = {-1 - place: _step(each, each, 0, each) for place, each in enumerate(outputs)}
    steps |= copies
    slots = {node_of(signal): slot for signal, slot in inputs.items()}
    holders = {slot: node for node, slot in slots.items()}
    slots |= zip(copies, targets, strict=True)
    replaced = {copy: holders[slots[copy]] for copy in copies if slots[copy] in holders}
    order = _after_last_reads(steps, _depth_first(steps, copies), replaced)

    last_reader = {operand: node for node in order for operand in steps[node][1]}
    fresh_slots = itertools.count(first_output)
    # Reusing the slot freed last keeps the live wires few, and in cache.
    free: list[int] = []
    rows: list[int] = []
    for node in order:
        operation, (first, second, third) = steps[node]
        for operand in {first, second, third}:
            if last_reader[operand] == node and operand in steps:
                free.append(slots[operand])
        if node >= 0:
            slots[node] = free.pop() if free else next(fresh_slots)
        rows += operation, slots[first], slots[second], slots[third], slots[node]
    return np.array(rows, np.uint32).reshape(-1, 5)


def _step(first: Signal, second: Signal, flags: int, third: Signal) -> _Step:
    flags |= INVERT_FIRST * (first & 1) | INVERT_SECOND * (second & 1) | INVERT_THIRD * (third & 1)
    return flags, (first >> 1, second >> 1, third >> 1)


def _fuse(gates: Gates, outputs: Sequence[Signal]) -> dict[int, _Step]:
    """Give each gate a step, but let a gate take in an AND that nothing else reads."""
    cone, nodes = gates.cone(outputs), gates.nodes
    readers = Counter([signal >> 1 for node in cone for signal in nodes[node][1:]])
    readers.update(map(node_of, outputs))
    steps: dict[int, _Step] = {}
    fusible = set()
    for node in cone:
        kind, other, inner = nodes[node]
        flags = XOR_THIRD if kind == XOR else 0
        if inner >> 1 not in fusible:
            other, inner = inner, other
        if inner >> 1 in fusible:
            _, first, second = nodes[inner >> 1]
            del steps[inner >> 1]
            steps[node] = _step(first, second, flags | INVERT_PAIR * (inner & 1), other)
        else:
            steps[node] = _step(inner, inner, flags, other)
            if kind == AND and readers[node] == 1:
                fusible.add(node)
    return steps


def _depth_first(steps: dict[int, _Step], roots: Iterable[int]) -> list[int]:
    """Order the steps so that each value is used soon after it is made."""
    order = []
    unvisited = set(steps)
    pending = [(root, False) for root in roots][::-1]
    while pending:
        node, is_ready = pending.pop()
        if is_ready:
            order.append(node)
        elif node in unvisited:
            unvisited.remove(node)
            first, second, third = steps[node][1]
            pending += (node, True), (third, False), (second, False), (first, False)
    return order


def _after_last_reads(
    steps: dict[int, _Step], order: list[int], replaced: dict[int, int]
) -> list[int]:
    """Hold each copy back until nothing more reads the input that it has `replaced`."""
    if not replaced:
        return order
    last_read = {operand: place for place, node in enumerate(order) for operand in steps[node][1]}
    places = {node: float(place) for place, node in enumerate(order)}
    overwritten = set(replaced.values())
    for copy, old in replaced.items():
        if steps[copy][1][0] in overwritten and steps[copy][1][0] != old:
            raise ValueError("an input that is overwritten cannot be an output too")
        places[copy] = max(places[copy], last_read.get(old, -1) + 0.5)
    return sorted(order, key=places.__getitem__)


def gate_count(tape: Tape) -> int:
    """Count a tape's gates. An output counts as one."""
    return len(tape) + int(np.count_nonzero(tape[:, FIRST] != tape[:, SECOND]))


def slots_needed(tape: Tape) -> int:
    return int(tape[:, TARGET].max(initial=0)) + 1
