"""Find a game's pieces, if it has some that are taken, and learn what each kind is worth.

Random playouts make little of a lost piece, where good play makes much of it. So only the
proportions are learned from them, and the scale is fixed.
"""

import itertools
import time
from collections import Counter
from dataclasses import dataclass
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
_MOST_CHANGES = 0.5
"""Of the turns. Where the counts change more often, pieces are placed or turned over."""
_LEAST_TAKEN = 0.05
"""Of all change in worth. Placing, crowning and forced moves can leave as little as 0.13."""
_POSITIONS = 8_000
_FEWEST_POSITIONS = 1_000
_SHRINKAGE = 30.0
_LEAST_CORRELATION = 0.08
"""With the playouts' goals. In breakthrough, where the count helps much, it is only 0.2."""
_TYPICAL_PIECE = 0.4
"""Under the tanh: being one ahead is worth 69."""


@dataclass(frozen=True)
class Material:
    """A `StaticEvaluation`."""

    worth: NDArray[np.float64]
    """[fluents]"""
    level: float
    """The total at which it is 50: that of the position in which it was learned."""
    weight: float = 2.0

    def __call__(
        self, simulator: Simulator, handles: Handles, goals: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        totals = fluent_matrix(simulator, handles) @ self.worth
        return np.asarray(NEUTRAL_GOAL * (1 + np.tanh(totals - self.level)))


class _Turns(NamedTuple):
    """Of some random games."""

    changes: sparse.csr_array
    """[turns, fluents]"""
    movers: NDArray[np.int32]
    """[turns] 1 where the first role chose, and -1 where the second did."""
    times_held: NDArray[np.float64]
    """[fluents]"""


def learn_material(
    simulator: Simulator, start: State, scratch: Handles, seed: int, deadline: float
) -> Material | None:
    """Return None unless two roles share 100, and it pays to take pieces. Overwrites `scratch`."""
    if (found := _find_pieces(simulator, start, scratch, seed, deadline)) is None:
        return None
    kinds, turns = found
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
    tells_little = (centred @ worth).std() < _LEAST_CORRELATION * goals[:, 0].std()
    if tells_little or not _taking_pays(turns, kinds, worth):
        return None
    by_fluent = kinds @ (worth * _TYPICAL_PIECE / typical)
    return Material(by_fluent, float((fluent_matrix(simulator, scratch[:1]) @ by_fluent)[0]))


def _taking_pays(turns: _Turns, kinds: sparse.csr_array, worth: NDArray[np.float64]) -> bool:
    """Whether movers gain by what leaves the board: not by what they add, and not by losing it."""
    changes = (turns.changes @ kinds).toarray()
    gain_by_taking = turns.movers @ (np.minimum(changes, 0) @ worth)
    return bool(gain_by_taking > _LEAST_TAKEN * np.abs(changes @ worth).sum())


def _find_pieces(
    simulator: Simulator, start: State, scratch: Handles, seed: int, deadline: float
) -> tuple[sparse.csr_array, _Turns] | None:
    """Return which fluents are of each kind [fluents, kinds], and the turns that showed it.

    The board is the relation of which most fluents hold. A piece is told by the arguments whose
    counts change, but seldom: a move changes where a piece is far more often than what there is.
    """
    assert simulator.survey is not None
    fluents = list(map(simulator.fluent, range(simulator.survey.fluent_count)))
    for games in (_GAMES, _PATIENT_GAMES):
        turns = _random_turns(simulator, start, scratch[:games], seed, deadline)
        if turns is None or not fluents:
            break
        held: Counter[Signature] = Counter()
        for fluent, count in zip(fluents, turns.times_held.tolist(), strict=True):
            held[fluent.signature] += count
        ((board, _),) = held.most_common(1)
        shares = [
            _share_changed(turns.changes @ _by_arguments(fluents, board, [place]))
            for place in range(board[1])
        ]
        if places := [place for place, share in enumerate(shares) if 0 < share < _MOST_CHANGES]:
            return _by_arguments(fluents, board, places), turns
        if all(shares):
            break
    return None


def _random_turns(
    simulator: Simulator, start: State, handles: Handles, seed: int, deadline: float
) -> _Turns | None:
    games = wander(simulator, start, handles, np.random.default_rng(seed))
    changes, leads, times_held, last = [], [], 0, None
    for playing, found in itertools.islice(games, _TURNS):
        states = fluent_matrix(simulator, playing)
        if last is not None:
            rows = np.searchsorted(last[0], playing)
            changes.append(states - last[1][rows])
            leads.append(last[2][rows, 0] - last[2][rows, -1])
        last, times_held = (playing, states, found.legal_counts), times_held + states.sum(axis=0)
        if time.monotonic() > deadline:
            return None
    if not changes:
        return None
    return _Turns(sparse.vstack(changes), np.sign(np.concatenate(leads)), np.asarray(times_held))


def _share_changed(changes: sparse.csr_array) -> float:
    return float((abs(changes).sum(axis=1) > 0).mean())


def _by_arguments(fluents: list[Term], board: Signature, places: list[int]) -> sparse.csr_array:
    rows = [number for number, fluent in enumerate(fluents) if fluent.signature == board]
    keys = [" ".join(fluents[row].args[place].key for place in places) for row in rows]
    names, columns = np.unique(keys, return_inverse=True)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(fluents), len(names)))
