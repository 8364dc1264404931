"""A depth-first search in every lane: can the first of two roles force a goal of so much?

Such a *dive* has no table, and tries moves in one fixed order. But its stack is made of wires too,
so a step of all 512 costs no more than a few dozen positions that are handled one by one. A dive
gives up if it gets too deep, if two roles choose or one cannot, or if goals do not add up to 100.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.codegen.machine import (
    FIRST_LEGAL,
    FIRST_TURN,
    GOALS,
    IS_MOVING,
    IS_TERMINAL,
    LOOK,
    MOVE,
    SCORE,
    WORD_BITS,
    Machine,
)
from gdl.circuit.runtime.lanes import goal_slot
from gdl.circuit.runtime.positions import Positions, Stepper, lowest_bit, position_words
from gdl.circuit.runtime.vector import VECTOR_WORDS, Vector, aligned_zeros, count_lanes, splat
from gdl.circuit.runtime.winners import mark_winners
from gdl.circuit.runtime.wires import Words, read, run, write
from gdl.jit import inlined, subkernel
from gdl.simulator import BEST_GOAL

# The slots of `Dives.marks`. A dive that has ended is in one of the first three.
REACHED, DENIED, GAVE_UP, DIVING, _PUSHING = range(5)

# The rows of `Dives.levels`.
_TOP, _SECOND_CHOOSES, _IS_SPENT, _TOOK = range(4)
"""The last is followed by one for the second role: where it took a move, and had others left."""

_ONE = np.uint64(1)


@by_reference
class Dives(NamedTuple):
    depth: int
    stack: Words
    """For each bit of a position, a slot for each level. Of the moves it has the untried ones."""
    arrivals: Words
    """For each bit of a position: those that the lanes which are `_PUSHING` have just reached."""
    taken: Words
    """For each move: the lanes that made it in the last step."""
    levels: Words
    """[5, a slot for each level]"""
    marks: Words
    winners: Words
    order: NDArray[np.int32]
    """[moves] Each role's, in the order in which to try them."""
    complements: NDArray[np.int32]
    """[first role's goal wires] The second role's wire for the rest of 100; or -1."""


def new_dives(stepper: Stepper, depth: int) -> Dives:
    machine, bits = stepper.machine, position_words(stepper) * WORD_BITS
    goals = list(zip(machine.goal_roles.tolist(), machine.goal_values.tolist(), strict=True))
    wires = {value: wire for wire, (role, value) in enumerate(goals) if role == 1}
    complements = [wires.get(BEST_GOAL - value, -1) for role, value in goals if role == 0]
    return Dives(
        depth,
        stack=aligned_zeros(bits * depth * VECTOR_WORDS),
        arrivals=aligned_zeros(bits * VECTOR_WORDS),
        taken=aligned_zeros(len(machine.move_roles) * VECTOR_WORDS),
        levels=aligned_zeros((_TOOK + 2, depth * VECTOR_WORDS)),
        marks=aligned_zeros((_PUSHING + 1) * VECTOR_WORDS),
        winners=aligned_zeros(machine.role_count * VECTOR_WORDS),
        order=np.arange(len(machine.move_roles), dtype=np.int32),
        complements=np.array(complements, np.int32),
    )


