"""Work out a net's values and its policy.

Like Stockfish's NNUE, it works out the hidden sums from the inputs that have changed: here since
the row before, which is nearly always a sibling.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.runtime.positions import (
    Children,
    Positions,
    Stepper,
    can_win_at_once,
    is_terminal,
    lowest_bit,
    score,
    state_words,
)
from gdl.circuit.runtime.vector import aligned_zeros, count_ones
from gdl.jit import inlined, subkernel
from gdl.simulator import BEST_GOAL
from ggp_player.search.value_net.net import MOST_GROUPS, NOWHERE, WINDOW, Net, Numbers, Values
from ggp_player.search.value_net.units import (
    CHANNELS,
    UNITS,
    Rows,
    load_channels,
    load_units,
    scaled,
    store,
    total,
    where_positive,
)

POOLED_SHARE = 0.1
"""What the outputs that all squares share are scaled by, since each reads the whole board."""
_STEEPEST = np.float32(0.75)
_ONE = np.uint64(1)


@by_reference
class Activity(NamedTuple):
    """One thread's room for a net's sums, and for the choice of candidates."""

    inputs: Numbers
    """Those that are on in one position."""
    units: Rows
    """[groups] Before their ReLUs, as are the channels."""
    channels: Rows
    """[groups, squares + 1]"""
    log_odds: NDArray[np.float32]
    """[positions, heads]"""
    scores: NDArray[np.float32]
    """[legal moves]"""
    places: Numbers
    """[positions] The place of the move to each child, among all its parent's legal moves."""
    joint_move: Numbers
    random_state: NDArray[np.uint64]


def new_activity(net: Net, children: Children, seed: int = 0) -> Activity:
    shape, rows, board = net.shape, len(children.parents), len(net.shape.neighbours) + 1
    return Activity(
        np.zeros(len(shape.input_kinds), np.int32),
        aligned_zeros((MOST_GROUPS, UNITS), np.float32),
        aligned_zeros(MOST_GROUPS * board * CHANNELS, np.float32).reshape(-1, board, CHANNELS),
        np.zeros((rows, len(net.weights.head_biases)), np.float32),
        np.zeros(len(children.legal_moves), np.float32),
        np.zeros(rows, np.int32),
        np.zeros(len(shape.role_heads), np.int32),
        np.array([seed], np.uint64),
    )


@inlined
def sigmoid(log_odds: np.float32) -> np.float32:
    """Close to the logistic function, and as symmetric. Without `exp`, a loop of it vectorises."""
    step = min(max(log_odds * np.float32(1 / 16), -_STEEPEST), _STEEPEST)
    wins, losses = np.float32(1) + step, np.float32(1) - step
    for _ in range(3):
        wins, losses = wins * wins, losses * losses
    return wins / (wins + losses)


@inlined
def role_to_move(net: Net, stepper: Stepper, positions: Positions, row: int) -> int:
    """Return the first role that has a choice, or 0."""
    for role in range(len(net.wiring.legal_bits)):
        moves = 0
        for word in range(state_words(stepper), positions.shape[1]):
            moves += count_ones(positions[row, word] & net.wiring.legal_bits[role, word])
        if moves > 1:
            return role
    return 0


@inlined
def _clear_board(net: Net, group: int, channels: Rows) -> None:
    bias = load_channels(net.weights.filters[group], net.weights.filters.shape[1] - 1)
    for square in range(len(net.shape.neighbours)):
        store(channels, square, bias + load_channels(net.weights.square_biases[group], square))


@inlined
def _spread(net: Net, group: int, channels: Rows, number: int, sign: float) -> None:
    """Add an input to the channels of the squares around it, or take it away."""
    square, first = net.shape.input_squares[number], WINDOW * net.shape.input_kinds[number]
    if square != NOWHERE:
        for place in range(WINDOW):
            near = net.shape.neighbours[square, place]
            change = scaled(load_channels(net.weights.filters[group], first + place), sign)
            store(channels, near, load_channels(channels, near) + change)


@inlined
def _board_log_odds(net: Net, group: int, channels: Rows, output: int) -> float:
    squares, outputs = len(net.shape.neighbours), net.weights.square_outputs[group]
    shared = scaled(load_channels(net.weights.channel_outputs[group], output), POOLED_SHARE)
    own = pooled = scaled(shared, 0)
    for square in range(squares):
        sums = load_channels(channels, square)
        hidden = where_positive(sums, sums)
        own = own + hidden * load_channels(outputs, output * squares + square)
        pooled = pooled + hidden
    return total(own + pooled * shared)


@inlined
def _changed_bits(net: Net, positions: Positions, row: int, word: int) -> np.uint64:
    now = positions[row, word]
    return np.uint64((now ^ positions[row - 1, word] if row else now) & net.wiring.read_bits[word])


@inlined
def _next_change(
    net: Net, now: np.uint64, word: int, changes: np.uint64
) -> tuple[int, float, np.uint64]:
    """Return the input of the lowest bit, 1 if it came on or else -1, and the other bits."""
    bit = changes & ~(changes - _ONE)
    return net.wiring.inputs[lowest_bit(word, changes)], 1.0 if now & bit else -1.0, changes ^ bit


