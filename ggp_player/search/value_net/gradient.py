"""Teach a net one labelled position, by a step of gradient descent on the cross-entropy.

A weight that all squares share has a gradient of any size, as boards differ. So those gradients are
summed over a batch, and scaled by their recent size (RMSprop). The others are applied at once.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.runtime.vector import aligned_zeros
from gdl.jit import inlined, subkernel
from ggp_player.search.value_net.forward import (
    POOLED_SHARE,
    Activity,
    activate,
    active_log_odds,
    move_score,
    sigmoid,
)
from ggp_player.search.value_net.net import NOWHERE, WINDOW, Net, Numbers, Weights, zero_weights
from ggp_player.search.value_net.units import (
    CHANNELS,
    Rows,
    load_channels,
    load_units,
    scaled,
    store,
    where_positive,
)

_POLICY_WEIGHT = 0.5
"""Of its loss, against the value's."""
_BATCH = 32
_SIZE_MEMORY = 0.99
_LEAST_SIZE = 1e-3


class Rates(NamedTuple):
    outputs: float
    units: float
    squares: float
    shared: float
    """The last two are for the weights of one square, and for those that all squares share."""


@by_reference
class Lesson(NamedTuple):
    """What to learn of the position whose inputs are in an `Activity`, and room for that."""

    values: NDArray[np.float32]
    """[heads] These become the errors."""
    moves: Numbers
    chances: NDArray[np.float32]
    """[candidates] With which the policy should prefer each of those. These become errors too."""
    channel_slopes: Rows
    """[squares + 1]"""
    gradients: Weights
    sizes: NDArray[np.float32]
    """The mean square of each shared weight's recent gradients."""
    steps: NDArray[np.int64]


def new_lesson(net: Net) -> Lesson:
    weights, candidates = net.weights, net.shape.candidates[0]
    shared = weights.filters.size + weights.channel_outputs.size + weights.move_channels.size
    return Lesson(
        np.zeros_like(weights.head_biases),
        np.zeros(candidates, np.int32),
        np.zeros(candidates, np.float32),
        aligned_zeros((len(net.shape.neighbours) + 1, CHANNELS), np.float32),
        zero_weights(net.shape, 0, len(weights.filters)),
        np.ones(shared * bool(len(weights.filters)), np.float32),
        np.zeros(1, np.int64),
    )


@subkernel
def learn(
    net: Net, activity: Activity, lesson: Lesson, count: int, mover: int, moves: int, rates: Rates
) -> None:
    """The position has `count` inputs, and the lesson has so many `moves`."""
    activate(net, activity, count, len(activity.units))
    for head in range(len(lesson.values)):
        lesson.values[head] -= sigmoid(active_log_odds(net, activity, mover, head))
        net.weights.head_biases[head] += rates.outputs * lesson.values[head]
    _find_policy_errors(net, activity, lesson, moves)
    for group in range(len(net.weights.units)):
        _teach_units(net, activity, lesson, group, count, 0 if group else moves, rates)
    for group in range(len(net.weights.filters)):
        _teach_outputs(net, activity, lesson, group, mover, 0 if group else moves, rates.squares)
        _teach_filters(net, activity, lesson, group, count, rates.squares)
    lesson.steps[0] += 1
    if lesson.steps[0] % _BATCH == 0:
        gradients, rate = lesson.gradients.whole, np.float32(rates.shared)
        for place in range(len(lesson.sizes)):
            gradient, size = gradients[place], lesson.sizes[place]
            size += np.float32(1 - _SIZE_MEMORY) * (gradient * gradient - size)
            lesson.sizes[place] = max(size, np.float32(_LEAST_SIZE**2))
            net.weights.whole[place] += rate * gradient / np.sqrt(lesson.sizes[place])
            gradients[place] = 0


