"""The net that `uct` learns: its shape, its weights, and how it is wired to a circuit.

Its *inputs* are some of a position's fluents and legal moves. They feed groups of hidden *units*.
Those on a board also feed groups of *channels* on each square, through a 3x3 window whose weights
all squares share. Units and channels add up to the log-odds of each *head*, which gives a role's
value, and to a score for each move. A new group begins silent, so a net can grow as it learns.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.codegen.machine import FIRST_LEGAL
from gdl.circuit.runtime.positions import LANES, Stepper, position_words
from gdl.circuit.runtime.vector import aligned_zeros
from ggp_player.search.value_net.units import CHANNELS, UNITS, Rows

Numbers = NDArray[np.int32]
Values = NDArray[np.float32]
"""[positions, roles] From 0 to 1."""

NOWHERE = -1
WINDOW = 9
MOST_GROUPS = 4

_UNIT_SPREAD, _FILTER_SPREAD = 0.05, 0.2
_OUTPUT_SPREAD = 0.025


@by_reference
class Shape(NamedTuple):
    """It numbers inputs and moves in its own way, so it outlasts a change in the circuit's."""

    input_squares: Numbers
    input_kinds: Numbers
    """[inputs] The square of each, or NOWHERE; and which filter it takes there."""
    move_squares: Numbers
    move_kinds: Numbers
    """[moves + 1] The same for moves. The last stands for any that the net does not know."""
    neighbours: Numbers
    """[squares, WINDOW] Beyond the edge lies one more square, which nothing reads."""
    role_heads: Numbers
    role_signs: Numbers
    """[roles] Where one's gain is the other's loss, two roles share a head, with opposite signs."""
    input_images: Numbers
    move_images: Numbers
    role_images: Numbers
    """[symmetries, ...] What each input, move and role becomes."""
    candidates: Numbers
    """[1] How many moves self-play tries in a position, by its policy; or 0 for all, and none."""


@by_reference
class Wiring(NamedTuple):
    read_bits: NDArray[np.uint64]
    """[words of a position] The bits that are inputs."""
    inputs: Numbers
    """[bits of a position]"""
    moves: Numbers
    """[the circuit's moves]"""
    legal_bits: NDArray[np.uint64]
    """[roles, words]"""


@by_reference
class Weights(NamedTuple):
    """All are views of `whole`. Those that squares share come first."""

    whole: NDArray[np.float32]
    filters: Rows
    """[channel groups, kinds * WINDOW + 1] The last is a bias."""
    channel_outputs: Rows
    """[channel groups, roles * heads] For each role that may be to move."""
    move_channels: Rows
    """[kinds of move] They read the first group, at a move's square."""
    square_biases: Rows
    """[channel groups, squares]"""
    square_outputs: Rows
    """[channel groups, roles * heads * squares]"""
    units: Rows
    """[unit groups, inputs + 1] The last is a bias."""
    unit_outputs: Rows
    """[unit groups, heads]"""
    move_units: Rows
    """[moves + 1] They read the first group."""
    move_biases: NDArray[np.float32]
    head_biases: NDArray[np.float32]

    @property
    def groups(self) -> tuple[int, int]:
        """Of units, and of channels."""
        return len(self.units), len(self.filters)


@by_reference
class Net(NamedTuple):
    shape: Shape
    wiring: Wiring
    weights: Weights


def flat_shape(inputs: int, moves: int, roles: int) -> Shape:
    """Return one that knows of no board and no symmetry, with a head for each role."""

    def numbers(count: int) -> Numbers:
        return np.arange(count, dtype=np.int32)

    def nowhere(count: int) -> Numbers:
        return np.full(count, NOWHERE, np.int32)

    return Shape(
        input_squares=nowhere(inputs),
        input_kinds=nowhere(inputs),
        move_squares=nowhere(moves + 1),
        move_kinds=nowhere(moves + 1),
        neighbours=np.zeros((0, WINDOW), np.int32),
        role_heads=numbers(roles),
        role_signs=np.ones(roles, np.int32),
        input_images=numbers(inputs)[None],
        move_images=numbers(moves + 1)[None],
        role_images=numbers(roles)[None],
        candidates=np.zeros(1, np.int32),
    )


