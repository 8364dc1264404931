"""Playouts that avoid a loss in one.

Foreseeing every reply to every move would take too many gates. Instead, a lane whose mover can win
takes back the move that allowed it, and its maker tries another, for as long as there is one.
"""

from typing import NamedTuple

from gdl.by_reference import by_reference
from gdl.circuit.codegen.machine import CAN_WIN, FIRST_LEGAL, WANTS_MOVE, Machine
from gdl.circuit.runtime.vector import VECTOR_WORDS, Vector, aligned_zeros, count_lanes, splat
from gdl.circuit.runtime.wires import Words, read, write
from gdl.jit import inlined, subkernel
from gdl.policy import NO_ROLE

# The slots of `Takebacks.marks`.
_MAY_TAKE_BACK, _RETRYING, _OUT_OF_MOVES, _FIRST_MOVER = range(4)
"""The last is followed by a slot for each further role: the lanes in which it moved last."""


@by_reference
class Takebacks(NamedTuple):
    """What each lane remembers in order to take back its last move and try another."""

    marks: Words
    before: Words
    """A slot for each fluent: the state before each lane's last move."""
    tried: Words
    """A slot for each move: the lanes that have made it from that state."""


def new_takebacks(machine: Machine, *, needed: bool) -> Takebacks:
    slots = _FIRST_MOVER + machine.role_count, machine.fluent_count, len(machine.move_roles)
    return Takebacks(*(aligned_zeros(needed * count * VECTOR_WORDS) for count in slots))


@inlined
def retrying(takebacks: Takebacks) -> Vector:
    """Return the lanes whose next move takes the place of one that was taken back."""
    return read(takebacks.marks, _RETRYING)


@subkernel
def take_back_losing_moves(machine: Machine, wires: Words, takebacks: Takebacks, turn: int) -> None:
    """Undo the last move in each lane where it let the role that is now to move win at once.

    This runs between the TAKE_WINS and CHOOSE tapes. Such a lane makes no move in this step.
    """
    marks, flags, role = takebacks.marks, machine.first_input, machine.turns.choosers[turn]
    wanting = read(wires, flags + WANTS_MOVE)
    if role == NO_ROLE:
        write(marks, _MAY_TAKE_BACK, read(marks, _MAY_TAKE_BACK) & ~wanting)
        return
    after_opponent = read(marks, _MAY_TAKE_BACK) & ~read(marks, _FIRST_MOVER + role)
    taking_back = wanting & after_opponent & read(wires, flags + CAN_WIN)
    choosing = wanting & ~taking_back
    write(wires, flags + WANTS_MOVE, choosing)
    for fluent in range(machine.fluent_count):
        now, before = read(wires, fluent), read(takebacks.before, fluent)
        write(wires, fluent, now ^ (now ^ before) & taking_back)
        write(takebacks.before, fluent, before ^ (now ^ before) & choosing)

    again, has_untried = choosing & retrying(takebacks), splat(0)
    first_legal = machine.first_output + FIRST_LEGAL
    for move in range(machine.first_moves[role], machine.first_moves[role + 1]):
        if machine.turns.has_wire[turn, move]:
            tried = read(takebacks.tried, move) & (again | ~choosing)
            write(takebacks.tried, move, tried)
            has_untried = has_untried | read(wires, first_legal + move) & ~tried
    if count_lanes(again):
        for move in range(machine.first_moves[role], machine.first_moves[role + 1]):
            barred = read(takebacks.tried, move) & has_untried
            write(wires, first_legal + move, read(wires, first_legal + move) & ~barred)
    write(marks, _OUT_OF_MOVES, ~has_untried)
    write(marks, _RETRYING, read(marks, _RETRYING) | taking_back)
    write(marks, _MAY_TAKE_BACK, read(marks, _MAY_TAKE_BACK) & ~wanting)


@subkernel
def remember_moves(
    machine: Machine,
    wires: Words,
    takebacks: Takebacks,
    turn: int,
    chance_role: int,
    moved_and_live: Words,
) -> None:
    """Record the moves of the step that has just run, so that they can be taken back.

    `moved_and_live` has two slots: the lanes that moved, and those that are still playing.
    """
    marks, role = takebacks.marks, machine.turns.choosers[turn]
    moved, live = read(moved_and_live, 0), read(moved_and_live, 1)
    write(marks, _RETRYING, read(marks, _RETRYING) & live & ~moved)
    write(marks, _MAY_TAKE_BACK, read(marks, _MAY_TAKE_BACK) & live)
    if role == NO_ROLE or role == chance_role:  # noqa: SIM109 - numba cannot search mixed integers
        return
    write(marks, _MAY_TAKE_BACK, read(marks, _MAY_TAKE_BACK) | moved & ~read(marks, _OUT_OF_MOVES))
    for other in range(machine.role_count):
        last = read(marks, _FIRST_MOVER + other)
        write(marks, _FIRST_MOVER + other, last | moved if other == role else last & ~moved)
    for move in range(machine.first_moves[role], machine.first_moves[role + 1]):
        if machine.turns.has_wire[turn, move]:
            chosen = read(wires, machine.first_output + FIRST_LEGAL + move) & moved
            write(takebacks.tried, move, read(takebacks.tried, move) | chosen)
