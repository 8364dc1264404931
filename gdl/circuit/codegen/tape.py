"""Lay gates out as a tape of instructions over numbered slots.

An instruction does the work of up to two gates. With each `'` an optional inversion, it is

    target = (first' AND second')' AND third'      or      target = (first' AND second') XOR third

An instruction may also be a test, which lets the block after it be skipped.
"""

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.codegen.plan import NO_BLOCK, READY, TEST, Plan
from gdl.circuit.gates.graph import AND, INPUT, XOR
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
SKIP = 32
"""If first' is off in all lanes, the next TARGET instructions change nothing that is read later."""

_ACTIVE_SHARE = 0.3
"""About how often a block is not skipped."""

_COPY = -1


def lay_out(plan: Plan, first_scratch: int) -> Tape:
    """A *step* is an instruction whose operands are still steps: each node, and then each write."""
    nodes, (signals, targets, blocks) = plan
    readers, owners = plan.survey()
    kinds = np.concatenate([nodes.kinds, np.full(len(signals), _COPY)])
    lefts, rights = (np.concatenate([each, signals]) for each in (nodes.lefts, nodes.rights))
    steps = _fuse(kinds, lefts, rights, readers).reshape(-1, 4)
    slots, owners = np.concatenate([nodes.slots, targets]), np.concatenate([owners, blocks])

    order = _depth_first(kinds, *steps.T[1:], len(nodes.kinds))
    order = _with_blocks_whole(order, kinds, slots, owners)
    order = _after_last_reads(steps, order[slots[order] != READY], kinds, slots, owners)
    slots = _assign_slots(
        kinds, *steps.T[1:], order, _last_reads(steps, order), slots, first_scratch
    )
    rows = np.column_stack([steps[order, 0], slots[steps[order, 1:]], slots[order]])
    is_test = rows[:, TARGET] == TEST
    rows[is_test, OPERATION] |= SKIP
    rows[is_test, TARGET] = np.bincount(owners[order])[owners[order[is_test]]] - 1
    return rows.astype(np.uint32)


@loop
def _fuse(kinds: Numbers, lefts: Numbers, rights: Numbers, readers: Numbers) -> Numbers:
    """Give each gate a step, but let a gate take in an AND that nothing else reads."""
    steps, is_fusible = [0] * (4 * len(kinds)), [False] * len(kinds)
    for gate in range(len(kinds)):
        third, inner = lefts[gate], rights[gate]
        flags = XOR_THIRD if kinds[gate] == XOR else 0
        if not is_fusible[inner >> 1]:
            third, inner = inner, third
        first = second = inner
        if is_fusible[inner >> 1] and kinds[gate] != _COPY:
            first, second = lefts[inner >> 1], rights[inner >> 1]
            flags |= INVERT_PAIR * (inner & 1)
        elif kinds[gate] == AND:
            is_fusible[gate] = readers[gate] == 1
        flags |= INVERT_FIRST * (first & 1) | INVERT_SECOND * (second & 1)
        at = 4 * gate
        steps[at], steps[at + 1] = flags | INVERT_THIRD * (third & 1), first >> 1
        steps[at + 2], steps[at + 3] = second >> 1, third >> 1
    return np.asarray(steps, np.int64)


@loop
def _depth_first(
    kinds: Numbers, firsts: Numbers, seconds: Numbers, thirds: Numbers, first_copy: int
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
            elif kinds[step] != INPUT and not is_visited[step]:
                is_visited[step] = True
                for each in (~step, thirds[step], seconds[step], firsts[step]):
                    pending[depth], depth = each, depth + 1
    return np.asarray(order, np.int64)[:count]


def _last_reads(steps: Numbers, order: Numbers) -> Numbers:
    """Return the last place in the order at which each step is read, or -1."""
    places = np.full(len(steps), -1)
    np.maximum.at(places, steps[order, 1:].ravel(), np.arange(len(order)).repeat(3))
    return places


def _with_blocks_whole(order: Numbers, kinds: Numbers, slots: Numbers, owners: Numbers) -> Numbers:
    """Move ahead of each test the steps that its block was the first to need, and shares."""
    is_copy, in_block = kinds[order] == _COPY, owners[order] != NO_BLOCK
    begins = (~in_block | (slots[order] == TEST))[is_copy]
    groups = begins.cumsum()[is_copy.cumsum() - is_copy]
    return order[np.argsort(2 * groups + in_block, kind="stable")]


def _after_last_reads(
    steps: Numbers, order: Numbers, kinds: Numbers, slots: Numbers, owners: Numbers
) -> Numbers:
    """Hold each copy back until nothing more reads the input that it replaces.

    Blocks write in an order of their own, and so a slot that one of them writes is left out.
    """
    inputs, copies = np.flatnonzero(kinds == INPUT), order[kinds[order] == _COPY]
    holders = np.full(slots.max() + 2, -1)
    holders[slots[inputs]] = inputs
    holders[slots[copies[owners[copies] != NO_BLOCK]]] = -1
    replaced = np.full(len(steps), -1)
    replaced[copies] = holders[slots[copies]]
    copied = steps[copies, 1]
    may_wait = replaced[copies] >= 0
    if (np.isin(copied, replaced) & (copied != replaced[copies]) & may_wait).any():
        raise ValueError("an input that is overwritten cannot be an output too")
    places = np.arange(len(order))
    earliest = np.where(replaced >= 0, _last_reads(steps, order)[replaced], -1)[order]
    earliest[(earliest > places) & (owners[order[earliest]] != NO_BLOCK)] = len(order)
    return order[np.argsort(np.maximum(places, earliest + 0.5), kind="stable")]


@loop
def _assign_slots(
    kinds: Numbers,
    firsts: Numbers,
    seconds: Numbers,
    thirds: Numbers,
    order: Numbers,
    last_reads: Numbers,
    slots: Numbers,
    first_scratch: int,
) -> Numbers:
    """Reusing the slot freed last keeps the live wires few, and in cache."""
    free, freed, fresh = [0] * len(order), 0, first_scratch
    for place, step in enumerate(order):
        for operand in (firsts[step], seconds[step], thirds[step]):
            if last_reads[operand] == place and kinds[operand] != INPUT:
                free[freed], freed, last_reads[operand] = slots[operand], freed + 1, -1
        if kinds[step] != _COPY and freed:
            slots[step], freed = free[freed - 1], freed - 1
        elif kinds[step] != _COPY:
            slots[step], fresh = fresh, fresh + 1
    return np.asarray(slots, np.int64)


def gate_count(tape: Tape) -> int:
    """Count the gates that a tape works out, on average. An output counts as one."""
    return int(_gates(tape).sum() - (1 - _ACTIVE_SHARE) * guarded_gate_count(tape))


def guarded_gate_count(tape: Tape) -> int:
    tests, so_far = np.flatnonzero(tape[:, OPERATION] & SKIP), _gates(tape).cumsum()
    return int((so_far[tests + tape[tests, TARGET]] - so_far[tests]).sum())


def _gates(tape: Tape) -> Numbers:
    return 1 + (tape[:, FIRST] != tape[:, SECOND])


def slots_needed(tape: Tape) -> int:
    return int(tape[:, TARGET].max(initial=0)) + 1
