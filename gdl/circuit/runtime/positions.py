"""Step the circuit from within another kernel, for searches that cannot afford a trip to Python.

A *position* is a row of words: a bit for each fluent, and from the next whole word on, whether the
state is terminal, a bit for each legal move, and in a terminal state a bit for each goal wire.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.codegen.machine import (
    FIRST_LEGAL,
    FIRST_TURN,
    GOALS,
    IS_TERMINAL,
    LOOK,
    WORD_BITS,
    Machine,
)
from gdl.circuit.runtime.expansion import clear, make_moves, unpack_facts, words_for
from gdl.circuit.runtime.vector import (
    VECTOR_LANES,
    VECTOR_WORDS,
    aligned_zeros,
    count_lanes,
    count_ones,
    trailing_zeros,
)
from gdl.circuit.runtime.winners import mark_winners
from gdl.circuit.runtime.wires import Words, packed_word, read, run, transpose, write
from gdl.jit import GOLDEN_GAMMA, allocating_kernel, inlined, kernel, scramble, subkernel
from gdl.simulator import Expansion

Positions = NDArray[np.uint64]
"""[positions, words]"""

LANES = VECTOR_LANES
SEVERAL, NOBODY = -1, -2
"""In place of the role that chooses: more than one does, or some role has no move."""

_ONE = np.uint64(1)


@by_reference
class Stepper(NamedTuple):
    """A circuit, and one thread's wires for it."""

    machine: Machine
    wires: Words
    unfinished_goal: float


@by_reference
class Children(NamedTuple):
    """Room for the successors of a batch of positions."""

    used: NDArray[np.int64]
    """[1] Rows in use."""
    parents: NDArray[np.int32]
    """[rows]"""
    joint_moves: NDArray[np.int32]
    """[rows, roles]"""
    positions: Positions
    legal_moves: NDArray[np.int32]
    legal_counts: NDArray[np.int32]
    """[moves] and [roles]: those of the position that was last passed to `find_chooser`."""
    winners: Words
    """[passes, a slot for each role] Empty where the circuit cannot see wins coming."""


