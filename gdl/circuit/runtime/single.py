"""Step one state for a caller in Python, who wants short lists rather than rows of bits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.codegen.machine import (
    FIRST_LEGAL,
    FIRST_TURN,
    GOALS,
    IS_TERMINAL,
    LOOK,
    WORD_BITS,
    Machine,
)
from gdl.circuit.runtime.expansion import clear, make_moves
from gdl.circuit.runtime.positions import lowest_bit
from gdl.circuit.runtime.vector import VECTOR_WORDS
from gdl.circuit.runtime.wires import Words, gather, run, scatter
from gdl.jit import inlined, quick_kernel

APPLY_IF_LEGAL, APPLY, LOOK_ONLY, LOOK_FOR_GOALS = range(4)
"""What to do. Only the last works out the goals of a game that is not over."""
ILLEGAL = -1

_ONE = np.uint64(1)


class Desk(NamedTuple):
    """Where the caller and the kernel leave things for each other. All are views of `whole`."""

    whole: NDArray[np.uint8]
    position: Words
    """As `positions` packs one, but with goals if they were asked for."""
    order: NDArray[np.int32]
    """[1 + roles] What to do, and the joint move."""
    listing: NDArray[np.int32]
    """The fluents that the move has switched; each role's count of legal moves; those moves."""


def new_desk(machine: Machine) -> Desk:
    outputs = FIRST_LEGAL + len(machine.move_roles) + len(machine.goal_roles)
    position = 8 * (machine.first_input // WORD_BITS - (-outputs // WORD_BITS))
    order = position + 4 * (1 + machine.role_count)
    whole = np.zeros(order + 4 * (machine.first_input + machine.role_count + outputs), np.uint8)
    parts = whole[position:order].view(np.int32), whole[order:].view(np.int32)
    return Desk(whole, whole[:position].view(np.uint64), *parts)


@quick_kernel
def step(
    machine: Machine, wires: Words, desk: Desk, joint_move: NDArray[np.int32]
) -> tuple[int, int]:
    """Carry out the order. Return where the listing's changes end, or ILLEGAL; and where it ends.

    `joint_move` [1, roles] is a view of the order's.
    """
    position, listing, what, listed = desk.position, desk.listing, desk.order[0], 0
    blocks, moves = machine.first_input // WORD_BITS, len(machine.move_roles)
    for role in range(machine.role_count * (what == APPLY_IF_LEGAL)):
        bit = machine.first_input + FIRST_LEGAL + joint_move[0, role]
        if not position[bit // WORD_BITS] >> np.uint64(bit % WORD_BITS) & _ONE:
            return ILLEGAL, 0
    for block in range(blocks):
        scatter(wires, block * WORD_BITS, position[block])
    if what <= APPLY:
        make_moves(machine, wires, joint_move)
        for block in range(blocks):
            before, position[block] = position[block], gather(wires, block * WORD_BITS)
            bits = before ^ position[block]
            while bits:
                listing[listed] = lowest_bit(block, bits)
                listed, bits = listed + 1, bits & (bits - _ONE)
    _look(machine, wires, position[blocks:], what == LOOK_FOR_GOALS)
    counts, end = listing[listed : listed + machine.role_count], listed + machine.role_count
    counts[:] = 0
    for block in range(len(position) - blocks):
        bits = position[blocks + block]
        while bits:
            move = lowest_bit(block, bits) - FIRST_LEGAL
            if move >= 0 and move < moves:
                listing[end], end = move, end + 1
                counts[machine.move_roles[move]] += 1
            bits &= bits - _ONE
    return listed, end


@inlined
def _look(machine: Machine, wires: Words, outputs: Words, wants_goals: bool) -> None:
    first, filled = machine.first_output, FIRST_LEGAL + len(machine.move_roles)
    run(machine, FIRST_TURN + LOOK, wires, 1)
    if wants_goals or wires[(first + IS_TERMINAL) * VECTOR_WORDS] & _ONE:
        run(machine, GOALS, wires, 1)
        filled += len(machine.goal_roles)
    clear(wires, first + filled, first + len(outputs) * WORD_BITS)
    for block in range(len(outputs)):
        outputs[block] = gather(wires, first + block * WORD_BITS)
