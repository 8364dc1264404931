"""Evaluators made from a user's playout policy or leaf evaluator.

A plain function is called with terms. A numba function is called with rows of integers, as
`ggp_player.hooks` describes them, from compiled code.
"""

import functools
import random
import time
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted
from numpy.typing import NDArray

from gdl import Game, GdlError, Move, Role, State
from gdl.simulator import DEFAULT_STEP_LIMIT, Simulator
from ggp_player.hooks import TERM_WIDTH, Rows, encode_all
from ggp_player.search.evaluation import Evaluator, Leaves
from ggp_player.search.user_code.compiled_playouts import CompiledPlayouts, no_index_error
from ggp_player.search.user_code.selection import seed_global_generators

_Numbers = NDArray[np.int32]


class _Hook:
    def __init__(self, function: Callable[..., Any], game: Game) -> None:
        self._function = function
        self._game = game


class _LeafEvaluator(_Hook):
    _simulator: Simulator | None = None

    def __call__(self, leaves: Leaves) -> NDArray[np.float64]:
        simulator, roles = leaves.simulator, len(self._game.roles)
        if is_jitted(self._function):
            counts, numbers = simulator.fluent_numbers(leaves.handles)
            table = self._table_up_to(int(numbers.max(initial=-1)), simulator)
            loop = _evaluation_loop(self._function)
            values = loop(counts, numbers, table, roles, leaves.seed % 2**32)
        else:
            states = map(simulator.state, leaves.handles.tolist())
            values = np.array([self._function(self._game, state) for state in states], float)
        if values.shape != (len(leaves.handles), roles) or not np.isfinite(values).all():
            raise ValueError(f"{self._function.__name__} must return a finite goal for each role")
        return values  # type: ignore[no-any-return]

    def _table_up_to(self, number: int, simulator: Simulator) -> Rows:
        """Return the rows of the fluents, by number. A change of engine brings new numbers."""
        if simulator is not self._simulator:
            self._simulator, self._table = simulator, encode_all([])
        if unseen := range(len(self._table), number + 1):
            self._table = np.vstack([self._table, encode_all(map(simulator.fluent, unseen))])
        return self._table


class _NumbaPlayouts(_Hook):
    _on_circuit: CompiledPlayouts | None = None

    def __call__(self, leaves: Leaves) -> NDArray[np.float64]:
        seed_global_generators(leaves.seed % 2**32)
        if not (simulator := leaves.simulator).survey:
            return _PythonPlayouts(self._choose_among_terms, self._game)(leaves)
        if not self._on_circuit or self._on_circuit.simulator is not simulator:
            self._on_circuit = CompiledPlayouts(self._function, simulator, leaves.chance_role)
        return self._on_circuit(leaves)

    def _choose_among_terms(
        self, game: Game, state: State, role: Role, moves: Sequence[Move], _: random.Random
    ) -> Move:
        index = self._function(encode_all(sorted(state)), game.roles.index(role), encode_all(moves))
        if not 0 <= index < len(moves):
            raise no_index_error(self._function)
        return moves[int(index)]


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
    return (_NumbaPlayouts if is_jitted(function) else _PythonPlayouts)(function, game)


@functools.cache
def _evaluation_loop(evaluate: Any) -> Any:
    def loop(counts: _Numbers, numbers: _Numbers, table: Rows, roles: int, seed: int) -> Any:
        np.random.seed(seed)
        values, first = np.empty((len(counts), roles)), 0
        for leaf, count in enumerate(counts):
            fluents = np.empty((count, TERM_WIDTH), np.int64)
            for row in range(count):
                for column in range(TERM_WIDTH):
                    fluents[row, column] = table[numbers[first + row], column]
            for role in range(roles):
                values[leaf, role] = evaluate(fluents, role)
            first += count
        return values

    return numba.njit(loop)
