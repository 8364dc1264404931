"""Batches of the choices that roles have to make, and what a judge says of them.

A judge is a function that scores every legal move of such a batch, as a network does.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import runs
from gdl.runs import Places, Reals
from gdl.simulator import Expansion, Handles, Simulator


class Choices(NamedTuple):
    """n choices, each a role with its legal moves in a state. Two may have the same state."""

    simulator: Simulator
    handles: Handles
    """[n]"""
    rows: Places
    """[n] In the `Expansion` that these were taken from."""
    roles: Places
    """[n]"""
    counts: NDArray[np.int32]
    """[n] Of legal moves."""
    moves: NDArray[np.int32]
    """[sum of counts] The simulator's numbers."""
    places: Places
    """[sum of counts] Of those moves in `Expansion.legal_moves`."""

    def only(self, chosen: NDArray[np.bool_]) -> "Choices":
        own = np.repeat(chosen, self.counts)
        by_choice = (each[chosen] for each in (self.handles, self.rows, self.roles, self.counts))
        return Choices(self.simulator, *by_choice, self.moves[own], self.places[own])  # type: ignore[arg-type,call-arg]


class Judgement(NamedTuple):
    scores: Reals
    """For each of `Choices.moves`; the higher, the better. A network's are log-odds."""
    values: Reals
    """[n, roles] The goals to expect."""
    move_values: Reals | None = None
    """The goal to expect after each move, from a judge that knows."""
    top_is_legal: NDArray[np.bool_] | None = None
    """[n] From a judge that scores illegal moves too: whether a legal one came first."""


Judge = Callable[[Choices], Judgement]


def choices_at(
    simulator: Simulator, handles: Handles, expansion: Expansion, rows: Places, roles: Places
) -> Choices:
    counts = expansion.legal_counts[rows, roles]
    places = runs.spans(runs.starts(expansion.legal_counts)[rows, roles], counts)
    moves = expansion.legal_moves[places]
    return Choices(simulator, handles[rows], rows, roles, counts, moves, places)


def open_choices(
    simulator: Simulator, handles: Handles, expansion: Expansion, chance_role: int | None
) -> Choices:
    """Return each role but chance that has more than one move, in the states that go on."""
    chooses = (expansion.legal_counts > 1) & expansion.is_open[:, None]
    if chance_role is not None:
        chooses[:, chance_role] = False
    return choices_at(simulator, handles, expansion, *np.nonzero(chooses))
