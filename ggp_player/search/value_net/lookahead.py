"""Value positions by the net's values of their children."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.runtime.positions import (
    LANES,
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
from ggp_player.search.value_net.candidates import (
    add_candidates,
    draw_joint_move,
    first_joint_move,
    score_moves,
)
from ggp_player.search.value_net.forward import Activity, evaluate, new_activity
from ggp_player.search.value_net.net import Net, Values

ALL_MOVES = 2**30
_DOUBT = 0.005
"""A move that was not tried counts as the worst that was, less this for each unit of its score."""


class Lookahead(NamedTuple):
    """Of some positions. The last two have the rows of `Expansion.legal_moves`."""

    values: Values
    move_values: Values
    """Where several roles choose, each is against moves of the others that the policy draws."""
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
        all_moves = len(simulator.stepper.machine.move_roles)
        self._children = new_children(simulator.stepper, batch + all_moves)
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


class _Breadth(NamedTuple):
    most_moves: int
    chance_role: int
    """All of its moves are tried."""


class _Tried(NamedTuple):
    """The children of one position."""

    values: Values
    places: NDArray[np.int32]
    first_move: int
    """The position's, in a `Lookahead`."""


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
    values = np.zeros((len(positions), roles), np.float32)
    found = Lookahead(values, np.zeros((moves, roles), np.float32), np.zeros(moves, np.float32))
    child_values = np.empty((len(children.parents), roles), np.float32)
    first_moves = np.zeros(len(positions) + 1, np.int64)
    for row in range(len(positions)):
        first_moves[row + 1] = first_moves[row] + legal_counts[row].sum()
    breadth = _Breadth(most_moves if net.shape.candidates[0] else ALL_MOVES, chance_role)
    end = 0
    while end < len(positions):
        children.used[0] = 0
        while end < len(positions) and children.used[0] < batch:
            if not is_terminal(stepper, positions, end):
                own_scores = found.scores[first_moves[end] :]
                _ask(net, stepper, positions, end, children, activity, breadth, own_scores)
            end += 1
        work_out(stepper, positions, children)
        evaluate(net, stepper, children, activity, child_values)
        child = 0
        while child < children.used[0]:
            row, first = children.parents[child], child
            while child < children.used[0] and children.parents[child] == row:
                child += 1
            own = slice(first, child)
            tried = _Tried(child_values[own], activity.places[own], first_moves[row])
            _value_parent(found, row, legal_counts[row], tried, chance_role)
    return found


@inlined
def _ask(
    net: Net,
    stepper: Stepper,
    positions: Positions,
    row: int,
    children: Children,
    activity: Activity,
    breadth: _Breadth,
    scores: NDArray[np.float32],
) -> None:
    """Ask for children by the moves of each role that chooses, and fill `scores` if need be."""
    chooser, counts = find_chooser(stepper, positions, row, children), children.legal_counts
    most, chance_role = breadth
    if chooser == SEVERAL or (chooser >= 0 and chooser != chance_role and counts[chooser] > most):
        score_moves(net, positions, row, children, activity, chance_role)
        for place in range(counts.sum()):
            scores[place] = activity.scores[place]
    if chooser == SEVERAL:
        draw_joint_move(children, activity)
    else:
        first_joint_move(children, activity)
    for role, count in enumerate(counts):
        if role == chooser or (chooser == SEVERAL and count > 1):
            tried = ALL_MOVES if role == chance_role else most
            add_candidates(children, activity, row, role, tried, 0)


@inlined
def _value_parent(
    found: Lookahead, row: int, counts: NDArray[np.int32], tried: _Tried, chance_role: int
) -> None:
    """Where several roles choose, it gets the mean of what each makes of it."""
    values, places, first_move = tried
    place = end = choosers = 0
    for chooser, count in enumerate(counts):
        first = end
        while end < len(places) and places[end] < place + count:
            end += 1
        if first < end:
            own = _Tried(values[first:end], places[first:end], first_move)
            _note_moves(found, own, chooser, place, count)
            # Its first child has been read, and now stands for them all.
            back_up_row(values, first, end, chooser, chooser == chance_role, values, first)
            choosers += 1
            for role, value in enumerate(values[first]):
                found.values[row, role] += (value - found.values[row, role]) / choosers
        place += count


@inlined
def _note_moves(found: Lookahead, tried: _Tried, chooser: int, place: int, count: int) -> None:
    """The chooser has `count` legal moves, from `place` among the position's."""
    values, places, first = tried
    if len(values) < count:
        worst, lowest = 0, found.scores[first + places[-1]]
        for child in range(len(values)):
            worst = child if values[child, chooser] < values[worst, chooser] else worst
        for move in range(first + place, first + place + count):
            for role in range(values.shape[1]):
                doubt = _DOUBT * (lowest - found.scores[move]) * (role == chooser)
                found.move_values[move, role] = values[worst, role] - doubt
    for child in range(len(values)):
        for role in range(values.shape[1]):
            found.move_values[first + places[child], role] = values[child, role]
