"""Kernels that hand playouts to lanes, and add up the results of those that have stopped.

A lane is one of the 512 games that a circuit plays at once. A lane that stops keeps its state, so
its goals are worked out once, together with many others, and it then takes the next playout.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.codegen.machine import FIRST_LEGAL, GOALS, IS_FAULTY, SCORE, WORD_BITS, Machine
from gdl.circuit.runtime.choosing import new_scratch
from gdl.circuit.runtime.vector import (
    ALL_LANES,
    VECTOR_LANES,
    VECTOR_WORDS,
    Vector,
    aligned_zeros,
    count_ones,
    splat,
    trailing_zeros,
)
from gdl.circuit.runtime.wires import GENERATOR_WORDS, Words, read, run, write
from gdl.jit import inlined, subkernel
from gdl.simulator import (
    CUT_OFF,
    ENDINGS,
    FINISHED,
    NO_LEGAL_MOVE,
    NO_SINGLE_GOAL,
    Handles,
    Playouts,
)

# The slots of `Lanes.marks`.
LIVE, ENDED, STUCK, STOPPED, FIRST_DIGIT = range(5)
"""ENDED and STUCK are two of the ways to have STOPPED. The digits count each lane's turns."""

MOST_DIGITS = 48
_ONE = np.uint64(1)


@by_reference
class Lanes(NamedTuple):
    """The working arrays of one thread."""

    wires: Words
    generator: Words
    marks: Words
    owners: NDArray[np.int32]
    """[lanes] The row of the handle that each lane plays for."""
    draws: Words
    """Scratch, for choosing moves outside the gates. It has at least a word for each lane."""


class PlayoutQueue(NamedTuple):
    """The playouts that one call asks for, `repeats` from each handle, numbered from 0."""

    states: Words
    """Rows that begin with a bit for each fluent."""
    handles: Handles
    repeats: int
    digits: int
    count_from: int
    """Turns are counted from here, so that the last digit comes on at the step limit."""
    begun: NDArray[np.int64]
    """[1] The number of playouts that have had a lane."""
    shares: Words
    """[handles, words] The lanes that each handle owns."""


def new_lanes(machine: Machine) -> Lanes:
    return Lanes(
        wires=aligned_zeros(machine.slot_count * VECTOR_WORDS),
        generator=aligned_zeros(GENERATOR_WORDS),
        marks=aligned_zeros((FIRST_DIGIT + MOST_DIGITS) * VECTOR_WORDS),
        owners=np.zeros(VECTOR_LANES, np.int32),
        draws=new_scratch(machine),
    )


def new_queue(states: Words, handles: Handles, repeats: int, step_limit: int) -> PlayoutQueue:
    step_limit = min(max(int(step_limit), 0), 2 ** (MOST_DIGITS - 1) - 1)
    top = step_limit.bit_length()
    shares = np.zeros((len(handles), VECTOR_WORDS), np.uint64)
    begun = np.zeros(1, np.int64)
    return PlayoutQueue(states, handles, int(repeats), top + 1, 2**top - step_limit, begun, shares)


def new_totals(machine: Machine, rows: int) -> Playouts:
    goal_sums = np.zeros((rows, machine.role_count))
    return Playouts(goal_sums, np.zeros(rows, np.int64), np.zeros((rows, ENDINGS), np.int64))


@inlined
def count_turn(marks: Words, digits: int, moving: Vector) -> None:
    carry = moving
    for slot in range(FIRST_DIGIT, FIRST_DIGIT + digits):
        digit = read(marks, slot)
        write(marks, slot, digit ^ carry)
        carry = carry & digit


@inlined
def goal_slot(machine: Machine, goal: int) -> int:
    return machine.first_output + FIRST_LEGAL + len(machine.move_roles) + goal


@inlined
def words_in_use(marks: Words, slot: int) -> int:
    words = VECTOR_WORDS
    while words and not marks[slot * VECTOR_WORDS + words - 1]:
        words -= 1
    return words


