"""Learn what each fluent is worth, from the playouts of positions in random games.

Fluents share what is learned through their arguments: `(cell a 4 queen)` counts as itself, as a
`cell` with `queen` third, and so on. That finds the worth of a kind of piece from few positions.
"""

import itertools
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gdl import State, Term
from gdl.policy import Policy
from gdl.simulator import Handles, Simulator
from ggp_player.search.evaluation import mean_goals
from ggp_player.search.wandering import wander

_UNIFORM = Policy()
_GAMES = 256
_TURNS_APART = 7
"""Positions of one game that lie closer say much the same. Odd, so that both sides get to move."""
_PLAYOUTS_EACH = 4
_MOST_TURNS = 200
_MOST_FEATURES = 600
_SHRINKAGE = {1: 30.0, 2: 1000.0}
"""Ridge penalties, by how many arguments a feature fixes: special cases must earn their weight."""


class Samples(NamedTuple):
    states: sparse.csr_array
    """[n, fluents]"""
    goals: NDArray[np.float64]
    """[n, roles] The means of their playouts."""


def learn_fluent_values(
    simulator: Simulator,
    start: State,
    scratch: Handles,
    seed: int,
    positions: int,
    deadline: float,
    policy: Policy = _UNIFORM,
) -> NDArray[np.float64] | None:
    """Return `Policy.weights`, from as many of the `positions` as there is time for, if any."""
    assert simulator.survey is not None
    fluents = list(map(simulator.fluent, range(simulator.survey.fluent_count)))
    samples = sample_positions(simulator, start, scratch, seed, positions, deadline, policy)
    if samples is None:
        return None
    states, goals = samples
    sharing, penalties = _features(fluents, np.asarray(states.sum(axis=0)).ravel())
    # The last fluent and the last feature always hold. Fluents are far sparser than features.
    states = sparse.hstack([states, np.ones((states.shape[0], 1))]).tocsr()
    sharing = sparse.block_diag([sharing, [[1.0]]]).tocsr()
    normal = (sharing.T @ (states.T @ states) @ sharing).toarray() + np.diag([*penalties, 1e-9])
    fit = np.linalg.solve(normal, sharing.T @ (states.T @ goals))
    return np.ascontiguousarray(sharing @ fit)


def fluent_matrix(simulator: Simulator, handles: Handles) -> sparse.csr_array:
    """Return which fluents hold in each state [n, fluents]."""
    assert simulator.survey is not None
    counts, numbers = simulator.fluent_numbers(handles)
    rows = np.ones(len(numbers)), numbers, np.concatenate([[0], np.cumsum(counts)])
    return sparse.csr_array(rows, shape=(len(handles), simulator.survey.fluent_count))


def sample_positions(
    simulator: Simulator,
    start: State,
    scratch: Handles,
    seed: int,
    positions: int,
    deadline: float,
    policy: Policy = _UNIFORM,
) -> Samples | None:
    """Play out so many `positions` of random games, or those there is time for."""
    generator = np.random.default_rng(seed)
    states, goals = [], []
    for playing in _spaced_positions(simulator, start, scratch[:_GAMES], generator):
        seed = int(generator.integers(2**63))
        totals, _ = simulator.play_by(policy, playing, _PLAYOUTS_EACH, seed=seed, deadline=deadline)
        if time.monotonic() > deadline:
            break
        goals.append(mean_goals(totals, _PLAYOUTS_EACH))
        states.append(fluent_matrix(simulator, playing))
        if (positions := positions - len(playing)) <= 0:
            break
    return Samples(sparse.vstack(states).tocsr(), np.vstack(goals)) if states else None


def _spaced_positions(
    simulator: Simulator, start: State, handles: Handles, generator: np.random.Generator
) -> Iterator[Handles]:
    turns, has_moves = itertools.count(), True
    while has_moves:
        has_moves = False
        games = itertools.islice(wander(simulator, start, handles, generator), _MOST_TURNS)
        for (playing, _), turn in zip(games, turns, strict=False):
            has_moves = True
            if turn % _TURNS_APART == 0:
                yield playing


def _features(
    fluents: Sequence[Term], seen: NDArray[np.float64]
) -> tuple[sparse.csr_array, list[float]]:
    """Return which fluents count towards each feature [fluents, features], and its penalty."""
    members: dict[tuple[object, ...], list[int]] = {}
    for number, fluent in enumerate(fluents):
        parts = list(enumerate(fluent.args)) or [(0, fluent)]
        for fixed in _SHRINKAGE:
            for pattern in itertools.combinations(parts, fixed):
                members.setdefault((fluent.signature, *pattern), []).append(number)
    kept = sorted(members, key=lambda key: (len(key), -seen[members[key]].sum()))[:_MOST_FEATURES]
    pairs = [(number, place) for place, key in enumerate(kept) for number in members[key]]
    entries = np.ones(len(pairs)), tuple(np.array(pairs, np.int64).reshape(-1, 2).T)
    sharing = sparse.csr_array(entries, shape=(len(fluents), len(kept)))
    return sharing, [_SHRINKAGE[len(key) - 1] for key in kept]
