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
from gdl.loops import Numbers, loop, within_loops

LOAD, REPEAT = END + 1, END + 2

_NEVER_AGAIN = 2**62
_NOWHERE = -1


class Instructions(NamedTuple):
    """An instruction has two registers and a *place*: a register's number, or -1 - s for slot s.

    A table's operands are the target's old value, the source and the place, in that order.
    LOAD copies the place to the target, and STORE the target to the place. BEGIN tests the target.
    REPEAT ends a *stretch*, after which no value is left in a register.
    """

    tables: Numbers
    targets: Numbers
    sources: Numbers
    places: Numbers


def allocate(
    operations: Operations, first_scratch: int, registers: int, stretch: int = 0
) -> Instructions:
    """Only an operation of three operands needs its target's old value.

    A `stretch` has about so many instructions, unless that is 0.
    """
    uses = _next_uses(*operations, first_scratch)
    stores = np.bincount(operations.seconds[operations.tables == STORE], minlength=first_scratch)
    count = len(operations.tables)
    bank = _Bank(
        register_of=np.full(first_scratch + count, _NOWHERE),
        slot_of=np.append(np.arange(first_scratch), np.full(count, _NOWHERE)),
        holders=np.full(registers, NO_VALUE),
        next_uses=np.full(registers, _NEVER_AGAIN),
        free_slots=first_scratch + np.arange(count + 3)[::-1],
        code=np.zeros(4 * _MOST_ROWS_PER_OPERATION * count, np.int64),
        lengths=np.array([count + 3, 0]),
    )
    code = _allocate(*operations, uses, stores, first_scratch, stretch, *bank)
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


class _Bank(NamedTuple):
    """Where the values are, and the code so far."""

    register_of: Numbers
    slot_of: Numbers
    """These two are by value."""
    holders: Numbers
    next_uses: Numbers
    """These two are by register. A use at 0 keeps a register for the operation at hand."""
    free_slots: Numbers
    code: Numbers
    """Four numbers for each instruction."""
    lengths: Numbers
    """How much of the last two is in use."""


_FREE_SLOTS, _CODE = range(2)
_MOST_ROWS_PER_OPERATION = 7
"""With the spills, loads and copies around it."""
_Three = tuple[int, int, int]


@loop
def _allocate(
    tables: Numbers,
    firsts: Numbers,
    seconds: Numbers,
    thirds: Numbers,
    uses: Numbers,
    stores: Numbers,
    first_scratch: int,
    stretch: int,
    *fields: Numbers,
) -> Numbers:
    bank, is_in_block, stretch_end = _Bank(*fields), False, 4 * stretch
    for number in range(len(tables)):
        table, result_use = tables[number], uses[4 * number + 3]
        if stretch and bank.lengths[_CODE] > stretch_end and not is_in_block:
            for register in range(len(bank.holders)):
                _save(bank, register)
                _forget(bank, register)
            _emit(bank, REPEAT, 0, 0, 0)
            stretch_end = bank.lengths[_CODE] + 4 * stretch
        is_in_block = table == BEGIN or (is_in_block and table != END)
        if table == END:  # The block may not have run, so no register is known.
            for register in range(len(bank.holders)):
                _forget(bank, register)
            _emit(bank, END, 0, 0, 0)
        if table == END or (table < STORE and result_use == _NEVER_AGAIN):
            continue
        operands = firsts[number], NO_VALUE if table == STORE else seconds[number], thirds[number]
        later = uses[4 * number], uses[4 * number + 1], uses[4 * number + 2]
        count = 1 + (operands[1] != NO_VALUE) + (operands[2] != NO_VALUE)
        overwritten, source, last = _arrange(bank, table, operands, later, count)
        held, place = _load(bank, operands[source]), _place_of(bank, operands[last])
        target = _overwritable(bank, operands[overwritten], later[overwritten]) if count == 3 else 0
        _release_registers(bank, operands, later, count)
        if table == STORE:
            _store(bank, operands[source], held, seconds[number], stores[seconds[number]] == 1)
        elif table == BEGIN:
            for register in range(len(bank.holders)):
                _save(bank, register)
            _emit(bank, BEGIN, held, 0, 0)
        else:
            target = target if count == 3 else _vacate(bank)
            masks = [FIRST_MASK] * 3
            masks[last], masks[source] = THIRD_MASK, SECOND_MASK
            _emit(bank, applied(table, masks[0], masks[1], masks[2]), target, held, place)
            _hold(bank, target, first_scratch + number, result_use)
        # Not before, or a value that gives way to the target could overwrite an operand.
        _release_slots(bank, operands, later, count, first_scratch)
    return np.asarray(bank.code[: bank.lengths[_CODE]], np.int64)