@inlined
def is_marked(dives: Dives, mark: int, lane: int) -> bool:
    word = dives.marks[mark * VECTOR_WORDS + lane // WORD_BITS]
    return bool(word >> np.uint64(lane % WORD_BITS) & _ONE)


@inlined
def stop(dives: Dives, lane: int) -> None:
    """Free a lane, whether or not its dive has ended. `clear_free_lanes` must follow."""
    for mark in range(_PUSHING + 1):
        dives.marks[mark * VECTOR_WORDS + lane // WORD_BITS] &= ~(
            _ONE << np.uint64(lane % WORD_BITS)
        )


@inlined
def clear_free_lanes(dives: Dives) -> None:
    diving = read(dives.marks, DIVING)
    for slot in range(len(dives.arrivals) // VECTOR_WORDS):
        write(dives.arrivals, slot, read(dives.arrivals, slot) & diving)
    for level in range(dives.depth):
        write(dives.levels[_TOP], level, read(dives.levels[_TOP], level) & diving)


@inlined
def begin(dives: Dives, lane: int, positions: Positions, row: int) -> None:
    """Dive from an open position, in a lane that has been cleared."""
    word, bit = lane // WORD_BITS, _ONE << np.uint64(lane % WORD_BITS)
    for block in range(positions.shape[1]):
        bits = positions[row, block]
        while bits:
            dives.arrivals[lowest_bit(block, bits) * VECTOR_WORDS + word] |= bit
            bits &= bits - _ONE
    dives.levels[_TOP, word] |= bit
    dives.marks[DIVING * VECTOR_WORDS + word] |= bit
    dives.marks[_PUSHING * VECTOR_WORDS + word] |= bit


@subkernel
def take_steps(stepper: Stepper, dives: Dives, wanted: int, steps: int) -> None:
    """Look at one more position in each lane, so many times."""
    machine, wires, marks = stepper.machine, stepper.wires, dives.marks
    for _ in range(steps):
        diving = read(marks, DIVING)
        if not count_lanes(diving):
            return
        for fluent in range(machine.fluent_count):
            write(wires, fluent, _push_and_peek(dives, fluent, splat(0), _TOOK))
        sound = diving & _choose_moves(machine, wires, dives)
        write(wires, machine.first_input + IS_MOVING, diving)
        run(machine, FIRST_TURN + MOVE, wires, VECTOR_WORDS)
        run(machine, FIRST_TURN + LOOK, wires, VECTOR_WORDS)
        for fluent in range(machine.fluent_count):
            write(dives.arrivals, fluent, read(wires, fluent))
        for output in range(FIRST_LEGAL, FIRST_LEGAL + len(machine.move_roles)):
            legal = read(wires, machine.first_output + output)
            write(dives.arrivals, machine.first_input + output, legal)
        is_open = sound & ~read(wires, machine.first_output + IS_TERMINAL)
        reached, denied = _judge_ends(machine, wires, dives, wanted, sound & ~is_open)
        mark_winners(machine, wires, VECTOR_WORDS, dives.winners)
        reached = reached | is_open & read(dives.winners, 0)
        denied = denied | is_open & read(dives.winners, 1)
        has_room = ~read(dives.levels[_TOP], dives.depth - 1)
        pushing = is_open & ~(reached | denied) & has_room
        failing = diving & ~(reached | denied | pushing)
        answered = _move_tops(dives, pushing, reached, denied)
        write(marks, REACHED, read(marks, REACHED) | answered & reached)
        write(marks, DENIED, read(marks, DENIED) | answered & denied)
        write(marks, GAVE_UP, read(marks, GAVE_UP) | failing)
        write(marks, DIVING, diving & ~(answered | failing))
        write(marks, _PUSHING, pushing)


@inlined
def _push_and_peek(dives: Dives, bit: int, taken: Vector, took_row: int) -> Vector:
    """Bring the stack up to date in one bit of a position. Return that bit at each lane's top."""
    arrival, pushing, at_top = read(dives.arrivals, bit), read(dives.marks, _PUSHING), splat(0)
    tops, took = dives.levels[_TOP], dives.levels[took_row]
    for level in range(dives.depth):
        slot, top = bit * dives.depth + level, read(tops, level)
        kept = read(dives.stack, slot) & ~(taken & read(took, level))
        kept = kept ^ (kept ^ arrival) & top & pushing
        write(dives.stack, slot, kept)
        at_top = at_top | kept & top
    return at_top


@inlined
def _choose_moves(machine: Machine, wires: Words, dives: Dives) -> Vector:
    """Make each role's first untried move. Return where both can, and at most one picks."""
    first_can, first_picks = _choose_for(machine, wires, dives, 0)
    second_can, second_picks = _choose_for(machine, wires, dives, 1)
    levels = dives.levels
    for level in range(dives.depth):
        top = read(levels[_TOP], level)
        is_new = top & read(dives.marks, _PUSHING)
        chose, is_spent = read(levels[_SECOND_CHOOSES], level), read(levels[_IS_SPENT], level)
        write(levels[_SECOND_CHOOSES], level, chose & ~is_new | second_picks & is_new)
        write(levels[_IS_SPENT], level, is_spent & ~top | ~(first_picks | second_picks) & top)
        write(levels[_TOOK], level, top & first_picks)
        write(levels[_TOOK + 1], level, top & second_picks)
    return first_can & second_can & ~(first_picks & second_picks)


@inlined
def _choose_for(machine: Machine, wires: Words, dives: Dives, role: int) -> tuple[Vector, Vector]:
    """Return the lanes in which the role had an untried move, and those in which it had more."""
    has_one = has_more = splat(0)
    for move in dives.order[machine.first_moves[role] : machine.first_moves[role + 1]]:
        bit = machine.first_input + FIRST_LEGAL + move
        untried = _push_and_peek(dives, bit, read(dives.taken, move), _TOOK + role)
        write(dives.taken, move, untried & ~has_one)
        write(wires, machine.first_output + FIRST_LEGAL + move, untried & ~has_one)
        has_one, has_more = has_one | untried, has_more | has_one & untried
    return has_one, has_more


@inlined
def _judge_ends(
    machine: Machine, wires: Words, dives: Dives, wanted: int, ended: Vector
) -> tuple[Vector, Vector]:
    reached = denied = splat(0)
    if count_lanes(ended):
        run(machine, GOALS, wires, VECTOR_WORDS)
        run(machine, SCORE, wires, VECTOR_WORDS)
        for goal, complement in enumerate(dives.complements):
            if complement >= 0:
                own, other = goal_slot(machine, goal), goal_slot(machine, complement)
                holds = ended & read(wires, own) & read(wires, other)
                if machine.goal_values[goal] >= wanted:
                    reached = reached | holds
                else:
                    denied = denied | holds
    return reached, denied


@inlined
def _move_tops(dives: Dives, pushing: Vector, reached: Vector, denied: Vector) -> Vector:
    """Go a level down, or up past each level that an answer settles. Return who has left the last.

    An answer settles a level if it suits the role that chooses there, or if no move is left.
    """
    tops, rising = dives.levels[_TOP], splat(0)
    for level in range(dives.depth - 1, -1, -1):
        here = read(tops, level) & (reached | denied) | rising
        suits = reached ^ read(dives.levels[_SECOND_CHOOSES], level)
        rising = here & (suits | read(dives.levels[_IS_SPENT], level))
        entering = read(tops, level - 1) & pushing if level else splat(0)
        write(tops, level, here & ~rising | entering)
    return rising
