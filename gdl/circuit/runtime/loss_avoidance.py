"""Playouts that avoid a loss in one.

Foreseeing every reply to every move would take too many gates. Instead, a lane whose mover can win
takes back the move that allowed it, and its maker tries another, for as long as there is one.
"""

from typing import NamedTuple

from gdl.circuit.codegen.machine import CAN_WIN, FIRST_LEGAL, WANTS_MOVE, Machine
from gdl.circuit.runtime.vector import VECTOR_WORDS, Vector, aligned_zeros, count_lanes, splat
from gdl.circuit.runtime.wires import Words, read, write
from gdl.jit import inlined, subkernel
from gdl.policy import NO_ROLE

# The slots of `Retreats.marks`.
_MAY_RETREAT, _RETRYING, _OUT_OF_MOVES, _FIRST_MOVER = range(4)
"""The last is followed by a slot for each further role: the lanes in which it moved last."""


class Retreats(NamedTuple):
    marks: Words
    before: Words
    """A slot for each fluent: the state before each lane's last move."""
    tried: Words
    """A slot for each move: the lanes that have made it from that state."""


def new_retreats(machine: Machine, *, needed: bool) -> Retreats:
    slots = _FIRST_MOVER + machine.role_count, machine.fluent_count, len(machine.move_roles)
    return Retreats(*(aligned_zeros(needed * count * VECTOR_WORDS) for count in slots))


@inlined
def retrying(retreats: Retreats) -> Vector:
    """Return the lanes whose next move takes the place of one that was taken back."""
    return read(retreats.marks, _RETRYING)


@subkernel
def take_back_losing_moves(machine: Machine, wires: Words, retreats: Retreats, turn: int) -> None:
    """Come between TAKE_WINS and CHOOSE. A lane that retreats makes no move in this step."""
    marks, flags, role = retreats.marks, machine.first_input, machine.turns.choosers[turn]
    wanting = read(wires, flags + WANTS_MOVE)
    if role == NO_ROLE:
        write(marks, _MAY_RETREAT, read(marks, _MAY_RETREAT) & ~wanting)
        return
    was_let_in = read(marks, _MAY_RETREAT) & ~read(marks, _FIRST_MOVER + role)
    retreating = wanting & was_let_in & read(wires, flags + CAN_WIN)
    choosing = wanting & ~retreating
    write(wires, flags + WANTS_MOVE, choosing)
    for fluent in range(machine.fluent_count):
        now, before = read(wires, fluent), read(retreats.before, fluent)
        write(wires, fluent, now ^ (now ^ before) & retreating)
        write(retreats.before, fluent, before ^ (now ^ before) & choosing)

    again, has_untried = choosing & retrying(retreats), splat(0)
    first_legal = machine.first_output + FIRST_LEGAL
    for move in range(machine.first_moves[role], machine.first_moves[role + 1]):
        if machine.turns.has_wire[turn, move]:
            tried = read(retreats.tried, move) & (again | ~choosing)
            write(retreats.tried, move, tried)
            has_untried = has_untried | read(wires, first_legal + move) & ~tried
    if count_lanes(again):
        for move in range(machine.first_moves[role], machine.first_moves[role + 1]):
            barred = read(retreats.tried, move) & has_untried
            write(wires, first_legal + move, read(wires, first_legal + move) & ~barred)
    write(marks, _OUT_OF_MOVES, ~has_untried)
    write(marks, _RETRYING, read(marks, _RETRYING) | retreating)
    write(marks, _MAY_RETREAT, read(marks, _MAY_RETREAT) & ~wanting)


@subkernel
def remember_moves(
    machine: Machine,
    wires: Words,
    retreats: Retreats,
    turn: int,
    chance_role: int,
    moved_and_live: Words,
) -> None:
    """Come after a step. `moved_and_live` has a slot for the lanes that moved, then the live."""
    marks, role = retreats.marks, machine.turns.choosers[turn]
    moved, live = read(moved_and_live, 0), read(moved_and_live, 1)
    write(marks, _RETRYING, read(marks, _RETRYING) & live & ~moved)
    write(marks, _MAY_RETREAT, read(marks, _MAY_RETREAT) & live)
    if role == NO_ROLE or role == chance_role:  # noqa: SIM109 - numba cannot search mixed integers
        return
    write(marks, _MAY_RETREAT, read(marks, _MAY_RETREAT) | moved & ~read(marks, _OUT_OF_MOVES))
    for other in range(machine.role_count):
        last = read(marks, _FIRST_MOVER + other)
        write(marks, _FIRST_MOVER + other, last | moved if other == role else last & ~moved)
    for move in range(machine.first_moves[role], machine.first_moves[role + 1]):
        if machine.turns.has_wire[turn, move]:
            chosen = read(wires, machine.first_output + FIRST_LEGAL + move) & moved
            write(retreats.tried, move, read(retreats.tried, move) | chosen)
