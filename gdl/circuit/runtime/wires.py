"""Kernels that work on wires.

Wires are one flat array, aligned for vectors. A slot is one vector, and bit `b` of its word `w`
belongs to lane `64 * w + b`: one lane is one game.
"""

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.codegen.machine import WORD_BITS, Machine, Turns
from gdl.circuit.codegen.tape import FIRST, OPERATION, SECOND, SKIP, TARGET, THIRD, Tape
from gdl.circuit.runtime.vector import (
    ALL_LANES,
    VECTOR_WORDS,
    Vector,
    call,
    count_lanes,
    load,
    splat,
    store,
)
from gdl.jit import GOLDEN_GAMMA, inlined, kernel, scramble, subkernel

Words = NDArray[np.uint64]

# Their own module is read where numba is not needed.
by_reference(Machine)
by_reference(Turns)

GENERATOR_WORDS = 4 * VECTOR_WORDS
_ONE = np.uint64(1)

# For each operation, what to XOR with the first, the second, their AND, and the third; and
# whether the third is joined by XOR.
_MASKS = np.array(
    [[ALL_LANES * np.uint64(code >> bit & 1) for bit in range(5)] for code in range(SKIP)]
)


@inlined
def read(wires: Words, slot: int) -> Vector:
    return load(wires, slot * VECTOR_WORDS)


@inlined
def write(wires: Words, slot: int, value: Vector) -> None:
    store(wires, slot * VECTOR_WORDS, value)


@kernel
def interpret(tape: Tape, wires: Words) -> None:
    """Carry out a tape in every lane."""
    next_row = 0
    while next_row < len(tape):
        row, next_row = next_row, next_row + 1
        # Masks spare the branches that a processor could not predict.
        masks = _MASKS[tape[row, OPERATION] % SKIP]
        first = read(wires, tape[row, FIRST]) ^ splat(masks[0])
        if tape[row, OPERATION] & SKIP:
            next_row += 0 if count_lanes(first) else int(tape[row, TARGET])
            continue
        second = read(wires, tape[row, SECOND]) ^ splat(masks[1])
        pair = (first & second) ^ splat(masks[2])
        third = read(wires, tape[row, THIRD]) ^ splat(masks[3])
        is_xor = splat(masks[4])
        write(wires, tape[row, TARGET], (pair ^ third) & is_xor | pair & third & ~is_xor)


@inlined
def run(machine: Machine, tape: int, wires: Words, words: int) -> None:
    """Carry out a tape, by number, in at least the first `words` words of each wire."""
    address = machine.addresses[tape]
    if address:
        call(address, wires, words)
    else:
        start, end = machine.tape_starts[tape], machine.tape_starts[tape + 1]
        interpret(machine.instructions[start:end], wires)


@inlined
def lanes_in_stage(turns: Turns, wires: Words, turn: int) -> Vector:
    """Return the lanes whose states fit a turn other than the general one."""
    fitting = splat(ALL_LANES)
    for place in range(len(turns.stage_slots)):
        fluent = read(wires, turns.stage_slots[place])
        fitting = fitting & (fluent ^ splat(turns.stage_flips[turn, place]))
    return fitting


@subkernel
def transpose(wires: Words, first_slot: int, blocks: int) -> None:
    """Swap slots for lanes in each 64 by 64 square of bits, over `64 * blocks` slots.

    This turns wires into packed rows, at the places that `packed_word` gives, and back.
    """
    for origin in range(first_slot, first_slot + blocks * WORD_BITS, WORD_BITS):
        span, mask = WORD_BITS // 2, np.uint64(0xFFFFFFFF)
        while span:
            for pair in range(WORD_BITS // 2):
                slot = origin + pair + (pair & -span)
                upper, lower = read(wires, slot), read(wires, slot + span)
                swapped = ((upper >> splat(span)) ^ lower) & splat(mask)
                write(wires, slot, upper ^ (swapped << splat(span)))
                write(wires, slot + span, lower ^ swapped)
            span //= 2
            mask ^= mask << np.uint64(span)


@inlined
def scatter(wires: Words, first_slot: int, bits: np.uint64) -> None:
    """Put 64 bits into the first lane of as many slots. For one lane it beats `transpose`."""
    for bit in range(WORD_BITS):
        write(wires, first_slot + bit, splat(bits >> np.uint64(bit) & _ONE))


@inlined
def gather(wires: Words, first_slot: int) -> np.uint64:
    """Undo `scatter`."""
    bits = np.uint64(0)
    for bit in range(WORD_BITS):
        bits |= (wires[(first_slot + bit) * VECTOR_WORDS] & _ONE) << np.uint64(bit)
    return bits


@inlined
def packed_word(first_slot: int, block: int, lane: int) -> int:
    """Return where a lane's bits of 64 slots lie after `transpose`."""
    return (first_slot + block * WORD_BITS + lane % WORD_BITS) * VECTOR_WORDS + lane // WORD_BITS


@kernel
def seed_generator(generator: Words, seed: int) -> None:
    """Start eight independent SFC64 streams, one in each word of a vector."""
    origin = scramble(np.uint64(seed))
    for word in range(GENERATOR_WORDS):
        generator[word] = scramble(origin + GOLDEN_GAMMA * np.uint64(word + 1))


@inlined
def randomise(generator: Words, wires: Words, start: int, end: int) -> None:
    """Fill the words from `start` to `end` with random bits. Advances `generator`."""
    a, b = load(generator, 0), load(generator, VECTOR_WORDS)
    c, counter = load(generator, 2 * VECTOR_WORDS), load(generator, 3 * VECTOR_WORDS)
    for word in range(start, end, VECTOR_WORDS):
        bits = a + b + counter
        a, b = b ^ (b >> splat(11)), c + (c << splat(3))
        c, counter = ((c << splat(24)) | (c >> splat(40))) + bits, counter + splat(1)
        store(wires, word, bits)
    store(generator, 0, a)
    store(generator, VECTOR_WORDS, b)
    store(generator, 2 * VECTOR_WORDS, c)
    store(generator, 3 * VECTOR_WORDS, counter)
