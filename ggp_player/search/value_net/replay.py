"""Labelled positions, and learning from them under the game's symmetries."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.runtime.positions import lowest_bit
from gdl.jit import inlined, random_below, subkernel
from ggp_player.search.tree.memory_hints import prefetch
from ggp_player.search.value_net.forward import Activity
from ggp_player.search.value_net.gradient import Lesson, Rates, learn
from ggp_player.search.value_net.net import Net, Numbers, Values

_ONE = np.uint64(1)


@by_reference
class Experience(NamedTuple):
    inputs: NDArray[np.uint64]
    """[examples, words] A bit for each of the net's inputs."""
    values: Values
    notes: Numbers
    """[examples, 2 + candidates] The role to move, how many moves were tried, and those moves."""
    chances: NDArray[np.float32]
    """[examples, candidates] With which the policy should prefer each."""


MOVER, TRIED, FIRST_MOVE = range(3)


def new_experience(net: Net, count: int) -> Experience:
    shape = net.shape
    return Experience(
        np.zeros((count, len(shape.input_kinds) // 64 + 1), np.uint64),
        np.zeros((count, len(shape.role_heads)), np.float32),
        np.zeros((count, FIRST_MOVE + shape.candidates[0]), np.int32),
        np.zeros((count, shape.candidates[0]), np.float32),
    )


@inlined
def copy_row(
    source: NDArray[np.generic], row: int, target: NDArray[np.generic], place: int
) -> None:
    for column in range(source.shape[1]):
        target[place, column] = source[row, column]


@inlined
def copy_example(source: Experience, row: int, target: Experience, place: int) -> None:
    copy_row(source.inputs, row, target.inputs, place)
    copy_row(source.values, row, target.values, place)
    copy_row(source.notes, row, target.notes, place)
    copy_row(source.chances, row, target.chances, place)


@subkernel
def learn_from(
    net: Net,
    activity: Activity,
    lesson: Lesson,
    experience: Experience,
    known: int,
    steps: int,
    rates: Rates,
) -> None:
    """Take so many steps, each on one of the first `known` rows under a random symmetry."""
    shape, row = net.shape, 0
    for step in range(steps + 1):
        # Each row is fetched while the net learns from the one before.
        coming = random_below(known, activity.random_state)
        prefetch(experience.inputs, coming)
        prefetch(experience.values, coming)
        prefetch(experience.notes, coming)
        if step:
            symmetry, count = random_below(len(shape.role_images), activity.random_state), 0
            for word in range(experience.inputs.shape[1]):
                bits = experience.inputs[row, word]
                while bits:
                    activity.inputs[count] = shape.input_images[symmetry, lowest_bit(word, bits)]
                    count, bits = count + 1, bits & (bits - _ONE)
            for role, image in enumerate(shape.role_images[symmetry]):
                if shape.role_signs[image] > 0:
                    lesson.values[shape.role_heads[image]] = experience.values[row, role]
            mover = shape.role_images[symmetry, experience.notes[row, MOVER]]
            tried = experience.notes[row, TRIED]
            for place in range(tried):
                move = experience.notes[row, FIRST_MOVE + place]
                lesson.moves[place] = shape.move_images[symmetry, move]
                lesson.chances[place] = experience.chances[row, place]
            learn(net, activity, lesson, count, mover, tried, rates)
        row = coming
