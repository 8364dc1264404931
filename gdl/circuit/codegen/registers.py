"""Keep the values of operations in registers.

When registers run out, the value that is needed last gives way (Belady, 1966).
"""

from typing import NamedTuple

import numpy as np

from gdl.circuit.codegen.operations import (
    BEGIN,
    END,
    FIRST_MASK,
    NO_VALUE,
    SECOND_MASK,
    STORE,
    THIRD_MASK,
    Operations,
    applied,
)
from gdl.loops import Numbers, loop

LOAD = END + 1

_NEVER_AGAIN = 2**62
_NOWHERE = -1


class Instructions(NamedTuple):
    """An instruction has two registers and a *place*: a register's number, or -1 - s for slot s.

    A table's operands are the target's old value, the source and the place, in that order.
    LOAD copies the place to the target, and STORE the target to the place. BEGIN tests the target.
    """

    tables: Numbers
    targets: Numbers
    sources: Numbers
    places: Numbers


def allocate(operations: Operations, first_scratch: int, registers: int) -> Instructions:
    """Only an operation of three operands needs its target's old value."""
    uses = _next_uses(*operations, first_scratch)
    stores = np.bincount(operations.seconds[operations.tables == STORE], minlength=first_scratch)
    code = _allocate(*operations, uses, stores, first_scratch, registers)
    return Instructions(*code.reshape(-1, 4).T)


@loop
def _next_uses(
    tables: Numbers, firsts: Numbers, seconds: Numbers, thirds: Numbers, first_scratch: int
) -> Numbers:
    """Return, for each operation, when its three operands and its result are next read."""
    coming = [_NEVER_AGAIN] * (first_scratch + len(tables) + 1)  # The last is for NO_VALUE.
    uses = [_NEVER_AGAIN] * (4 * len(tables))
    for number in range(len(tables) - 1, -1, -1):
        is_store = tables[number] == STORE
        uses[4 * number + 3] = coming[first_scratch + number]
        if tables[number] >= STORE or uses[4 * number + 3] != _NEVER_AGAIN:
            first, third = firsts[number], thirds[number]
            second = NO_VALUE if is_store else seconds[number]
            uses[4 * number], uses[4 * number + 1] = coming[first], coming[second]
            uses[4 * number + 2] = coming[third]
            coming[first] = coming[second] = coming[third] = number
    return np.asarray(uses, np.int64)


_MOST_ROWS_PER_OPERATION = 7
"""With the spills, loads and copies around it."""