def new_children(stepper: Stepper, rows: int) -> Children:
    """Return room for `rows`, and beyond those for all the successors of one more position."""
    machine = stepper.machine
    rows += int(np.diff(machine.first_moves).max(initial=1))
    passes = -(-rows // LANES) * bool(machine.turns.win_check_costs.any())
    return Children(
        np.zeros(1, np.int64),
        np.zeros(rows, np.int32),
        np.zeros((rows, machine.role_count), np.int32),
        np.zeros((rows, position_words(stepper)), np.uint64),
        np.zeros(len(machine.move_roles), np.int32),
        np.zeros(machine.role_count, np.int32),
        aligned_zeros((passes, machine.role_count * VECTOR_WORDS)),
    )


@kernel
def position_words(stepper: Stepper) -> int:
    outputs = FIRST_LEGAL + len(stepper.machine.move_roles) + len(stepper.machine.goal_roles)
    return state_words(stepper) + words_for(outputs)


@inlined
def state_words(stepper: Stepper) -> int:
    return stepper.machine.first_input // WORD_BITS


@inlined
def lowest_bit(word: int, bits: np.uint64) -> int:
    """Return the number, within a position, of the lowest bit that is on in one of its words."""
    return int(word * WORD_BITS + np.int64(trailing_zeros(bits)))


@inlined
def _holds(stepper: Stepper, positions: Positions, row: int, output: int) -> bool:
    bits = positions[row, state_words(stepper) + output // WORD_BITS]
    return bool(bits >> np.uint64(output % WORD_BITS) & _ONE)


@inlined
def is_terminal(stepper: Stepper, positions: Positions, row: int) -> bool:
    return _holds(stepper, positions, row, IS_TERMINAL)


@inlined
def score(stepper: Stepper, positions: Positions, row: int, role: int) -> int:
    """Return a role's goal in a terminal position, as `Game.scores` does."""
    machine = stepper.machine
    first_goal = FIRST_LEGAL + len(machine.move_roles)
    for goal in range(len(machine.goal_roles)):
        if machine.goal_roles[goal] == role and _holds(stepper, positions, row, first_goal + goal):
            return int(machine.goal_values[goal])
    return 0


@inlined
def count_legal_moves(stepper: Stepper, positions: Positions, row: int) -> int:
    """Of all roles together, in a position that is not terminal."""
    count = 0
    for word in range(state_words(stepper), positions.shape[1]):
        count += count_ones(positions[row, word])
    return count


@inlined
def state_hash(stepper: Stepper, positions: Positions, row: int) -> np.uint64:
    """The same as in `Expansion.hashes`."""
    key = np.uint64(0)
    for word in range(state_words(stepper)):
        key = scramble((key + GOLDEN_GAMMA) ^ positions[row, word])
    return key


@inlined
def describe_one(stepper: Stepper, positions: Positions, row: int, found: Expansion) -> None:
    """Fill the first row of `found`, which has room for all of the game's moves."""
    found.hashes[0] = state_hash(stepper, positions, row)
    for role in range(stepper.machine.role_count):
        found.goals[0, role] = found.legal_counts[0, role] = 0
    unpack_facts(stepper.machine, positions[row, state_words(stepper) :], found, 0, 0)


@inlined
def find_chooser(stepper: Stepper, positions: Positions, row: int, children: Children) -> int:
    """List an open position's legal moves. Return who has a choice; role 0 if all are forced."""
    machine, counts, listed = stepper.machine, children.legal_counts, 0
    for role in range(len(counts)):
        counts[role] = 0
    for word in range(state_words(stepper), positions.shape[1]):
        bits = positions[row, word]
        while bits:
            move = lowest_bit(word, bits) - machine.first_input - FIRST_LEGAL
            children.legal_moves[listed] = move
            counts[machine.move_roles[move]] += 1
            listed, bits = listed + 1, bits & (bits - _ONE)
    chooser = choosers = 0
    for role in range(len(counts)):
        if not counts[role]:
            return NOBODY
        if counts[role] > 1:
            chooser, choosers = role, choosers + 1
    return chooser if choosers <= 1 else SEVERAL


@inlined
def add_children(children: Children, parent: int, chooser: int) -> None:
    """Ask for a child by each of the moves that `find_chooser` has just listed for one role."""
    first, choices = children.used[0], children.legal_counts[chooser]
    for choice in range(choices):
        children.parents[first + choice] = parent
        for role in range(len(children.legal_counts)):
            place = role + (choices - 1) * (role > chooser) + choice * (role == chooser)
            children.joint_moves[first + choice, role] = children.legal_moves[place]
    children.used[0] += choices


@subkernel
def work_out(stepper: Stepper, parents: Positions, children: Children) -> None:
    """Fill `children.positions`, from the rows of `parents` and the moves that were asked for."""
    wires, blocks = stepper.wires, state_words(stepper)
    for first in range(0, children.used[0], LANES):
        end = min(first + LANES, children.used[0])
        for lane in range(end - first):
            for block in range(blocks):
                wires[packed_word(0, block, lane)] = parents[children.parents[first + lane], block]
        transpose(wires, 0, blocks)
        make_moves(stepper.machine, wires, children.joint_moves[first:end])
        _pack(stepper, children.positions[first:end])
        if len(children.winners):
            transpose(wires, 0, blocks)
            marks = children.winners[first // LANES]
            mark_winners(stepper.machine, wires, words_for(end - first), marks)


@inlined
def can_win_at_once(children: Children, row: int, role: int) -> bool:
    """True is certain, but not every such win is seen."""
    if not len(children.winners):
        return False
    marks = children.winners[row // LANES, role * VECTOR_WORDS + row % LANES // WORD_BITS]
    return bool(marks >> np.uint64(row % WORD_BITS) & _ONE)


@allocating_kernel
def from_states(stepper: Stepper, states: Words) -> Positions:
    blocks = state_words(stepper)
    positions = np.empty((len(states), position_words(stepper)), np.uint64)
    for first in range(0, len(states), LANES):
        end = min(first + LANES, len(states))
        for lane in range(end - first):
            for block in range(blocks):
                stepper.wires[packed_word(0, block, lane)] = states[first + lane, block]
        transpose(stepper.wires, 0, blocks)
        _pack(stepper, positions[first:end])
    return positions


@subkernel
def _pack(stepper: Stepper, positions: Positions) -> None:
    """Look at the states in the first lanes, and write a position for each."""
    machine, wires, blocks = stepper.machine, stepper.wires, state_words(stepper)
    outputs, words = machine.first_output, words_for(len(positions))
    first_goal = outputs + FIRST_LEGAL + len(machine.move_roles)
    end_of_goals, output_blocks = first_goal, positions.shape[1] - blocks
    run(machine, FIRST_TURN + LOOK, wires, words)
    terminal = read(wires, outputs + IS_TERMINAL)
    if count_lanes(terminal):
        run(machine, GOALS, wires, words)
        end_of_goals += len(machine.goal_roles)
        for slot in range(first_goal, end_of_goals):
            write(wires, slot, read(wires, slot) & terminal)
    clear(wires, end_of_goals, outputs + output_blocks * WORD_BITS)
    transpose(wires, 0, blocks)
    transpose(wires, outputs, output_blocks)
    for lane in range(len(positions)):
        for block in range(blocks):
            positions[lane, block] = wires[packed_word(0, block, lane)]
        for block in range(output_blocks):
            positions[lane, blocks + block] = wires[packed_word(outputs, block, lane)]
