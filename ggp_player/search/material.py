"""Find a game's pieces, if it has some that are taken, and learn what each kind is worth.

Random playouts make little of a lost piece, where good play makes much of it. So only the
proportions are learned from them, and the scale is fixed.
"""

import itertools
import time
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gdl import State, Term
from gdl.simulator import Handles, Simulator
from gdl.terms import Signature
from ggp_player.search.fluent_values import fluent_matrix, sample_positions
from ggp_player.search.tree import BEST_GOAL, NEUTRAL_GOAL
from ggp_player.search.wandering import wander

_GAMES = 16
_PATIENT_GAMES = 256
"""For where the first games took nothing: in Abalone about one in fifty does."""
_TURNS = 48
_MOST_CHANGES = 0.4
"""Of the turns. Where the counts change more often, pieces are placed or turned over."""
_POSITIONS = 8_000
_FEWEST_POSITIONS = 1_000
_SHRINKAGE = 30.0
_TYPICAL_PIECE = 0.4
"""Under the tanh: being one ahead is worth 69."""


class Material(NamedTuple):
    """An evaluation for the first of two roles."""

    worth: NDArray[np.float64]
    """[fluents]"""
    level: float
    """The total at which it is 50: that of the position in which it was learned."""

    def __call__(self, simulator: Simulator, handles: Handles) -> NDArray[np.float64]:
        totals = fluent_matrix(simulator, handles) @ self.worth
        return np.asarray(NEUTRAL_GOAL * (1 + np.tanh(totals - self.level)))


def learn_material(
    simulator: Simulator, start: State, scratch: Handles, seed: int, deadline: float
) -> Material | None:
    """Return None unless pieces are taken, and two roles share 100. Overwrites `scratch`."""
    kinds = _kinds_of_piece(simulator, start, scratch, seed, deadline)
    if kinds is None:
        return None
    samples = sample_positions(simulator, start, scratch, seed, _POSITIONS, deadline)
    if samples is None or len(samples.goals) < _FEWEST_POSITIONS:
        return None
    goals = samples.goals
    if not np.allclose(goals.sum(axis=1), BEST_GOAL):
        return None
    counts = (samples.states @ kinds).toarray()
    centred = counts - counts.mean(axis=0)
    normal = centred.T @ centred + _SHRINKAGE * np.eye(counts.shape[1])
    worth = np.linalg.solve(normal, centred.T @ goals[:, 0])
    # Weighted by how much each count varies, which leaves out what is never taken.
    if not (typical := np.average(np.abs(worth), weights=centred.var(axis=0) + 1e-9)):
        return None
    by_fluent = kinds @ (worth * _TYPICAL_PIECE / typical)
    return Material(by_fluent, float((fluent_matrix(simulator, scratch[:1]) @ by_fluent)[0]))


def _kinds_of_piece(
    simulator: Simulator, start: State, scratch: Handles, seed: int, deadline: float
) -> sparse.csr_array | None:
    """Return which fluents are of each kind [fluents, kinds].

    The board is the relation with most fluents in the state. A piece is told by the arguments
    whose counts change, but seldom: a move changes where a piece is far more often than what it is.
    """
    assert simulator.survey is not None
    if not start:
        return None
    fluents = list(map(simulator.fluent, range(simulator.survey.fluent_count)))
    ((board, _),) = Counter(fluent.signature for fluent in sorted(start)).most_common(1)
    for games in (_GAMES, _PATIENT_GAMES):
        changes = _random_changes(simulator, start, scratch[:games], seed, deadline)
        if changes is None:
            break
        shares = [
            _share_changed(changes @ _by_arguments(fluents, board, [place]))
            for place in range(board[1])
        ]
        if places := [place for place, share in enumerate(shares) if 0 < share < _MOST_CHANGES]:
            return _by_arguments(fluents, board, places)
        if all(shares):
            break
    return None


def _random_changes(
    simulator: Simulator, start: State, handles: Handles, seed: int, deadline: float
) -> sparse.csr_array | None:
    """Return what the turns of some random games did to the fluents [turns, fluents]."""
    games = wander(simulator, start, handles, np.random.default_rng(seed))
    steps, last = [], None
    for playing, _ in itertools.islice(games, _TURNS):
        states = fluent_matrix(simulator, playing)
        if last is not None:
            steps.append(states - last[1][np.searchsorted(last[0], playing)])
        last = playing, states
        if time.monotonic() > deadline:
            return None
    return sparse.vstack(steps) if steps else None


def _share_changed(changes: sparse.csr_array) -> float:
    return float((abs(changes).sum(axis=1) > 0).mean())


def _by_arguments(fluents: list[Term], board: Signature, places: list[int]) -> sparse.csr_array:
    rows = [number for number, fluent in enumerate(fluents) if fluent.signature == board]
    keys = [" ".join(fluents[row].args[place].key for place in places) for row in rows]
    names, columns = np.unique(keys, return_inverse=True)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(fluents), len(names)))
