"""Numbers that tell information sets apart.

An *information set* is all the histories that look the same to a role. Its *key* is a hash of the
role's own moves and percepts so far, and is the same on either engine.
"""

import functools
import hashlib
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from gdl import Term, runs
from gdl.simulator import Handles, Simulator

Keys = NDArray[np.uint64]
JointMoves = NDArray[np.int32]
"""[rows, roles] The simulator's numbers."""

_MULTIPLIERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)


@functools.lru_cache(maxsize=2**16)
def term_key(term: Term) -> int:
    return int.from_bytes(hashlib.blake2b(term.key.encode(), digest_size=8).digest())


def percepts_key(percepts: Iterable[Term]) -> np.uint64:
    return np.uint64(sum(map(term_key, set(percepts))) % 2**64)


def extended(keys: Keys, moves: Keys, percepts: Keys) -> Keys:
    """Return the keys one turn on."""
    for part, multiplier in zip((moves, percepts), _MULTIPLIERS, strict=True):
        keys = (keys ^ part) * multiplier
        keys ^= keys >> np.uint64(29)
    return keys


class _Table:
    """A number for each of a simulator's. Prolog numbers terms as it meets them, so this grows."""

    def __init__(self, look_up: Callable[[int], int]) -> None:
        self._look_up, self._values = look_up, np.zeros(0, np.uint64)

    def __call__(self, numbers: NDArray[np.int32]) -> Keys:
        if unseen := range(len(self._values), int(numbers.max(initial=-1)) + 1):
            more = np.array([self._look_up(number) for number in unseen], np.uint64)
            self._values = np.concatenate([self._values, more])
        return self._values[numbers]


class Hasher:
    """Gives the keys of a simulator's moves and percepts."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self.moves = _Table(lambda number: term_key(simulator.move(number)))
        self._percepts = _Table(lambda number: term_key(simulator.percept(number)[1]))
        self._observers = _Table(lambda number: simulator.percept(number)[0])

    def percepts(self, parents: Handles, joint_moves: JointMoves) -> Keys:
        """Return the `percepts_key` of what each role would see [rows, roles]."""
        rows, roles, keys = self._perceived(parents, joint_moves)
        sums = np.zeros(joint_moves.size, np.uint64)
        np.add.at(sums, rows * joint_moves.shape[1] + roles, keys)
        return sums.reshape(joint_moves.shape)

    def after(self, keys: Keys, parents: Handles, joint_moves: JointMoves) -> Keys:
        """Return each role's key [rows, roles] once these moves are made."""
        return extended(keys, self.moves(joint_moves), self.percepts(parents, joint_moves))

    def differences(
        self, parents: Handles, joint_moves: JointMoves, role: int, percepts: tuple[Term, ...]
    ) -> NDArray[np.int64]:
        """Return by how many percepts each row departs from those that a role had."""
        rows, roles, keys = self._perceived(parents, joint_moves)
        had = np.array([term_key(each) for each in percepts], np.uint64)
        costs = np.where(np.isin(keys, had), -1, 1) * (roles == role)
        return len(had) + np.bincount(rows, costs, len(parents)).astype(np.int64)

    def _perceived(
        self, parents: Handles, joint_moves: JointMoves
    ) -> tuple[runs.Places, runs.Places, Keys]:
        counts, numbers = self._simulator.perceive(parents, joint_moves)
        return runs.owners(counts), self._observers(numbers).view(np.int64), self._percepts(numbers)


def nth_joint_moves(
    counts: runs.Counts, numbers: NDArray[np.floating] | runs.Places
) -> runs.Places:
    """Return each role's choice [rows, roles] in a row's nth joint move, given their `counts`."""
    choices = np.empty(counts.shape, np.int64)
    for role in range(counts.shape[1]):
        numbers, choices[:, role] = np.divmod(numbers, counts[:, role])
    return choices
