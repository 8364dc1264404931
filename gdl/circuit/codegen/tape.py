"""Lay gates out as a tape of instructions over numbered slots.

An instruction does the work of up to two gates. With each `'` an optional inversion, it is

    target = (first' AND second')' AND third'      or      target = (first' AND second') XOR third
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.gates.graph import AND, XOR, Gates, Signal
from gdl.loops import Numbers, loop

Tape = NDArray[np.uint32]
"""[instructions, 5], with the columns below."""

OPERATION, FIRST, SECOND, THIRD, TARGET = range(5)

# The bits of OPERATION.
INVERT_FIRST = 1
INVERT_SECOND = 2
INVERT_PAIR = 4
INVERT_THIRD = 8
XOR_THIRD = 16

_COPY = -1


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
    cone, signals = np.array(gates.cone(outputs), np.int64), np.array(outputs, np.int64)
    nodes = gates.as_array()
    # A *step* is a row of the tape whose operands are still steps. Inputs come first, then the
    # gates, and then the outputs, each of which copies its signal.
    numbers, first_copy = np.zeros(len(nodes), np.int64), len(inputs) + len(cone)
    numbers[np.fromiter(inputs, np.int64, len(inputs)) >> 1] = np.arange(len(inputs))
    numbers[cone] = np.arange(len(inputs), first_copy)
    operands = np.concatenate([nodes[cone, 1:], np.column_stack([signals, signals])])
    operands = 2 * numbers[operands >> 1] | operands & 1
    readers = np.bincount(operands.ravel() >> 1, minlength=first_copy)
    kinds = np.concatenate([nodes[cone, 0], np.full(len(signals), _COPY)])
    steps = _fuse(kinds, *operands.T, readers, len(inputs)).reshape(-1, 4)

    slots = np.array([*inputs.values(), *[0] * len(cone), *targets], np.int64)
    order = _depth_first(*steps.T[1:], len(inputs), first_copy)
    order = _after_last_reads(steps, order, slots, len(inputs), first_copy)
    last_readers = _last_reads(steps, order)
    slots = _assign_slots(
        *steps.T[1:], order, last_readers, slots, len(inputs), first_copy, first_output
    )
    rows = np.column_stack([steps[order, 0], slots[steps[order, 1:]], slots[order]])
    return rows.astype(np.uint32)


@loop
def _fuse(
    kinds: Numbers, lefts: Numbers, rights: Numbers, readers: Numbers, inputs: int
) -> Numbers:
    """Give each gate a step, but let a gate take in an AND that nothing else reads."""
    steps = [0] * (4 * (inputs + len(kinds)))
    is_fusible = [False] * (inputs + len(kinds))
    for gate in range(len(kinds)):
        third, inner = lefts[gate], rights[gate]
        flags = XOR_THIRD if kinds[gate] == XOR else 0
        if not is_fusible[inner >> 1]:
            third, inner = inner, third
        first = second = inner
        if is_fusible[inner >> 1]:
            first, second = lefts[(inner >> 1) - inputs], rights[(inner >> 1) - inputs]
            flags |= INVERT_PAIR * (inner & 1)
        elif kinds[gate] == AND:
            is_fusible[inputs + gate] = readers[inputs + gate] == 1
        flags |= INVERT_FIRST * (first & 1) | INVERT_SECOND * (second & 1)
        at = 4 * (inputs + gate)
        steps[at], steps[at + 1] = flags | INVERT_THIRD * (third & 1), first >> 1
        steps[at + 2], steps[at + 3] = second >> 1, third >> 1
    return np.asarray(steps, np.int64)


@loop
def _depth_first(
    firsts: Numbers, seconds: Numbers, thirds: Numbers, inputs: int, first_copy: int
) -> Numbers:
    """Order the steps so that each value is used soon after it is made."""
    order, count = [0] * len(firsts), 0
    is_visited = [False] * len(firsts)
    pending = [0] * (4 * len(firsts))  # A step whose operands are done stands here inverted.
    for copy in range(first_copy, len(firsts)):
        pending[0], depth = copy, 1
        while depth:
            step, depth = pending[depth - 1], depth - 1
            if step < 0:
                order[count], count = ~step, count + 1
            elif step >= inputs and not is_visited[step]:
                is_visited[step] = True
                for each in (~step, thirds[step], seconds[step], firsts[step]):
                    pending[depth], depth = each, depth + 1
    return np.asarray(order, np.int64)[:count]


def _last_reads(steps: Numbers, order: Numbers) -> Numbers:
    """Return the last place in the order at which each step is read, or -1."""
    places = np.full(len(steps), -1)
    np.maximum.at(places, steps[order, 1:].ravel(), np.arange(len(order)).repeat(3))
    return places


def _after_last_reads(
    steps: Numbers, order: Numbers, slots: Numbers, inputs: int, first_copy: int
) -> Numbers:
    """Hold each copy back until nothing more reads the input that it replaces."""
    holders = np.full(slots.max() + 1, -1)
    holders[slots[:inputs]] = np.arange(inputs)
    replaced = np.full(len(steps), -1)
    replaced[first_copy:] = holders[slots[first_copy:]]
    copied = steps[first_copy:, 1]
    if (np.isin(copied, replaced) & (copied != replaced[first_copy:])).any():
        raise ValueError("an input that is overwritten cannot be an output too")
    earliest = np.where(replaced >= 0, _last_reads(steps, order)[replaced] + 0.5, 0)
    return order[np.argsort(np.maximum(np.arange(len(order)), earliest[order]), kind="stable")]


@loop
def _assign_slots(
    firsts: Numbers,
    seconds: Numbers,
    thirds: Numbers,
    order: Numbers,
    last_reads: Numbers,
    slots: Numbers,
    inputs: int,
    first_copy: int,
    first_scratch: int,
) -> Numbers:
    """Reusing the slot freed last keeps the live wires few, and in cache."""
    free, freed, fresh = [0] * len(order), 0, first_scratch
    for place, step in enumerate(order):
        for operand in (firsts[step], seconds[step], thirds[step]):
            if last_reads[operand] == place and operand >= inputs:
                free[freed], freed, last_reads[operand] = slots[operand], freed + 1, -1
        if step < first_copy and freed:
            slots[step], freed = free[freed - 1], freed - 1
        elif step < first_copy:
            slots[step], fresh = fresh, fresh + 1
    return np.asarray(slots, np.int64)


def gate_count(tape: Tape) -> int:
    """Count a tape's gates. An output counts as one."""
    return len(tape) + int(np.count_nonzero(tape[:, FIRST] != tape[:, SECOND]))


def slots_needed(tape: Tape) -> int:
    return int(tape[:, TARGET].max(initial=0)) + 1
