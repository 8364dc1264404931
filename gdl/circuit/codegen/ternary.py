"""Merge operations into functions of up to three values, for AVX-512's `vpternlog`.

Long tapes are limited by how fast their code can be fetched, so fewer instructions are faster.
"""

import numpy as np

from gdl.circuit.codegen.operations import (
    FIRST_MASK,
    NO_VALUE,
    SECOND_MASK,
    STORE,
    THIRD_MASK,
    XOR,
    Operations,
    applied,
)
from gdl.loops import Numbers, loop, within_loops


def merged(operations: Operations, first_scratch: int) -> Operations:
    """Return operations with the same results. Those that were taken in stay, and are not read."""
    operands = np.concatenate([operations.firsts, operations.seconds[operations.tables != STORE]])
    values = first_scratch + len(operations.tables)
    uses = np.bincount(operands[operands != NO_VALUE], minlength=values)
    found = _merge(*operations, uses, first_scratch)
    return Operations(*(np.asarray(column, np.int64) for column in found))


@loop
def _merge(
    tables: Numbers,
    firsts: Numbers,
    seconds: Numbers,
    thirds: Numbers,
    uses: Numbers,
    first_scratch: int,
) -> tuple[Numbers, Numbers, Numbers, Numbers]:
    stored_at, border = [-1] * (len(uses) + 1), 0  # The last is for NO_VALUE.
    for number in range(len(tables)):
        if tables[number] == STORE:
            stored_at[seconds[number]] = number
        elif tables[number] > STORE:
            border = number
        if tables[number] >= STORE:
            continue
        left, right = firsts[number], seconds[number]
        for opened in (3, 1, 2):  # A bit for each operand that is taken in.
            inputs, fits = (NO_VALUE, NO_VALUE, NO_VALUE), True
            left_mask = right_mask = 0
            for side in range(2 - (right == NO_VALUE)):
                value = right if side else left
                inner = value - first_scratch
                if not opened >> side & 1:
                    inputs, mask = _with_input(inputs, value)
                    fits = fits and mask != 0
                # The XOR of a full adder has two readers, and both can take it in.
                elif inner >= border and uses[value] <= 1 + (tables[inner] == XOR):
                    inputs, one = _with_input(inputs, firsts[inner])
                    inputs, two = _with_input(inputs, seconds[inner])
                    inputs, three = _with_input(inputs, thirds[inner])
                    mask = applied(tables[inner], one, two, three)
                    fits = fits and one != 0 and two != 0 and three != 0
                    for operand in (firsts[inner], seconds[inner], thirds[inner]):
                        fits = fits and stored_at[operand] < inner
                else:
                    mask, fits = 0, False
                left_mask, right_mask = (left_mask, mask) if side else (mask, 0)
            if fits:
                tables[number] = applied(tables[number], left_mask, right_mask, 0)
                firsts[number], seconds[number], thirds[number] = inputs
                break
    return tables, firsts, seconds, thirds


@within_loops
def _with_input(inputs: tuple[int, int, int], value: int) -> tuple[tuple[int, int, int], int]:
    """Return the inputs with this value among them, and its mask; or 0 if there is no room."""
    first, second, third = inputs
    if value == NO_VALUE:
        return inputs, FIRST_MASK
    if first in (value, NO_VALUE):
        return (value, second, third), FIRST_MASK
    if second in (value, NO_VALUE):
        return (first, value, third), SECOND_MASK
    if third in (value, NO_VALUE):
        return (first, second, value), THIRD_MASK
    return inputs, 0
