"""A particle filter: from the states that were possible before a turn to those possible after it.

A *particle* is one state, with its probability. While they are few, all are kept and the filter is
exact. Roles other than ours are taken to move uniformly, as chance does.
"""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import Game, runs
from gdl.simulator import Handles
from ggp_player.hidden.keys import Hasher, JointMoves, Keys, nth_joint_moves, percepts_key, term_key
from ggp_player.hidden.sight import Sight

KEPT_TURNS = 32
"""The particles of so many turns are kept, for a refill to start from."""

_MOST_PARTICLES, _FEWEST_PARTICLES = 4096, 32
_TRIES_PER_PARTICLE = 24
_PROLOG_TRIES_PER_PARTICLE = 8
_PROLOG_MOVES = 6000
"""Prolog lists each particle's legal moves again and again, so all together may have this many."""
_TURN_NANOSECONDS = 2e7
"""About what the circuit may spend on the tries of one turn."""
_MOST_BYTES = 2**26
_REPLACED_ODDS = 0.01

_Weights = NDArray[np.float64]


class Particles(NamedTuple):
    handles: Handles
    weights: _Weights
    keys: Keys
    """[particles, roles] Each role's information set, on one of the ways to that state."""
    is_exact: bool
    """Whether these are all the possible states."""


class _Tries(NamedTuple):
    """Joint moves that may have been made."""

    rows: runs.Places
    """In the particles from before."""
    joint_moves: JointMoves
    weights: _Weights

    def only(self, chosen: NDArray[np.bool_] | runs.Places) -> "_Tries":
        return _Tries(*(each[chosen] for each in self))  # type: ignore[arg-type]


