"""Evaluators made from a user's playout policy or leaf evaluator.

A plain function is called with terms. A numba function is called with rows of integers, as
`ggp_player.hooks` describes them, from a loop that is compiled around it.
"""

import functools
import random
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import is_jitted
from numpy.typing import NDArray

from gdl import Game, Term
from gdl.policy import NO_ROLE
from gdl.simulator import DEFAULT_STEP_LIMIT, Expansion, Handles, Simulator
from ggp_player.hooks import TERM_WIDTH, encode
from ggp_player.search.evaluation import Evaluator, Leaves
from ggp_player.search.tree import NEUTRAL_GOAL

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


class _PolicyPlayouts(_Hook):
    """Steps all of a batch's playouts together, so that the engine still works on batches."""

    def __call__(self, leaves: Leaves) -> NDArray[np.float64]:
        self._follow(leaves.simulator)
        chooser = random.Random(leaves.seed)
        games = [self._play(leaves, chooser) for _ in range(leaves.playouts_each)]
        return np.mean(games, axis=0)  # type: ignore[no-any-return]

    def _play(self, leaves: Leaves, chooser: random.Random) -> NDArray[np.float64]:
        simulator, handles = leaves.simulator, leaves.handles
        goals = np.full((len(handles), len(self._game.roles)), NEUTRAL_GOAL)
        playing = np.arange(len(handles))
        expansion = simulator.describe(handles)
        for _ in range(DEFAULT_STEP_LIMIT):
            goals[playing[expansion.terminal]] = expansion.goals[expansion.terminal]
            goes_on = expansion.legal_counts.min(axis=1) > 0
            if not goes_on.any() or time.monotonic() > leaves.deadline:
                break
            joint_moves = self._choose(simulator, handles, expansion, goes_on, chooser)
            if leaves.chance_role != NO_ROLE:
                _roll(joint_moves, expansion, leaves.chance_role, chooser)
            playing = playing[goes_on]
            parents, handles = handles[goes_on], leaves.scratch[playing]
            expansion = simulator.expand(parents, joint_moves[goes_on], handles)
        return goals

    def _choose(
        self,
        simulator: Simulator,
        handles: Handles,
        expansion: Expansion,
        goes_on: NDArray[np.bool_],
        chooser: random.Random,
    ) -> _Numbers:
        joint_moves = np.zeros_like(expansion.legal_counts)
        if is_jitted(self._function):
            fluents = self._fluents(*simulator.fluent_numbers(handles))
            moves = self._moves(expansion.legal_counts, expansion.legal_moves)
            _policy_loop(self._function)(fluents, moves, chooser.getrandbits(32), joint_moves)
            return joint_moves
        legal = np.split(expansion.legal_moves, np.cumsum(expansion.legal_counts)[:-1])
        for row in np.flatnonzero(goes_on).tolist():
            state = simulator.state(int(handles[row]))
            for index, role in enumerate(self._game.roles):
                numbers = legal[row * len(self._game.roles) + index].tolist()
                options = {simulator.move(number): number for number in numbers}
                move = next(iter(options))
                if len(options) > 1:
                    move = self._function(self._game, state, role, tuple(options), chooser)
                if move not in options:
                    raise ValueError(f"{self._function.__name__} returned {move!r}, no legal move")
                joint_moves[row, index] = options[move]
        return joint_moves


def _roll(joint_moves: _Numbers, expansion: Expansion, role: int, chooser: random.Random) -> None:
    """Replace a role's moves with uniform ones: a policy has no say over chance."""
    counts = expansion.legal_counts
    starts = (np.cumsum(counts) - counts.ravel()).reshape(counts.shape)
    rows = np.flatnonzero(counts[:, role])
    picks = np.random.default_rng(chooser.getrandbits(63)).integers(counts[rows, role])
    joint_moves[rows, role] = expansion.legal_moves[starts[rows, role] + picks]


def leaf_evaluator(function: Callable[..., Any], game: Game) -> Evaluator:
    return _LeafEvaluator(function, game)


def policy_playouts(function: Callable[..., Any], game: Game) -> Evaluator:
    return _PolicyPlayouts(function, game)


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
    def loop(fluents: _Encoded, moves: _Encoded, seed: int, joint_moves: _Numbers) -> None:
        np.random.seed(seed)
        lanes, roles = joint_moves.shape
        for lane in range(lanes):
            for role in range(roles):
                which = lane * roles + role
                count = moves.starts[which + 1] - moves.starts[which]
                index = policy(_rows(fluents, lane), role, _rows(moves, which)) if count > 1 else 0
                if count and not 0 <= index < count:
                    raise ValueError("the playout policy must return the index of a move")
                if count:
                    joint_moves[lane, role] = moves.numbers[moves.starts[which] + index]

    return numba.njit(loop)
