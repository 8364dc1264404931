"""The value net: the bits of a position, one hidden layer of ReLUs, and a sigmoid for each role.

Its values run from 0 to 1. Like Stockfish's NNUE, it works out the hidden layer from the inputs
that have changed: here since the row before, which is nearly always a sibling.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.runtime.positions import (
    Children,
    Positions,
    Stepper,
    can_win_at_once,
    is_terminal,
    lowest_bit,
    score,
)
from gdl.jit import inlined, subkernel
from gdl.simulator import BEST_GOAL
from ggp_player.search.value_net import units
from ggp_player.search.value_net.units import Units, Weights

Values = NDArray[np.float32]
"""[positions, roles]"""

_INPUT_SPREAD = 0.05
_OUTPUT_SPREAD = 0.1
_STEEPEST = np.float32(0.75)
_ONE = np.uint64(1)


class ValueNet(NamedTuple):
    inputs: Weights
    """[bits + 1] The last row is the hidden layer's bias."""
    outputs: Weights
    """[roles]"""
    output_biases: NDArray[np.float32]
    """[roles]"""


def new_net(words: int, roles: int, generator: np.random.Generator) -> ValueNet:
    net = ValueNet(
        units.new_weights(64 * words + 1), units.new_weights(roles), np.zeros(roles, "f")
    )
    net.inputs[:] = generator.normal(0, _INPUT_SPREAD, net.inputs.shape)
    net.outputs[:] = generator.normal(0, _OUTPUT_SPREAD, net.outputs.shape)
    if roles == 2:  # Two values that add up to 1 then go on doing so, for as long as the goals do.
        net.outputs[1] = -net.outputs[0]
    return net


@inlined
def no_inputs(net: ValueNet) -> Units:
    """Return the hidden layer's sums, before its ReLUs, where no input is on."""
    return units.load(net.inputs, len(net.inputs) - 1)


@inlined
def with_inputs(net: ValueNet, sums: Units, positions: Positions, last: int, row: int) -> Units:
    """Turn the sums of the row `last` into those of `row`. Below 0, `last` has no inputs."""
    for word in range(positions.shape[1]):
        now = positions[row, word]
        changes = now ^ positions[last, word] if last >= 0 else now
        while changes:
            bit = changes & ~(changes - _ONE)
            sign = units.splat(1.0 if now & bit else -1.0)
            sums = sums + sign * units.load(net.inputs, lowest_bit(word, changes))
            changes ^= bit
    return sums


@inlined
def log_odds(net: ValueNet, sums: Units, role: int) -> np.float32:
    hidden = units.where_positive(sums, sums)
    total = units.total(hidden * units.load(net.outputs, role))
    return np.float32(total + net.output_biases[role])


@inlined
def _sigmoid(log_odds: np.float32) -> np.float32:
    """Close to the logistic function, and as symmetric. Without `exp`, a loop of it vectorises."""
    step = min(max(log_odds * np.float32(1 / 16), -_STEEPEST), _STEEPEST)
    wins, losses = np.float32(1) + step, np.float32(1) - step
    for _ in range(3):
        wins, losses = wins * wins, losses * losses
    return wins / (wins + losses)


@subkernel
def evaluate(net: ValueNet, stepper: Stepper, positions: Positions, values: Values) -> None:
    """Fill the first rows of `values`. A terminal position gets its goals."""
    sums, last, roles = no_inputs(net), -1, values.shape[1]
    for row in range(len(positions)):
        if not is_terminal(stepper, positions, row):
            sums, last = with_inputs(net, sums, positions, last, row), row
            for role in range(roles):
                values[row, role] = log_odds(net, sums, role)
    flat = values.flat
    for place in range(len(positions) * roles):
        flat[place] = _sigmoid(flat[place])
    for row in range(len(positions)):
        if is_terminal(stepper, positions, row):
            for role in range(roles):
                values[row, role] = score(stepper, positions, row, role) / BEST_GOAL


@inlined
def evaluate_children(net: ValueNet, stepper: Stepper, children: Children, values: Values) -> None:
    """Like `evaluate`, and a role that is seen to have a win in one gets it."""
    evaluate(net, stepper, children.positions[: children.used[0]], values)
    for row in range(children.used[0] if len(children.winners) else 0):
        for winner in range(values.shape[1]):
            if can_win_at_once(children, row, winner):
                for role in range(values.shape[1]):
                    values[row, role] = role == winner


@subkernel
def learn(net: ValueNet, positions: Positions, targets: Values, row: int, rate: float) -> None:
    """Take a step of gradient descent on the cross-entropy in one position."""
    bias_row = len(net.inputs) - 1
    sums = with_inputs(net, no_inputs(net), positions, -1, row)
    hidden, steps = units.where_positive(sums, sums), units.splat(0.0)
    for role in range(targets.shape[1]):
        error = rate * (targets[row, role] - _sigmoid(log_odds(net, sums, role)))
        weights = units.load(net.outputs, role)
        steps = steps + weights * units.splat(error / targets.shape[1])
        units.store(net.outputs, role, weights + hidden * units.splat(error))
        net.output_biases[role] += error
    steps = units.where_positive(sums, steps)
    units.store(net.inputs, bias_row, units.load(net.inputs, bias_row) + steps)
    for word in range(positions.shape[1]):
        bits = positions[row, word]
        while bits:
            bit = lowest_bit(word, bits)
            units.store(net.inputs, bit, units.load(net.inputs, bit) + steps)
            bits &= bits - _ONE