class ParticleFilter:
    def __init__(self, engine: Game, role: int, generator: np.random.Generator) -> None:
        self.engine, self._role, self._generator = engine, role, generator
        if engine.engine == "circuit":
            by_time = _TURN_NANOSECONDS / max(engine.simulator(1).step_nanoseconds, 1)
            by_memory = _MOST_BYTES / engine.state_bytes / (2 * KEPT_TURNS + _TRIES_PER_PARTICLE)
            size = min(_MOST_PARTICLES, by_memory, by_time / _TRIES_PER_PARTICLE)
            self.size = max(int(size), _FEWEST_PARTICLES)
            self._most_tries = _TRIES_PER_PARTICLE * self.size
        else:
            self.size = _FEWEST_PARTICLES
            self._most_tries = _PROLOG_TRIES_PER_PARTICLE * self.size
        self._room = self.size
        """As many particles as the present turn can afford."""
        # Each kept turn has two places, so that a refill that fails spoils nothing.
        first_scratch = 1 + 2 * KEPT_TURNS * self.size
        self.scratch = np.arange(first_scratch, first_scratch + self._most_tries, dtype=np.int32)
        self.simulator = engine.simulator(first_scratch + self._most_tries)
        self.hasher = Hasher(self.simulator)
        self.simulator.store(0, engine.initial_state)
        nothing_seen = np.zeros((1, len(engine.roles)), np.uint64)
        self.start = Particles(np.zeros(1, np.int32), np.ones(1), nothing_seen, is_exact=True)

    def after(
        self,
        before: Particles,
        sight: Sight,
        place: int,
        deadline: float,
        *,
        doubts_move: bool = False,
        is_lenient: bool = False,
    ) -> Particles | None:
        """Return the states that fit a sight and in which play goes on, or None if none is found.

        They are stored at one of 2 * KEPT_TURNS places. If `is_lenient`, those that fit best do.
        """
        doubts_move = doubts_move or sight.move is None
        tries, is_all = self._tries(before, sight, doubts_move)
        if is_lenient and not len(tries.rows):
            tries, is_all = self._tries(before, sight, True)
        tries, is_all_seen = self._fitting(before, tries, sight, deadline, is_lenient)
        if not (len(tries.rows) or is_all or self.engine.engine == "circuit"):
            tries, _ = self._tries(before, sight, doubts_move, only_named=True)
            tries, _ = self._fitting(before, tries, sight, deadline, is_lenient)
        if not len(tries.rows):
            return None
        parents, scratch = before.handles[tries.rows], self.scratch[: len(tries.rows)]
        expansion = self.simulator.expand(parents, tries.joint_moves, scratch)
        if not len(open_rows := np.flatnonzero(expansion.is_open)):
            return None
        open_rows = self._generator.permutation(open_rows)
        _, firsts, same = np.unique(expansion.hashes[open_rows], True, True)
        rows, weights = open_rows[firsts], runs.totals(same, tries.weights[open_rows])
        is_exact = before.is_exact and is_all and is_all_seen and not is_lenient
        if len(rows) > self._room:
            kept, weights = self._thinned(scratch[rows], weights)
            rows, is_exact = rows[kept], False
        handles = np.arange(len(rows), dtype=np.int32) + np.int32(1 + place * self.size)
        parents, joint_moves = parents[rows], tries.joint_moves[rows]
        keys = self.hasher.after(before.keys[tries.rows[rows]], parents, joint_moves)
        self.simulator.expand(parents, joint_moves, handles)
        return Particles(handles, weights / weights.sum(), keys, is_exact)

    def _tries(
        self, before: Particles, sight: Sight, doubts_move: bool, *, only_named: bool = False
    ) -> tuple[_Tries, bool]:
        """Return every joint move in every state, or else an even spread; and which it is."""
        expansion, role = self.simulator.describe(before.handles), self._role
        if self.engine.engine != "circuit":
            affordable = _PROLOG_MOVES * len(before.handles) // (len(expansion.legal_moves) + 1)
            self._room = min(max(affordable, 2), self.size)
        counts = expansion.legal_counts.astype(np.int64)
        starts = runs.starts(counts)
        own_key = np.uint64(term_key(sight.move) if sight.move else 0)
        if not doubts_move:
            places = runs.spans(starts[:, role], counts[:, role])
            is_own = self.hasher.moves(expansion.legal_moves[places]) == own_key
            rows = runs.owners(counts[:, role])[is_own]
            counts[:, role] = 0
            counts[rows, role], starts[rows, role] = 1, places[is_own]
        totals = counts.prod(axis=1, dtype=np.float64)
        is_all = bool(totals.sum() <= self._most_tries)
        legal_moves, kept_shares = expansion.legal_moves, np.ones(len(totals))
        if only_named:
            legal_moves = self._keep_named_moves(legal_moves, starts, counts, sight)
            kept_shares = counts.prod(axis=1, dtype=np.float64) / np.maximum(totals, 1)
            totals = counts.prod(axis=1, dtype=np.float64)
        share = self._most_tries // max(int(np.count_nonzero(totals)), 1)
        taken = (totals if is_all else np.minimum(totals, share)).astype(np.int64)
        rows = runs.owners(taken)
        spread = runs.spans(np.zeros_like(taken), taken) + self._generator.random(len(rows))
        numbers = np.minimum(np.floor(spread * (totals[rows] / taken[rows])), totals[rows] - 1)
        joint_moves = legal_moves[starts[rows] + nth_joint_moves(counts[rows], numbers)]
        weights = (before.weights * kept_shares)[rows] / taken[rows]
        if doubts_move and sight.move:
            is_own = self.hasher.moves(joint_moves[:, role]) == own_key
            weights *= np.where(is_own, counts[rows, role], _REPLACED_ODDS)
        return _Tries(rows, joint_moves, weights), is_all

    def _keep_named_moves(
        self, moves: NDArray[np.int32], starts: runs.Places, counts: runs.Counts, sight: Sight
    ) -> NDArray[np.int32]:
        """Among very many moves, keep those that have all of a percept's arguments, if any do.

        Of thousands of deals one shows us our hand, and Prolog cannot try them all. The moves
        that are kept come first in their runs, and `counts` is cut down to them.
        """
        shown, moves = [each.args for each in sight.percepts if each.args], moves.copy()

        def is_named(number: int) -> bool:
            args = self.simulator.move(number).args
            return any(
                args[at : at + len(part)] == part for part in shown for at in range(len(args))
            )

        for place in zip(*np.nonzero(counts > self._most_tries // self._room), strict=True):
            start = starts[place]
            if named := list(filter(is_named, moves[start : start + counts[place]].tolist())):
                moves[start : start + len(named)], counts[place] = named, len(named)
        return moves

    def _fitting(
        self, before: Particles, tries: _Tries, sight: Sight, deadline: float, is_lenient: bool
    ) -> tuple[_Tries, bool]:
        """Return the tries that bring these percepts, and whether there was time to look at all."""
        is_slow, key = self.engine.engine != "circuit", percepts_key(sight.percepts)
        tries = tries.only(self._generator.permutation(len(tries.rows))) if is_slow else tries
        length = self.simulator.lanes if is_slow else self._most_tries
        misses = [np.zeros(0, np.int64)]
        for first in range(0, len(tries.rows), length):
            part = slice(first, first + length)
            asked = before.handles[tries.rows[part]], tries.joint_moves[part]
            if is_lenient:
                misses.append(self.hasher.differences(*asked, self._role, sight.percepts))
            else:
                misses.append(self.hasher.percepts(*asked)[:, self._role] != key)
            has_enough = sum(int((each == 0).sum()) for each in misses) > 2 * self.size
            if has_enough or time.monotonic() > deadline:
                break
        missed = np.concatenate(misses)
        fitting = np.flatnonzero(missed == (missed.min() if is_lenient and len(missed) else 0))
        most = len(fitting)
        if is_slow:
            most = min(
                2 * self._room, most if time.monotonic() < deadline else self.simulator.lanes
            )
        return tries.only(fitting[:most]), len(missed) == len(tries.rows) and len(fitting) <= most

    def _thinned(self, handles: Handles, weights: _Weights) -> tuple[runs.Places, _Weights]:
        """Pick as many states as there is room for, with weights that are right on average.

        Half of the places go by probability, and half to states with fluents that few others have.
        Without those, the first surprise would leave no state that explains it.
        """
        counts, fluents = self.simulator.fluent_numbers(handles)
        rarity = np.bincount(runs.owners(counts), 1 / np.bincount(fluents)[fluents], len(handles))
        chances = self._room / 2 * (weights / weights.sum() + rarity / max(rarity.sum(), 1))
        chances = np.minimum(chances, 1)
        passed = np.floor(np.cumsum(chances) + self._generator.random())
        kept = np.flatnonzero(np.diff(passed, prepend=0))[: self._room]
        return kept, weights[kept] / chances[kept]