@subkernel
def begin_playouts(machine: Machine, lanes: Lanes, queue: PlayoutQueue) -> None:
    """Give the next playouts to the lanes that are not live."""
    wires, marks = lanes.wires, lanes.marks
    live = read(marks, LIVE)
    for slot in (ENDED, STUCK, STOPPED):
        write(marks, slot, splat(0))
    for slot in range(machine.fluent_count):
        write(wires, slot, read(wires, slot) & live)
    for digit in range(queue.digits):
        start = splat(ALL_LANES * np.uint64(queue.count_from >> digit & 1))
        write(marks, FIRST_DIGIT + digit, read(marks, FIRST_DIGIT + digit) & live | start & ~live)
    row, done = divmod(queue.begun[0], queue.repeats)
    for word in range(VECTOR_WORDS):
        free = ~marks[LIVE * VECTOR_WORDS + word]
        while free and row < len(queue.handles):
            taken = _lowest(free, queue.repeats - done)
            free ^= taken
            _hand_over(machine, lanes, queue, row, word, taken)
            done += count_ones(taken)
            if done == queue.repeats:
                row, done = row + 1, 0
        marks[LIVE * VECTOR_WORDS + word] = ~free
    queue.begun[0] = row * queue.repeats + done


@inlined
def _lowest(bits: np.uint64, count: int) -> np.uint64:
    """Return at most `count` of the bits that are on."""
    if count >= count_ones(bits):
        return bits
    others = bits
    for _ in range(count):
        others &= others - _ONE
    return bits ^ others


@inlined
def _hand_over(
    machine: Machine, lanes: Lanes, queue: PlayoutQueue, row: int, word: int, taken: np.uint64
) -> None:
    newcomers = taken & ~queue.shares[row, word]
    queue.shares[row, word] |= taken
    while newcomers:
        lane = word * WORD_BITS + np.int64(trailing_zeros(newcomers))
        if lanes.owners[lane] != row:
            queue.shares[lanes.owners[lane], word] &= ~(newcomers & ~(newcomers - _ONE))
            lanes.owners[lane] = row
        newcomers &= newcomers - _ONE
    for block in range(machine.first_input // WORD_BITS):
        fluents = queue.states[queue.handles[row], block]
        while fluents:
            slot = block * WORD_BITS + np.int64(trailing_zeros(fluents))
            lanes.wires[slot * VECTOR_WORDS + word] |= taken
            fluents &= fluents - _ONE


@subkernel
def end_playouts(machine: Machine, lanes: Lanes, queue: PlayoutQueue, totals: Playouts) -> None:
    """Add the lanes that have stopped to `totals`."""
    wires, marks, outputs = lanes.wires, lanes.marks, machine.first_output
    for tape in (GOALS, SCORE):
        run(machine, tape, wires, words_in_use(marks, ENDED))
    for word in range(VECTOR_WORDS):
        ended = marks[ENDED * VECTOR_WORDS + word]
        stuck = marks[STUCK * VECTOR_WORDS + word]
        faulty = ended & wires[(outputs + IS_FAULTY) * VECTOR_WORDS + word]
        stopped = marks[STOPPED * VECTOR_WORDS + word]
        while stopped:
            row, own = _first_owner(lanes, queue, word, stopped)
            stopped ^= own
            totals.endings[row, FINISHED] += count_ones(own & ended & ~faulty)
            totals.endings[row, NO_SINGLE_GOAL] += count_ones(own & faulty)
            totals.endings[row, NO_LEGAL_MOVE] += count_ones(own & stuck)
            totals.endings[row, CUT_OFF] += count_ones(own & ~(ended | stuck))
            length = -queue.count_from * count_ones(own)
            for digit in range(queue.digits):
                ones = count_ones(own & marks[(FIRST_DIGIT + digit) * VECTOR_WORDS + word])
                length += ones << digit
            totals.length_sums[row] += length
        for goal in range(len(machine.goal_roles)):
            if machine.goal_values[goal]:
                scored = ended & wires[goal_slot(machine, goal) * VECTOR_WORDS + word]
                sums = totals.goal_sums[:, machine.goal_roles[goal]]
                _credit(lanes, queue, word, scored, sums, machine.goal_values[goal])


@inlined
def _first_owner(
    lanes: Lanes, queue: PlayoutQueue, word: int, bits: np.uint64
) -> tuple[int, np.uint64]:
    """Return the row that the lowest of `bits` plays for, and all of them that do."""
    row = lanes.owners[word * WORD_BITS + np.int64(trailing_zeros(bits))]
    return row, bits & queue.shares[row, word]


@inlined
def _credit(
    lanes: Lanes, queue: PlayoutQueue, word: int, bits: np.uint64, sums: NDArray[Any], amount: float
) -> None:
    """Add `amount` for each lane in `bits` to the entry of `sums` [handles] that it plays for."""
    while bits:
        row, own = _first_owner(lanes, queue, word, bits)
        sums[row] += amount * count_ones(own)
        bits ^= own