@inlined
def _find_policy_errors(net: Net, activity: Activity, lesson: Lesson, moves: int) -> None:
    scores, highest, odds = activity.scores, -math.inf, 0.0
    for place in range(moves):
        scores[place] = move_score(net, activity, lesson.moves[place])
        highest = max(highest, scores[place])
    for place in range(moves):
        scores[place] = math.exp(scores[place] - highest)
        odds += scores[place]
    for place in range(moves):
        lesson.chances[place] = _POLICY_WEIGHT * (lesson.chances[place] - scores[place] / odds)


@inlined
def _teach_units(
    net: Net, activity: Activity, lesson: Lesson, group: int, count: int, moves: int, rates: Rates
) -> None:
    weights, sums, rate = net.weights, load_units(activity.units, group), rates.outputs
    hidden, steps = where_positive(sums, sums), scaled(sums, 0)
    for head, error in enumerate(lesson.values):
        outputs = load_units(weights.unit_outputs[group], head)
        steps = steps + scaled(outputs, rates.units * error / len(lesson.values))
        store(weights.unit_outputs[group], head, outputs + scaled(hidden, rate * error))
    for place in range(moves):
        move, step = lesson.moves[place], rate * lesson.chances[place]
        reads = load_units(weights.move_units, move)
        steps = steps + scaled(reads, rates.units * lesson.chances[place])
        store(weights.move_units, move, reads + scaled(hidden, step))
        weights.move_biases[move] += step
    steps, own = where_positive(sums, steps), weights.units[group]
    store(own, len(own) - 1, load_units(own, len(own) - 1) + steps)
    for number in activity.inputs[:count]:
        store(own, number, load_units(own, number) + steps)


@inlined
def _add(rows: Rows, row: int, change: object) -> None:
    store(rows, row, load_channels(rows, row) + change)


@inlined
def _teach_outputs(
    net: Net, activity: Activity, lesson: Lesson, group: int, mover: int, moves: int, rate: float
) -> None:
    """Teach the weights that read a group of channels, and leave the slopes of those channels."""
    weights, slopes, squares = net.weights, lesson.channel_slopes, len(net.shape.neighbours)
    channels, outputs = activity.channels[group], weights.square_outputs[group]
    for head, error in enumerate(lesson.values):
        output = mover * len(lesson.values) + head
        shared = scaled(load_channels(weights.channel_outputs[group], output), POOLED_SHARE)
        pooled = scaled(shared, 0)
        for square in range(squares):
            sums = load_channels(channels, square)
            own = load_channels(outputs, output * squares + square)
            hidden, slope = where_positive(sums, sums), scaled(own + shared, error)
            store(slopes, square, slope + load_channels(slopes, square) if head else slope)
            store(outputs, output * squares + square, own + scaled(hidden, rate * error))
            pooled = pooled + hidden
        _add(lesson.gradients.channel_outputs[group], output, scaled(pooled, error))
    for place in range(moves):
        move, error = lesson.moves[place], lesson.chances[place]
        square, kind = net.shape.move_squares[move], net.shape.move_kinds[move]
        if square != NOWHERE:
            sums = load_channels(channels, square)
            _add(slopes, square, scaled(load_channels(weights.move_channels, kind), error))
            _add(lesson.gradients.move_channels, kind, scaled(where_positive(sums, sums), error))


@inlined
def _teach_filters(
    net: Net, activity: Activity, lesson: Lesson, group: int, count: int, rate: float
) -> None:
    slopes, gradients = lesson.channel_slopes, lesson.gradients.filters[group]
    channels, bias = activity.channels[group], load_channels(gradients, len(gradients) - 1)
    for square in range(len(net.shape.neighbours)):
        slope = where_positive(load_channels(channels, square), load_channels(slopes, square))
        store(slopes, square, slope)
        _add(net.weights.square_biases[group], square, scaled(slope, rate))
        bias = bias + slope
    store(gradients, len(gradients) - 1, bias)
    for number in activity.inputs[:count]:
        square, first = net.shape.input_squares[number], WINDOW * net.shape.input_kinds[number]
        if square != NOWHERE:
            for place in range(WINDOW):
                near = net.shape.neighbours[square, place]
                _add(gradients, first + place, load_channels(slopes, near))
