"""The work of a CHOOSE tape, for a turn with so many moves that loops are faster than long code.

A role's moves lie in *rows* of 64. In all lanes at once, the kernel counts the legal moves, draws
an index below that count, and finds its row and then its column. A *number* is some slots of
scratch, lowest digit first.
"""

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.codegen.machine import HAS_MOVES, IS_MOVING, ROW_MOVES, WANTS_MOVE, Machine
from gdl.circuit.runtime.vector import (
    ALL_LANES,
    VECTOR_WORDS,
    Vector,
    aligned_zeros,
    count_lanes,
    splat,
)
from gdl.circuit.runtime.wires import Words, randomise, read, write
from gdl.jit import inlined, subkernel

_ROW_DIGITS, _MOST_DIGITS = 7, 32

# Slots of the scratch.
_TOTAL, _INDEX, _DRAW = (_MOST_DIGITS * number for number in range(3))
_COLUMNS = 3 * _MOST_DIGITS
_FIRST_ROW = _COLUMNS + ROW_MOVES
_ROW_SLOTS = _ROW_DIGITS + 1
"""A row's count, and then the lanes whose move is in it."""


def new_scratch(machine: Machine) -> Words:
    rows = np.diff(machine.turns.row_starts[:, [0, -1]]).max()
    return aligned_zeros((_FIRST_ROW + _ROW_SLOTS * int(rows)) * VECTOR_WORDS)


@subkernel
def choose(machine: Machine, turn: int, wires: Words, scratch: Words, generator: Words) -> None:
    """Leave on one of each role's legal moves, with the same odds for each."""
    starts, flags = machine.turns.row_starts[turn], machine.first_input
    rows, has_moves = machine.turns.rows[starts[0] : starts[-1]], splat(ALL_LANES)
    for role in range(machine.role_count):
        any_legal = splat(0)
        for row in range(starts[role] - starts[0], starts[role + 1] - starts[0]):
            any_legal = any_legal | _count_row(wires, rows[row], scratch, _count_of(row))
        if starts[role] < starts[role + 1]:
            has_moves = has_moves & any_legal
    moving = has_moves & read(wires, flags + WANTS_MOVE)
    write(wires, flags + HAS_MOVES, has_moves)
    write(wires, flags + IS_MOVING, moving)
    for role in range(machine.role_count):
        first, end = starts[role] - starts[0], starts[role + 1] - starts[0]
        if first < end:
            digits = _add_up(scratch, first, end)
            _draw_index(scratch, digits, moving, generator)
            _find_rows(scratch, first, end, digits, moving)
            _keep_chosen(wires, rows, scratch, first, end)


@inlined
def _count_of(row: int) -> int:
    return _FIRST_ROW + _ROW_SLOTS * row


@inlined
def _full_add(first: Vector, second: Vector, third: Vector) -> tuple[Vector, Vector]:
    """Return the digit and the carry."""
    return first ^ second ^ third, first & second | (first ^ second) & third


@inlined
def _count_row(wires: Words, moves: NDArray[np.int32], scratch: Words, count: int) -> Vector:
    """Write a number at `count`, and return the lanes in which it is not 0."""
    ones = twos = fours = eights = sixteens = halves = wholes = splat(0)
    for at in range(0, ROW_MOVES, 4):
        ones, two = _full_add(ones, read(wires, moves[at]), read(wires, moves[at + 1]))
        ones, other = _full_add(ones, read(wires, moves[at + 2]), read(wires, moves[at + 3]))
        twos, carry = _full_add(twos, two, other)
        fours, carry = fours ^ carry, fours & carry
        eights, carry = eights ^ carry, eights & carry
        sixteens, carry = sixteens ^ carry, sixteens & carry
        halves, wholes = halves ^ carry, wholes | halves & carry
    any_legal = splat(0)
    for place, digit in enumerate((ones, twos, fours, eights, sixteens, halves, wholes)):
        write(scratch, count + place, digit)
        any_legal = any_legal | digit
    return any_legal


@inlined
def _digit_of_row(scratch: Words, row: int, digit: int) -> Vector:
    return read(scratch, _count_of(row) + digit) if digit < _ROW_DIGITS else splat(0)


@inlined
def _add_up(scratch: Words, first: int, end: int) -> int:
    """Write the total of some rows' counts, and return how many digits it may have."""
    digits = _ROW_DIGITS
    while (end - first) * ROW_MOVES >> digits:
        digits += 1
    for digit in range(digits):
        write(scratch, _TOTAL + digit, splat(0))
    for row in range(first, end):
        carry = splat(0)
        for digit in range(digits):
            old = read(scratch, _TOTAL + digit)
            new, carry = _full_add(old, _digit_of_row(scratch, row, digit), carry)
            write(scratch, _TOTAL + digit, new)
    return digits


@inlined
def _draw_index(scratch: Words, digits: int, waiting: Vector, generator: Words) -> None:
    """Draw as many digits as each lane's total has, again and again until they are below it."""
    while count_lanes(waiting):
        randomise(generator, scratch, _DRAW * VECTOR_WORDS, (_DRAW + digits) * VECTOR_WORDS)
        is_needed = is_below = is_above = splat(0)
        for digit in range(digits - 1, -1, -1):
            total, old = read(scratch, _TOTAL + digit), read(scratch, _INDEX + digit)
            is_needed = is_needed | total
            drawn = read(scratch, _DRAW + digit) & is_needed
            is_above = is_above | drawn & ~total & ~is_below
            is_below = is_below | total & ~drawn & ~is_above
            write(scratch, _INDEX + digit, drawn & waiting | old & ~waiting)
        waiting = waiting & ~is_below


@inlined
def _find_rows(scratch: Words, first: int, end: int, digits: int, seeking: Vector) -> None:
    """Mark each lane's row, and leave its index within that row."""
    for row in range(first, end):
        is_here = splat(0)
        for digit in range(digits):
            index = read(scratch, _INDEX + digit)
            _, is_here = _full_add(~index, _digit_of_row(scratch, row, digit), is_here)
        write(scratch, _count_of(row) + _ROW_DIGITS, seeking & is_here)
        seeking, borrow = seeking & ~is_here, splat(0)
        for digit in range(digits):
            taken = _digit_of_row(scratch, row, digit) & seeking
            inverse, borrow = _full_add(~read(scratch, _INDEX + digit), taken, borrow)
            write(scratch, _INDEX + digit, ~inverse)


@inlined
def _keep_chosen(
    wires: Words, rows: NDArray[np.int32], scratch: Words, first: int, end: int
) -> None:
    for column in range(ROW_MOVES):
        write(scratch, _COLUMNS + column, splat(0))
    for row in range(first, end):
        is_here = read(scratch, _count_of(row) + _ROW_DIGITS)
        for column in range(ROW_MOVES):
            legal = read(wires, rows[row, column]) & is_here
            write(scratch, _COLUMNS + column, read(scratch, _COLUMNS + column) | legal)
    # Each legal move takes 1 from the index. The one that takes it below 0 is chosen.
    for column in range(ROW_MOVES):
        borrow = read(scratch, _COLUMNS + column)
        for digit in range(_ROW_DIGITS):
            old = read(scratch, _INDEX + digit)
            write(scratch, _INDEX + digit, old ^ borrow)
            borrow = borrow & ~old
        write(scratch, _COLUMNS + column, borrow)
    for row in range(first, end):
        is_here = read(scratch, _count_of(row) + _ROW_DIGITS)
        for column in range(ROW_MOVES):
            write(wires, rows[row, column], read(scratch, _COLUMNS + column) & is_here)