@inlined
def _add_units(net: Net, group: int, positions: Positions, log_odds: Values) -> None:
    weights = net.weights.units[group]
    sums = load_units(weights, len(weights) - 1)
    for row in range(len(positions)):
        for word in range(positions.shape[1]):
            changes = _changed_bits(net, positions, row, word)
            while changes:
                number, sign, changes = _next_change(net, positions[row, word], word, changes)
                sums = sums + scaled(load_units(weights, number), sign)
        for head in range(log_odds.shape[1]):
            outputs = load_units(net.weights.unit_outputs[group], head)
            log_odds[row, head] += total(where_positive(sums, sums) * outputs)


@subkernel
def _add_channels(net: Net, stepper: Stepper, positions: Positions, activity: Activity) -> None:
    channels, heads = activity.channels[0], activity.log_odds.shape[1]
    for group in range(len(net.weights.filters)):
        _clear_board(net, group, channels)
        for row in range(len(positions)):
            for word in range(positions.shape[1]):
                changes = _changed_bits(net, positions, row, word)
                while changes:
                    number, sign, changes = _next_change(net, positions[row, word], word, changes)
                    _spread(net, group, channels, number, sign)
            first = heads * role_to_move(net, stepper, positions, row)
            for head in range(heads):
                activity.log_odds[row, head] += _board_log_odds(net, group, channels, first + head)


@subkernel
def find_log_odds(net: Net, stepper: Stepper, positions: Positions, activity: Activity) -> None:
    """Fill the first rows of `activity.log_odds`."""
    for row in range(len(positions)):
        for head, bias in enumerate(net.weights.head_biases):
            activity.log_odds[row, head] = bias
    for group in range(len(net.weights.units)):
        _add_units(net, group, positions, activity.log_odds)
    if len(net.weights.filters):
        _add_channels(net, stepper, positions, activity)


@inlined
def log_odds_for(net: Net, activity: Activity, row: int, role: int) -> np.float32:
    own = activity.log_odds[row, net.shape.role_heads[role]]
    return np.float32(own * np.float32(net.shape.role_signs[role]))


@subkernel
def evaluate(
    net: Net, stepper: Stepper, children: Children, activity: Activity, values: Values
) -> None:
    """Value the children in use. A terminal one gets its goals, and a win in one is seen."""
    positions, roles = children.positions[: children.used[0]], values.shape[1]
    find_log_odds(net, stepper, positions, activity)
    for row in range(len(positions)):
        for role in range(roles):
            values[row, role] = log_odds_for(net, activity, row, role)
    flat = values.flat
    for place in range(len(positions) * roles):
        flat[place] = sigmoid(flat[place])
    for row in range(len(positions)):
        for winner in range(roles if len(children.winners) else 0):
            if can_win_at_once(children, row, winner):
                for role in range(roles):
                    values[row, role] = role == winner
        if is_terminal(stepper, positions, row):
            for role in range(roles):
                values[row, role] = score(stepper, positions, row, role) / BEST_GOAL


@inlined
def list_inputs(net: Net, positions: Positions, row: int, inputs: Numbers) -> int:
    """Fill `inputs` with those that are on in a position, and return how many they are."""
    count = 0
    for word in range(positions.shape[1]):
        bits = positions[row, word] & net.wiring.read_bits[word]
        while bits:
            inputs[count] = net.wiring.inputs[lowest_bit(word, bits)]
            count, bits = count + 1, bits & (bits - _ONE)
    return count


@subkernel
def activate(net: Net, activity: Activity, count: int, groups: int) -> None:
    """Work out the sums of up to so many groups, from the first `count` of `activity.inputs`."""
    for group in range(min(len(net.weights.units), groups)):
        weights = net.weights.units[group]
        sums = load_units(weights, len(weights) - 1)
        for number in activity.inputs[:count]:
            sums = sums + load_units(weights, number)
        store(activity.units, group, sums)
    for group in range(min(len(net.weights.filters), groups)):
        channels = activity.channels[group]
        _clear_board(net, group, channels)
        for number in activity.inputs[:count]:
            _spread(net, group, channels, number, 1.0)


@inlined
def active_log_odds(net: Net, activity: Activity, mover: int, head: int) -> np.float32:
    """For the position that was last activated."""
    log_odds = net.weights.head_biases[head]
    for group in range(len(net.weights.units)):
        sums = load_units(activity.units, group)
        log_odds += total(
            where_positive(sums, sums) * load_units(net.weights.unit_outputs[group], head)
        )
    for group in range(len(net.weights.filters)):
        output = mover * len(net.weights.head_biases) + head
        log_odds += _board_log_odds(net, group, activity.channels[group], output)
    return np.float32(log_odds)


@inlined
def move_score(net: Net, activity: Activity, move: int) -> np.float32:
    """Return the policy's log-odds for a move of the net's, in the position last activated."""
    weights, square, sums = net.weights, net.shape.move_squares[move], load_units(activity.units, 0)
    log_odds = total(where_positive(sums, sums) * load_units(weights.move_units, move))
    if square != NOWHERE and len(weights.filters):
        near = load_channels(activity.channels, square)
        reads = load_channels(weights.move_channels, net.shape.move_kinds[move])
        log_odds += total(where_positive(near, near) * reads)
    return np.float32(log_odds + weights.move_biases[move])