@loop
def _allocate(
    tables: Numbers,
    firsts: Numbers,
    seconds: Numbers,
    thirds: Numbers,
    uses: Numbers,
    stores: Numbers,
    first_scratch: int,
    registers: int,
) -> Numbers:
    """Give each value a register, and spill the one that is needed last (Belady's rule)."""
    values = first_scratch + len(tables)
    register_of, slot_of = [_NOWHERE] * values, list(range(values))
    for value in range(first_scratch, values):
        slot_of[value] = _NOWHERE
    holders, next_uses = [NO_VALUE] * registers, [_NEVER_AGAIN] * registers
    free_slots = list(range(values + 2, first_scratch - 1, -1))
    code = [0] * (4 * _MOST_ROWS_PER_OPERATION * len(tables))
    length = 0

    def emit(at: int, table: int, target: int, source: int, place: int) -> int:
        code[at], code[at + 1], code[at + 2], code[at + 3] = table, target, source, place
        return at + 4

    def place_of(value: int) -> int:
        return register_of[value] if register_of[value] >= 0 else -1 - slot_of[value]

    def save(at: int, register: int) -> int:
        """See that a register's value is in a slot too."""
        old = holders[register]
        if old == NO_VALUE or slot_of[old] != _NOWHERE:
            return at
        slot_of[old] = free_slots.pop()
        return emit(at, STORE, register, 0, -1 - slot_of[old])

    def forget(register: int) -> None:
        if holders[register] != NO_VALUE:
            register_of[holders[register]] = _NOWHERE
        holders[register], next_uses[register] = NO_VALUE, _NEVER_AGAIN

    def vacate(at: int) -> tuple[int, int]:
        """Return a register that holds nothing now, and the new length of the code."""
        register = 0
        for other in range(registers):
            if next_uses[other] > next_uses[register]:
                register = other
            if next_uses[other] == _NEVER_AGAIN:
                break
        at = save(at, register)
        forget(register)
        next_uses[register] = 0
        return register, at

    for number in range(len(tables)):
        table, result_use = tables[number], uses[4 * number + 3]
        if table == END:  # The block may not have run, so no register is known.
            for register in range(registers):
                forget(register)
            length = emit(length, END, 0, 0, 0)
        if table == END or (table < STORE and result_use == _NEVER_AGAIN):
            continue
        operands = firsts[number], NO_VALUE if table == STORE else seconds[number], thirds[number]
        count = 1 + (operands[1] != NO_VALUE) + (operands[2] != NO_VALUE)

        # One operand of three is overwritten: best one that is done with, else one in memory.
        overwritten, best = _NOWHERE, -1
        for index in range(count):
            register, use = register_of[operands[index]], uses[4 * number + index]
            if register >= 0:
                next_uses[register] = 0
            merit = use if register < 0 else _NEVER_AGAIN + 1 if use == _NEVER_AGAIN else 0
            if count == 3 and merit > best:
                overwritten, best = index, merit
        # Of the others one must be in a register: best the one that is needed again first.
        source = int(overwritten == 0)
        last = min(count - 1, 2 - (overwritten == 2))
        if register_of[operands[source]] < 0 and (
            register_of[operands[last]] >= 0 or uses[4 * number + last] < uses[4 * number + source]
        ):
            source, last = last, source
        # x86 inverts only the operand that is in a register.
        if count == 2 and registers < 16 and table != applied(table, SECOND_MASK, FIRST_MASK, 0):
            source, last = 0, 1
        value = operands[source]
        if register_of[value] < 0:
            register, length = vacate(length)
            length = emit(length, LOAD, register, 0, place_of(value))
            register_of[value], holders[register] = register, value
        held, place = register_of[value], place_of(operands[last])
        old_place = place_of(operands[max(overwritten, 0)])

        target = _NOWHERE
        if count == 3 and best > _NEVER_AGAIN:
            target = old_place
        elif count == 3:
            target, length = vacate(length)
            length = emit(length, LOAD, target, 0, old_place)
        for index in range(count):
            register = register_of[operands[index]]
            if register >= 0:
                next_uses[register] = uses[4 * number + index]
                if next_uses[register] == _NEVER_AGAIN:
                    forget(register)
        if table == STORE:
            slot = seconds[number]
            length = emit(length, STORE, held, 0, -1 - slot)
            if slot_of[value] == _NOWHERE and stores[slot] == 1:
                slot_of[value] = slot
            if register_of[slot] >= 0:
                forget(register_of[slot])
        elif table == BEGIN:
            for register in range(registers):
                length = save(length, register)
            length = emit(length, BEGIN, held, 0, 0)
        else:
            if target == _NOWHERE:
                target, length = vacate(length)
            masks = [FIRST_MASK] * 3
            masks[last], masks[source] = THIRD_MASK, SECOND_MASK
            length = emit(length, applied(table, masks[0], masks[1], masks[2]), target, held, place)
            register_of[first_scratch + number] = target
            holders[target], next_uses[target] = first_scratch + number, result_use
        # Not before, or a value that gives way to the target could overwrite an operand.
        for index in range(count):
            value = operands[index]
            if uses[4 * number + index] == _NEVER_AGAIN and slot_of[value] >= first_scratch:
                free_slots.append(slot_of[value])
                slot_of[value] = _NOWHERE
    return np.asarray(code, np.int64)[:length]
