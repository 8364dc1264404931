"""Evaluators made from a user's playout policy or leaf evaluator.

A plain function is called with terms. A numba function is called with rows of integers, as
`ggp_player.hooks` describes them, from a loop that is compiled around it.
"""

import functools
import random
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import is_jitted
from numpy.typing import NDArray

from gdl import Game, GdlError, State, Term, runs
from gdl.policy import NO_ROLE
from gdl.simulator import DEFAULT_STEP_LIMIT, Simulator
from gdl.walk import Walk
from ggp_player.hooks import TERM_WIDTH, encode
from ggp_player.search.evaluation import Evaluator, Leaves

_Numbers = NDArray[np.int32]
_Rows = NDArray[np.int64]


class _Encoded(NamedTuple):
    """Lists of terms, end to end."""

    starts: NDArray[np.int64]
    """[lists + 1]"""
    numbers: _Numbers
    table: _Rows
    """[distinct terms, TERM_WIDTH] By number."""


class _Encoder:
    """Encodes each of a simulator's fluents, or each of its moves, once."""

    def __init__(self, term: Callable[[int], Term]) -> None:
        self._term = term
        self._table: _Rows = np.zeros((0, TERM_WIDTH), np.int64)

    def __call__(self, counts: _Numbers, numbers: _Numbers) -> _Encoded:
        if unseen := range(len(self._table), int(numbers.max(initial=-1)) + 1):
            self._table = np.vstack([self._table, [encode(self._term(each)) for each in unseen]])
        return _Encoded(np.concatenate([[0], np.cumsum(counts)]), numbers, self._table)


class _Hook:
    def __init__(self, function: Callable[..., Any], game: Game) -> None:
        self._function = function
        self._game = game
        self._simulator: Simulator | None = None

    def _follow(self, simulator: Simulator) -> None:
        """A change of engine brings new numbers."""
        if simulator is not self._simulator:
            self._simulator = simulator
            self._fluents, self._moves = _Encoder(simulator.fluent), _Encoder(simulator.move)


class _LeafEvaluator(_Hook):
    def __call__(self, leaves: Leaves) -> NDArray[np.float64]:
        simulator, roles = leaves.simulator, len(self._game.roles)
        if is_jitted(self._function):
            self._follow(simulator)
            fluents = self._fluents(*simulator.fluent_numbers(leaves.handles))
            values = _evaluation_loop(self._function)(fluents, roles, leaves.seed % 2**32)
        else:
            states = map(simulator.state, leaves.handles.tolist())
            values = np.array([self._function(self._game, state) for state in states], float)
        if values.shape != (len(leaves.handles), roles) or not np.isfinite(values).all():
            raise ValueError(f"{self._function.__name__} must return a finite goal for each role")
        return values  # type: ignore[no-any-return]


class _CompiledPlayouts(_Hook):
    """Steps all of a batch's playouts together, so that the engine still works on batches."""

    def __call__(self, leaves: Leaves) -> NDArray[np.float64]:
        self._follow(leaves.simulator)
        chooser = random.Random(leaves.seed)
        games = [self._play(leaves, chooser) for _ in range(leaves.playouts_each)]
        return np.mean(games, axis=0)  # type: ignore[no-any-return]

    def _play(self, leaves: Leaves, chooser: random.Random) -> NDArray[np.float64]:
        simulator, chance = leaves.simulator, leaves.chance_role
        walk = Walk(simulator, leaves.handles, simulator.describe(leaves.handles), leaves.scratch)
        for _ in range(DEFAULT_STEP_LIMIT):
            if not walk.is_open.any() or time.monotonic() > leaves.deadline:
                break
            counts, picks = walk.expansion.legal_counts, self._choose(simulator, walk, chooser)
            if chance != NO_ROLE:  # A policy has no say over chance.
                dice = np.random.default_rng(chooser.getrandbits(63))
                picks[:, chance] = dice.integers(np.maximum(counts[:, chance], 1))
            walk.step(runs.starts(counts) + picks)
        return walk.goals

    def _choose(self, simulator: Simulator, walk: Walk, chooser: random.Random) -> _Numbers:
        """Return each role's move [rows, roles], as an index into its legal moves."""
        counts, legal_moves = walk.expansion.legal_counts, walk.expansion.legal_moves
        picks = np.zeros_like(counts)
        fluents = self._fluents(*simulator.fluent_numbers(walk.handles))
        moves = self._moves(counts, legal_moves)
        _policy_loop(self._function)(fluents, moves, chooser.getrandbits(32), picks)
        return picks