def is_sound(shape: Shape, inputs: int, moves: int, roles: int) -> bool:
    """Whether a shape from a file has these sizes, and points only within its own arrays."""
    squares, symmetries = len(shape.neighbours), len(shape.role_images)
    limits = [
        (shape.input_squares, (inputs,), NOWHERE, squares),
        (shape.input_kinds, (inputs,), NOWHERE, inputs),
        (shape.move_squares, (moves + 1,), NOWHERE, squares),
        (shape.move_kinds, (moves + 1,), NOWHERE, moves),
        (shape.neighbours, (squares, WINDOW), 0, squares + 1),
        (shape.role_heads, (roles,), 0, roles),
        (shape.role_signs, (roles,), -1, 2),
        (shape.input_images, (symmetries, inputs), 0, inputs),
        (shape.move_images, (symmetries, moves + 1), 0, moves + 1),
        (shape.role_images, (max(symmetries, 1), roles), 0, roles),
        (shape.candidates, (1,), 0, LANES),
    ]
    return all(
        own.shape == sizes and own.dtype == np.int32 and ((least <= own) & (own < end)).all()
        for own, sizes, least, end in limits
    ) and all(
        np.array_equal(places == NOWHERE, kinds == NOWHERE)
        for places, kinds in (shape[:2], shape[2:4])
    )


def wire(stepper: Stepper, inputs: NDArray[np.int64], moves: NDArray[np.int64]) -> Wiring:
    """`inputs` has the input, or NOWHERE, for each of the circuit's fluents and then its moves."""
    machine, bits = stepper.machine, 64 * position_words(stepper)
    legal = machine.first_input + FIRST_LEGAL + np.arange(len(machine.move_roles))
    by_bit = np.full(bits, NOWHERE, np.int32)
    legal_flags = np.zeros((machine.role_count, bits), bool)
    by_bit[np.concatenate([np.arange(machine.fluent_count), legal])] = inputs
    legal_flags[machine.move_roles, legal] = True
    read_bits, legal_bits = (
        np.packbits(each, axis=-1, bitorder="little").view(np.uint64)
        for each in (by_bit != NOWHERE, legal_flags)
    )
    return Wiring(read_bits, by_bit, moves.astype(np.int32), legal_bits)


def flat_net(stepper: Stepper, seed: int) -> Net:
    """Return a new net of one group of units, which reads all that a position holds."""
    machine = stepper.machine
    moves = np.arange(len(machine.move_roles))
    inputs = np.arange(machine.fluent_count + len(moves))
    shape = flat_shape(len(inputs), len(moves), machine.role_count)
    return Net(shape, wire(stepper, inputs, moves), new_weights(shape, 1, 0, seed))


def zero_weights(shape: Shape, unit_groups: int, channel_groups: int) -> Weights:
    heads, squares, moves = shape.role_heads.max() + 1, len(shape.neighbours), len(shape.move_kinds)
    outputs = len(shape.role_heads) * heads
    sizes = [
        (channel_groups, (shape.input_kinds.max(initial=NOWHERE) + 1) * WINDOW + 1, CHANNELS),
        (channel_groups, outputs, CHANNELS),
        (shape.move_kinds.max() + 1, CHANNELS),
        (channel_groups, squares, CHANNELS),
        (channel_groups, outputs * squares, CHANNELS),
        (unit_groups, len(shape.input_kinds) + 1, UNITS),
        (unit_groups, heads, UNITS),
        (moves if shape.candidates[0] else 0, UNITS),
        (moves,),
        (heads,),
    ]
    ends = np.cumsum(list(map(math.prod, sizes)))
    whole = aligned_zeros(int(ends[-1]), np.float32)
    return Weights(whole, *map(np.reshape, np.split(whole, ends[:-1]), sizes))


def new_weights(shape: Shape, unit_groups: int, channel_groups: int, seed: int) -> Weights:
    weights, generator = (
        zero_weights(shape, unit_groups, channel_groups),
        np.random.default_rng(seed),
    )
    for own, spread in [
        (weights.units, _UNIT_SPREAD),
        (weights.filters, _FILTER_SPREAD),
        (weights.unit_outputs, _OUTPUT_SPREAD),
        (weights.channel_outputs, _OUTPUT_SPREAD),
    ]:
        own[:] = generator.normal(0, spread, own.shape)
    return weights


def grown(net: Net, unit_groups: int, channel_groups: int, seed: int) -> Net:
    """Return a net with so many groups, and the same values."""
    weights = new_weights(net.shape, unit_groups, channel_groups, seed)
    weights.unit_outputs[:], weights.channel_outputs[:] = 0, 0
    for new, old in zip(weights[1:], net.weights[1:], strict=True):
        new[: len(old)] = old
    return net._replace(weights=weights)


def copy_of(net: Net) -> Net:
    weights = zero_weights(net.shape, *net.weights.groups)
    weights.whole[:] = net.weights.whole
    return net._replace(weights=weights)
