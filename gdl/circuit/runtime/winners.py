"""Find the lanes in which the role to move can win at once.

The TAKE_WINS tapes only suggest such a move. It is then made, and believed only if the rules end
the game with 100 for its maker and 0 for all others, so a proof may rest on it.
"""

from gdl.circuit.codegen.machine import (
    CAN_WIN,
    FIRST_LEGAL,
    FIRST_TURN,
    GENERAL,
    GOALS,
    IS_MOVING,
    IS_TERMINAL,
    LOOK,
    MOVE,
    SCORE,
    TAKE_WINS,
    TAPES_PER_TURN,
    Machine,
)
from gdl.circuit.runtime.lanes import goal_slot
from gdl.circuit.runtime.vector import Vector, count_lanes, splat
from gdl.circuit.runtime.wires import Words, lanes_in_stage, read, run, write
from gdl.jit import inlined, subkernel
from gdl.simulator import BEST_GOAL


@subkernel
def mark_winners(machine: Machine, wires: Words, words: int, winners: Words) -> None:
    """Fill `winners`, a slot for each role, with the lanes that it wins. Overwrites the states."""
    winners[:] = 0
    moved = splat(0)
    for turn in range(GENERAL + 1, len(machine.turns.costs)):
        fitting = lanes_in_stage(machine.turns, wires, turn) & ~moved
        if machine.turns.win_check_costs[turn] and count_lanes(fitting):
            role, taken = (
                machine.turns.choosers[turn],
                _take_wins(machine, wires, words, turn, fitting),
            )
            write(winners, role, read(winners, role) | taken)
            moved = moved | taken
    if not count_lanes(moved):
        return
    run(machine, FIRST_TURN + LOOK, wires, words)
    ended = read(wires, machine.first_output + IS_TERMINAL)
    run(machine, GOALS, wires, words)
    run(machine, SCORE, wires, words)
    for role in range(machine.role_count):
        write(winners, role, read(winners, role) & ended & _outright_wins(machine, wires, role))


@inlined
def _take_wins(machine: Machine, wires: Words, words: int, turn: int, fitting: Vector) -> Vector:
    """Make the first move that seems to win, in each lane that has one. Return those lanes."""
    tapes, role = FIRST_TURN + turn * TAPES_PER_TURN, machine.turns.choosers[turn]
    run(machine, tapes + LOOK, wires, words)
    is_open = ~read(wires, machine.first_output + IS_TERMINAL)
    run(machine, tapes + TAKE_WINS, wires, words)
    waiting, taken = fitting & is_open & read(wires, machine.first_input + CAN_WIN), splat(0)
    for move in range(machine.first_moves[role], machine.first_moves[role + 1]):
        if machine.turns.has_wire[turn, move]:
            made = read(wires, machine.first_output + FIRST_LEGAL + move) & waiting & ~taken
            write(wires, machine.first_output + FIRST_LEGAL + move, made)
            taken = taken | made
    write(wires, machine.first_input + IS_MOVING, taken)
    if count_lanes(taken):
        run(machine, tapes + MOVE, wires, words)
    return taken


@inlined
def _outright_wins(machine: Machine, wires: Words, role: int) -> Vector:
    has_all = others_score = splat(0)
    for goal in range(len(machine.goal_roles)):
        holds, value = read(wires, goal_slot(machine, goal)), machine.goal_values[goal]
        if machine.goal_roles[goal] == role and value == BEST_GOAL:
            has_all = holds
        elif machine.goal_roles[goal] != role and value:
            others_score = others_score | holds
    return has_all & ~others_score