@within_loops
def _arrange(bank: _Bank, table: int, operands: _Three, later: _Three, count: int) -> _Three:
    """Keep the operands' registers. Return which is overwritten, the source and the place."""
    # One operand of three is overwritten: best one that is done with, else one in memory.
    overwritten, best = _NOWHERE, -1
    for index in range(count):
        register, use = bank.register_of[operands[index]], later[index]
        if register >= 0:
            bank.next_uses[register] = 0
        merit = use if register < 0 else _NEVER_AGAIN + 1 if use == _NEVER_AGAIN else 0
        if count == 3 and merit > best:
            overwritten, best = index, merit
    # x86 inverts only the operand that is in a register.
    is_avx2 = len(bank.holders) < 16
    if count == 2 and is_avx2 and table != applied(table, SECOND_MASK, FIRST_MASK, 0):
        return overwritten, 0, 1
    # Of the others one must be in a register: best the one that is needed again first.
    source, last = int(overwritten == 0), min(count - 1, 2 - (overwritten == 2))
    is_last_better = bank.register_of[operands[last]] >= 0 or later[last] < later[source]
    if bank.register_of[operands[source]] < 0 and is_last_better:
        return overwritten, last, source
    return overwritten, source, last


@within_loops
def _load(bank: _Bank, value: int) -> int:
    if bank.register_of[value] < 0:
        register = _vacate(bank)
        _emit(bank, LOAD, register, 0, _place_of(bank, value))
        _hold(bank, register, value, 0)
    return int(bank.register_of[value])


@within_loops
def _overwritable(bank: _Bank, value: int, next_use: int) -> int:
    """Return the value's own register if it is done with, or else one with a copy of it."""
    place = _place_of(bank, value)
    if place >= 0 and next_use == _NEVER_AGAIN:
        return place
    register = _vacate(bank)
    _emit(bank, LOAD, register, 0, place)
    return register


@within_loops
def _release_registers(bank: _Bank, operands: _Three, later: _Three, count: int) -> None:
    for index in range(count):
        register = bank.register_of[operands[index]]
        if register >= 0:
            bank.next_uses[register] = later[index]
            if later[index] == _NEVER_AGAIN:
                _forget(bank, register)


@within_loops
def _release_slots(
    bank: _Bank, operands: _Three, later: _Three, count: int, first_scratch: int
) -> None:
    for index in range(count):
        if later[index] == _NEVER_AGAIN and bank.slot_of[operands[index]] >= first_scratch:
            bank.free_slots[bank.lengths[_FREE_SLOTS]] = bank.slot_of[operands[index]]
            bank.lengths[_FREE_SLOTS] += 1
            bank.slot_of[operands[index]] = _NOWHERE


@within_loops
def _store(bank: _Bank, value: int, register: int, slot: int, is_only_store: bool) -> None:
    _emit(bank, STORE, register, 0, -1 - slot)
    if bank.slot_of[value] == _NOWHERE and is_only_store:
        bank.slot_of[value] = slot
    if bank.register_of[slot] >= 0:
        _forget(bank, bank.register_of[slot])


@within_loops
def _vacate(bank: _Bank) -> int:
    """Empty the register whose value is needed last, and keep it for the operation at hand."""
    register, next_uses = 0, bank.next_uses
    for other in range(len(next_uses)):
        if next_uses[other] > next_uses[register]:
            register = other
        if next_uses[other] == _NEVER_AGAIN:
            break
    _save(bank, register)
    _forget(bank, register)
    next_uses[register] = 0
    return register


@within_loops
def _save(bank: _Bank, register: int) -> None:
    """See that a register's value is in a slot too."""
    value = bank.holders[register]
    if value != NO_VALUE and bank.slot_of[value] == _NOWHERE:
        bank.lengths[_FREE_SLOTS] -= 1
        bank.slot_of[value] = bank.free_slots[bank.lengths[_FREE_SLOTS]]
        _emit(bank, STORE, register, 0, -1 - bank.slot_of[value])


@within_loops
def _hold(bank: _Bank, register: int, value: int, next_use: int) -> None:
    bank.register_of[value], bank.holders[register] = register, value
    bank.next_uses[register] = next_use


@within_loops
def _forget(bank: _Bank, register: int) -> None:
    if bank.holders[register] != NO_VALUE:
        bank.register_of[bank.holders[register]] = _NOWHERE
    bank.holders[register], bank.next_uses[register] = NO_VALUE, _NEVER_AGAIN


@within_loops
def _place_of(bank: _Bank, value: int) -> int:
    register = bank.register_of[value]
    return int(register if register >= 0 else -1 - bank.slot_of[value])


@within_loops
def _emit(bank: _Bank, table: int, target: int, source: int, place: int) -> None:
    code, at = bank.code, bank.lengths[_CODE]
    code[at], code[at + 1], code[at + 2], code[at + 3] = table, target, source, place
    bank.lengths[_CODE] = at + 4
