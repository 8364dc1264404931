"""Turn a tape into operations on values.

Whatever slot s holds at the time is the value s, and the result of operation n is the value
`first_scratch` + n. An operation is named by its *table*: its results for the eight ways that three
bits can be.
"""

from typing import NamedTuple

import numpy as np

from gdl.circuit.codegen.tape import (
    INVERT_FIRST,
    INVERT_PAIR,
    INVERT_SECOND,
    INVERT_THIRD,
    SKIP,
    XOR_THIRD,
    Tape,
    slots_needed,
)
from gdl.loops import Numbers, loop, within_loops

FIRST_MASK, SECOND_MASK, THIRD_MASK = 0xF0, 0xCC, 0xAA
"""The tables of the three operands themselves."""

AND, OR, XOR = FIRST_MASK & SECOND_MASK, FIRST_MASK | SECOND_MASK, FIRST_MASK ^ SECOND_MASK
NOT = FIRST_MASK ^ 0xFF
AND_NOT = NOT & SECOND_MASK
STORE, BEGIN, END = range(256, 259)
"""In place of a table. STORE puts the first operand in the slot that the second gives. The others
enclose a block, whose guard is the first operand of BEGIN."""

NO_VALUE = -1


class Operations(NamedTuple):
    tables: Numbers
    firsts: Numbers
    seconds: Numbers
    thirds: Numbers


@within_loops
def applied(table: int, first: int, second: int, third: int) -> int:
    """Return the table of an operation whose operands have these tables."""
    result = 0
    for row in range(8):
        if table >> row & 1:
            agreeing = (first if row & 4 else ~first) & (second if row & 2 else ~second)
            result |= agreeing & (third if row & 1 else ~third)
    return result & 0xFF


def lower(tape: Tape, first_scratch: int) -> Operations:
    """Return operations of at most two operands, with the tape's effect before `first_scratch`."""
    slots = max(slots_needed(tape), first_scratch)
    tables, firsts, seconds = _lower(*tape.T, first_scratch, slots).reshape(-1, 3).T
    return Operations(tables, firsts, seconds, np.full(len(tables), NO_VALUE))


_MOST_ROWS_PER_INSTRUCTION = 5
"""Two gates, a NOT, a store and the end of a block."""


@loop
def _lower(
    codes: Numbers,
    firsts: Numbers,
    seconds: Numbers,
    thirds: Numbers,
    targets: Numbers,
    first_scratch: int,
    slots: int,
) -> Numbers:
    """A value may be held inverted, so by De Morgan's laws only an output ever needs a NOT."""
    held = list(range(0, 2 * slots, 2))  # Twice the value in each slot, plus 1 if inverted.
    rows, count, end_of_block = [0] * (3 * _MOST_ROWS_PER_INSTRUCTION * len(codes)), 0, -1

    def add(at: int, table: int, first: int, second: int) -> int:
        rows[3 * at], rows[3 * at + 1], rows[3 * at + 2] = table, first, second
        return at + 1

    for place in range(len(codes)):
        code = codes[place]
        result = held[firsts[place]] ^ (code & INVERT_FIRST != 0)
        for is_third in range(2):
            if is_third:
                result ^= code & INVERT_PAIR != 0
                other = held[thirds[place]] ^ (code & INVERT_THIRD != 0)
            else:
                other = held[seconds[place]] ^ (code & INVERT_SECOND != 0)
            left, right = (other, result) if other & 1 else (result, other)
            if is_third and code & XOR_THIRD:
                table, is_inverted = XOR, (left ^ right) & 1
            elif left != right:
                table, is_inverted = OR if right & 1 else AND_NOT if left & 1 else AND, right & 1
            else:
                continue
            result = 2 * (first_scratch + count) + is_inverted
            count = add(count, table, left >> 1, right >> 1)
        if targets[place] >= first_scratch and not code & SKIP:
            held[targets[place]] = result
        else:
            value = result >> 1
            if result & 1:
                value, count = first_scratch + count, add(count, NOT, value, NO_VALUE)
            if code & SKIP:
                count, end_of_block = add(count, BEGIN, value, NO_VALUE), place + targets[place]
            else:
                count = add(count, STORE, value, targets[place])
        if place == end_of_block:
            count = add(count, END, NO_VALUE, NO_VALUE)
    return np.asarray(rows, np.int64)[: 3 * count]