class _PythonPlayouts(_Hook):
    """A function that takes terms is best served by `Game`, whose states already are terms."""

    def __call__(self, leaves: Leaves) -> NDArray[np.float64]:
        chooser, states = (
            random.Random(leaves.seed),
            map(leaves.simulator.state, leaves.handles.tolist()),
        )
        repeats = range(leaves.playouts_each)
        goals = [[self._play(state, leaves, chooser) for _ in repeats] for state in states]
        return np.array(goals, np.float64).mean(axis=1)  # type: ignore[no-any-return]

    def _play(self, state: State, leaves: Leaves, chooser: random.Random) -> Sequence[float]:
        game = self._game
        for _ in range(DEFAULT_STEP_LIMIT):
            if game.is_terminal(state):
                return game.scores(state)
            if time.monotonic() > leaves.deadline or not all(legal := game.all_legal_moves(state)):
                break
            moves = [own[0] for own in legal]
            for role, own in enumerate(legal):
                if role == leaves.chance_role:  # A policy has no say over chance.
                    moves[role] = chooser.choice(own)
                elif len(own) > 1:
                    moves[role] = self._function(game, state, game.roles[role], own, chooser)
            try:
                state = game.next_state(state, moves)
            except GdlError:
                wrong = next(
                    move for move, own in zip(moves, legal, strict=True) if move not in own
                )
                raise ValueError(
                    f"{self._function.__name__} returned {wrong!r}, no legal move"
                ) from None
        return [leaves.simulator.unfinished_goal] * len(game.roles)


def leaf_evaluator(function: Callable[..., Any], game: Game) -> Evaluator:
    return _LeafEvaluator(function, game)


def policy_playouts(function: Callable[..., Any], game: Game) -> Evaluator:
    return (_CompiledPlayouts if is_jitted(function) else _PythonPlayouts)(function, game)


@numba.njit  # type: ignore[untyped-decorator]
def _rows(terms: _Encoded, which: int) -> _Rows:
    start = terms.starts[which]
    rows = np.empty((terms.starts[which + 1] - start, TERM_WIDTH), np.int64)
    for row in range(len(rows)):
        for column in range(TERM_WIDTH):
            rows[row, column] = terms.table[terms.numbers[start + row], column]
    return rows


@functools.cache
def _evaluation_loop(evaluate: Any) -> Any:
    def loop(fluents: _Encoded, roles: int, seed: int) -> NDArray[np.float64]:
        np.random.seed(seed)
        values = np.empty((len(fluents.starts) - 1, roles))
        for leaf in range(len(values)):
            state = _rows(fluents, leaf)
            for role in range(roles):
                values[leaf, role] = evaluate(state, role)
        return values

    return numba.njit(loop)


@functools.cache
def _policy_loop(policy: Any) -> Any:
    def loop(fluents: _Encoded, moves: _Encoded, seed: int, picks: _Numbers) -> None:
        np.random.seed(seed)
        lanes, roles = picks.shape
        for lane in range(lanes):
            for role in range(roles):
                which = lane * roles + role
                count = moves.starts[which + 1] - moves.starts[which]
                index = policy(_rows(fluents, lane), role, _rows(moves, which)) if count > 1 else 0
                if count and not 0 <= index < count:
                    raise ValueError("the playout policy must return the index of a move")
                picks[lane, role] = index

    return numba.njit(loop)
