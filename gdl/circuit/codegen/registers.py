"""Turn a tape into two-operand vector operations, and keep its values in registers."""

import itertools
from collections.abc import Iterator

from gdl.circuit.codegen.tape import (
    INVERT_FIRST,
    INVERT_PAIR,
    INVERT_SECOND,
    INVERT_THIRD,
    XOR_THIRD,
    Tape,
)

AND, AND_NOT, OR, XOR, NOT, LOAD, STORE = range(7)
"""AND_NOT inverts its left operand."""

_NEVER_AGAIN = 2**62

_Operation = tuple[int, int, int]
"""A kind, and two values. For a STORE, a value and the slot that it goes to.

An operation's result is the value with its number. The wire in slot s is the value -1 - s.
"""

Place = int
"""A register's number, or -1 - s for slot s."""

Instruction = tuple[int, Place, Place, Place]
"""A kind, a target and two operands. Only a STORE's target or a last operand can be a slot."""


def allocate(tape: Tape, first_scratch: int, registers: int) -> list[Instruction]:
    """Return instructions with the tape's effect on the slots before `first_scratch`."""
    return _Allocator(first_scratch, registers).run(_lower(tape, first_scratch))


def _lower(tape: Tape, first_scratch: int) -> list[_Operation]:
    """A value may be held inverted, so by De Morgan's laws only an output ever needs a NOT."""
    operations: list[_Operation] = []
    held: dict[int, tuple[int, bool]] = {}

    def read(slot: int, inverts: int) -> tuple[int, bool]:
        value, inverted = held[slot] if slot >= first_scratch else (-1 - slot, False)
        return value, inverted != bool(inverts)

    def both(left: tuple[int, bool], right: tuple[int, bool]) -> tuple[int, bool]:
        if left == right:
            return left
        if right[1]:
            left, right = right, left
        operations.append((OR if right[1] else AND_NOT if left[1] else AND, left[0], right[0]))
        return len(operations) - 1, right[1]

    for operation, first, second, third, target in tape.tolist():
        value, inverted = both(
            read(first, operation & INVERT_FIRST), read(second, operation & INVERT_SECOND)
        )
        pair = value, inverted != bool(operation & INVERT_PAIR)
        last = read(third, operation & INVERT_THIRD)
        if operation & XOR_THIRD:
            operations.append((XOR, pair[0], last[0]))
            value, inverted = len(operations) - 1, pair[1] != last[1]
        else:
            value, inverted = both(pair, last)
        if target >= first_scratch:
            held[target] = value, inverted
            continue
        if inverted:
            operations.append((NOT, value, value))
            value = len(operations) - 1
        operations.append((STORE, value, target))
    return operations


class _Allocator:
    """When registers run out, the value that is needed last gives way (Belady, 1966)."""

    def __init__(self, first_scratch: int, registers: int) -> None:
        self._first_scratch = first_scratch
        self._free_registers = list(range(registers))[::-1]
        self._free_slots: list[int] = []
        self._fresh_slots = itertools.count(first_scratch)
        self._register_of: dict[int, Place] = {}
        self._slot_of: dict[int, Place] = {}
        self._next_use: dict[int, int] = {}
        """For the values in registers."""
        self._code: list[Instruction] = []

    def run(self, operations: list[_Operation]) -> list[Instruction]:
        in_registers = self._register_of
        for number, (kind, left, right), uses in zip(
            itertools.count(), operations, _next_uses(operations)
        ):
            result_use, left_use, right_use = uses
            if kind == STORE:
                self._code.append((STORE, -1 - right, self._loaded(left, left), 0))
                if left >= 0:
                    self._slot_of.setdefault(left, -1 - right)
                self._used(left, left_use)
                if left_use == _NEVER_AGAIN:
                    self._free_slot(left)
                continue
            if kind != AND_NOT and left not in in_registers:
                left, right, left_use, right_use = right, left, right_use, left_use
            operands = self._loaded(left, right), self._place(right)
            self._used(left, left_use)
            self._used(right, right_use)
            target = self._take_register(number, result_use)
            self._code.append((kind, target, *operands))
            # Not before, or a value that gives way to the target could overwrite an operand.
            for value, next_use in ((left, left_use), (right, right_use)):
                if next_use == _NEVER_AGAIN:
                    self._free_slot(value)
        return self._code

    def _place(self, value: int) -> Place:
        place = self._register_of.get(value)
        return self._slot_of.get(value, value) if place is None else place

    def _loaded(self, value: int, partner: int) -> Place:
        """Return the value's register. Finding one never takes `partner` out of its own."""
        if value in self._register_of:
            return self._register_of[value]
        if partner in self._next_use:
            self._next_use[partner] = -1
        slot = self._place(value)
        register = self._take_register(value, -1)
        self._code.append((LOAD, register, 0, slot))
        return register

    def _used(self, value: int, next_use: int) -> None:
        if value not in self._next_use:
            return
        if next_use == _NEVER_AGAIN:
            del self._next_use[value]
            self._free_registers.append(self._register_of.pop(value))
        else:
            self._next_use[value] = next_use

    def _free_slot(self, value: int) -> None:
        if (slot := -1 - self._slot_of.pop(value, 0)) >= self._first_scratch:
            self._free_slots.append(slot)

    def _take_register(self, value: int, next_use: int) -> Place:
        register = self._free_registers.pop() if self._free_registers else self._evict()
        self._register_of[value], self._next_use[value] = register, next_use
        return register

    def _evict(self) -> Place:
        value = max(self._next_use, key=self._next_use.__getitem__)
        del self._next_use[value]
        register = self._register_of.pop(value)
        if value >= 0 and value not in self._slot_of:
            slot = self._free_slots.pop() if self._free_slots else next(self._fresh_slots)
            self._slot_of[value] = -1 - slot
            self._code.append((STORE, -1 - slot, register, 0))
        return register


def _next_uses(operations: list[_Operation]) -> Iterator[tuple[int, int, int]]:
    """For each operation, yield when its result and each of its operands is next read."""
    coming: dict[int, int] = {}
    uses = []
    for number in reversed(range(len(operations))):
        kind, left, right = operations[number]
        if kind == STORE:
            right = left
        after = coming.get(left, _NEVER_AGAIN), coming.get(right, _NEVER_AGAIN)
        uses.append((coming.pop(number, _NEVER_AGAIN), *after))
        coming[left] = coming[right] = number
    return reversed(uses)
