"""Value positions by the net's values of their children."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.runtime.positions import (
    LANES,
    NOBODY,
    SEVERAL,
    Children,
    Positions,
    Stepper,
    find_chooser,
    is_terminal,
    new_children,
    work_out,
)
from gdl.jit import allocating_kernel, inlined
from gdl.simulator import Expansion, Handles, Simulator
from ggp_player.search.value_net.candidates import add_candidates, first_joint_move, score_moves
from ggp_player.search.value_net.forward import (
    Activity,
    evaluate,
    find_log_odds,
    log_odds_for,
    new_activity,
    sigmoid,
)
from ggp_player.search.value_net.net import Net, Values

ALL_MOVES = 2**30
_DOUBT = 0.005
"""A move that was not tried counts as the worst that was, less this for each unit of its score."""

_DOUBT_AT_ONCE = 0.02
"""Where several roles choose, what a unit of a move's score is taken to be worth."""


class Lookahead(NamedTuple):
    """Of some positions. The last two have the rows of `Expansion.legal_moves`."""

    values: Values
    move_values: Values
    """Where several roles choose, each move has only its own role's."""
    scores: NDArray[np.float32]
    """The policy's, where it was asked; and otherwise 0."""


@inlined
def back_up_row(
    children: Values, first: int, end: int, chooser: int, is_chance: bool, values: Values, row: int
) -> None:
    """Give a row of `values` the chooser's best child's, or chance's mean.

    A child without a value is taken to leave the row as it stands. A chooser without a column wants
    the first role's value low.
    """
    column, sign = (chooser, 1) if chooser < values.shape[1] else (0, -1)
    best, most = first, -np.inf
    for child in range(first, end):
        value = children[child, column]
        merit = sign * (values[row, column] if np.isnan(value) else value)
        if merit > most:
            best, most = child, merit
    for role in range(values.shape[1]):
        value = children[first:end, role].mean() if is_chance else children[best, role]
        if not np.isnan(value):
            values[row, role] = value


class Valuer:
    """One thread's room for looking ahead, with any net of one shape."""

    def __init__(
        self, simulator: Simulator, net: Net, chance_role: int, batch: int = 4 * LANES
    ) -> None:
        self._simulator, self._chance_role, self._batch = simulator, chance_role, batch
        self._children = new_children(simulator.stepper, batch)
        self._activity = new_activity(net, self._children)

    def look_ahead(
        self, net: Net, handles: Handles, found: Expansion, most_moves: int = ALL_MOVES
    ) -> Lookahead:
        """A net that has a policy tries only the `most_moves` of a role that it likes best."""
        stepper, positions = self._simulator.stepper, self._simulator.positions(handles)
        room = self._children, self._activity, self._batch
        return _look_ahead(
            net, stepper, positions, *room, most_moves, self._chance_role, found.legal_counts
        )


@allocating_kernel
def _look_ahead(
    net: Net,
    stepper: Stepper,
    positions: Positions,
    children: Children,
    activity: Activity,
    batch: int,
    most_moves: int,
    chance_role: int,
    legal_counts: NDArray[np.int32],
) -> Lookahead:
    roles, moves = legal_counts.shape[1], legal_counts.sum()
    values = np.empty((len(positions), roles), np.float32)
    found = Lookahead(values, np.zeros((moves, roles), np.float32), np.zeros(moves, np.float32))
    child_values = np.empty((len(children.parents), roles), np.float32)
    choosers = np.empty(len(positions), np.int64)
    first_moves = np.zeros(len(positions) + 1, np.int64)
    end = 0
    while end < len(positions):
        children.used[0] = 0
        while end < len(positions) and children.used[0] < batch:
            first, is_over = first_moves[end], is_terminal(stepper, positions, end)
            first_moves[end + 1] = first + legal_counts[end].sum()
            chooser = NOBODY if is_over else find_chooser(stepper, positions, end, children)
            most = most_moves if net.shape.candidates[0] and chooser != chance_role else ALL_MOVES
            if chooser == SEVERAL or (chooser >= 0 and legal_counts[end, chooser] > most):
                score_moves(net, positions, end, children, activity, chance_role)
                for place in range(first_moves[end + 1] - first):
                    found.scores[first + place] = activity.scores[place]
            if chooser == SEVERAL:
                find_log_odds(net, stepper, positions[end : end + 1], activity)
                for role in range(roles):
                    values[end, role] = sigmoid(log_odds_for(net, activity, 0, role))
                _guess_moves(found, end, first, legal_counts[end])
            elif chooser >= 0:
                first_joint_move(children, activity)
                add_candidates(children, activity, end, chooser, most, 0)
            choosers[end], end = chooser, end + 1
        work_out(stepper, positions, children)
        evaluate(net, stepper, children, activity, child_values)
        child = 0
        while child < children.used[0]:
            row, first = children.parents[child], child
            while child < children.used[0] and children.parents[child] == row:
                child += 1
            chooser = choosers[row]
            back_up_row(child_values, first, child, chooser, chooser == chance_role, values, row)
            own = first_moves[row] + chooser, legal_counts[row, chooser]
            _note_moves(found, child_values[first:child], activity.places[first:], chooser, own)
    return found


@inlined
def _guess_moves(found: Lookahead, row: int, first: int, counts: NDArray[np.int32]) -> None:
    """Where several choose, a role's likeliest move has the position's value, and others less."""
    for role, count in enumerate(counts):
        highest = -np.inf
        for move in range(first, first + count):
            highest = max(highest, found.scores[move])
        for move in range(first, first + count):
            doubt = _DOUBT_AT_ONCE * (highest - found.scores[move])
            found.move_values[move, role] = found.values[row, role] - doubt
        first += count


@inlined
def _note_moves(
    found: Lookahead, tried: Values, places: NDArray[np.int32], chooser: int, own: tuple[int, int]
) -> None:
    """`own` is the chooser's first legal move, and their number."""
    first, count = own
    if len(tried) < count:
        worst, lowest = 0, found.scores[first + places[len(tried) - 1]]
        for child in range(len(tried)):
            worst = child if tried[child, chooser] < tried[worst, chooser] else worst
        for move in range(first, first + count):
            for role in range(tried.shape[1]):
                doubt = _DOUBT * (lowest - found.scores[move]) * (role == chooser)
                found.move_values[move, role] = tried[worst, role] - doubt
    for child in range(len(tried)):
        for role in range(tried.shape[1]):
            found.move_values[first + places[child], role] = tried[child, role]
