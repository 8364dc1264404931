"""Have clingo find a plan that reaches a puzzle's best goal: turn by turn, or as a set of moves."""

import contextlib
import itertools
from collections.abc import Generator, Iterable, Iterator
from concurrent import futures
from typing import cast

import clingo
import numpy as np
from numpy.typing import NDArray

from gdl import IllegalMoveError, runs
from gdl.circuit.codegen.formulas import Formula, Literal, Literals
from gdl.simulator import DEFAULT_STEP_LIMIT, Expansion, Handles, Simulator
from ggp_player.search.puzzles.plans import Puzzle, Steps

_OPTIONS = ["--configuration=jumpy", "--sign-def=pos"]
"""Restart often, and try making a move before leaving it out."""
_SLICE_SECONDS = 0.02
_SLICES_FOR_A_HORIZON = 16
"""Showing that there is no short plan can be far harder than finding a longer one."""
_SLICES_IN_ORDER = 12
_FIRST_HORIZON = 6
_MOST_GATES = 200_000
_BYTES_PER_GATE = 700
_MOST_SET_MOVES = 1000
_SETS_TRIED = 8
_LENGTH_PROBES = 64


def turn_by_turn(puzzle: Puzzle) -> Steps:
    """Unroll the circuit for ever more turns (Kautz and Selman, 1992)."""
    simulator, control = puzzle.engine.simulator(1), clingo.Control(_OPTIONS)
    simulator.store(0, puzzle.state)
    with control.backend() as backend:
        formula = Formula(simulator.stepper.machine, backend)
    holds = _flags(simulator, np.zeros(1, np.int32))[0]
    state: Literals = [-formula.false if each else formula.false for each in holds]
    is_playing, wins, turns = -formula.false, [], list[Literals]()
    horizon, most_gates = _FIRST_HORIZON, min(_MOST_GATES, puzzle.memory_bytes // _BYTES_PER_GATE)
    while True:
        with control.backend() as formula.backend:
            while len(turns) <= horizon and is_playing != formula.false:
                if len(formula) > most_gates or len(turns) > DEFAULT_STEP_LIMIT:
                    break
                is_terminal, legal = yield from formula.look(state)
                if is_terminal != formula.false:
                    is_best = yield from _has_best_goal(puzzle, formula, state)
                    wins.append(formula.all_of((is_playing, is_terminal, is_best)))
                is_playing = formula.all_of((is_playing, -is_terminal))
                turns.append(_one_move(formula, legal, is_playing))
                state = yield from formula.move(state, turns[-1])
            is_won = formula.any_of(wins)
        is_last = len(turns) <= horizon
        slices = itertools.count() if is_last else range(_SLICES_FOR_A_HORIZON)
        chosen = yield from _solve(control, is_won, [*itertools.chain(*turns)], slices)
        if chosen is not None:
            puzzle.offer(simulator, (np.flatnonzero(chosen) % len(turns[0])).tolist())
        if chosen is not None or is_last:
            return
        horizon *= 2


def _one_move(formula: Formula, legal: Literals, is_playing: Literal) -> Literals:
    made = [
        each if each == formula.false else formula.all_of((each, is_playing, formula.unknown()))
        for each in legal
    ]
    formula.forbid(formula.at_least(2, made))
    formula.forbid(is_playing, -formula.any_of(made))
    return made


def as_a_set(puzzle: Puzzle) -> Steps:
    """Guess that the order of moves does not matter, as when a grid is filled in.

    Each move is taken to change what it would change now, and to rule out what it would rule out
    now. The guess may be wrong, so the rules check each plan.
    """
    simulator = puzzle.engine.simulator(_MOST_SET_MOVES + 1)
    moves = simulator.store(0, puzzle.state).legal_moves
    if not 1 < len(moves) <= puzzle.affordable(_MOST_SET_MOVES):
        return
    handles = np.arange(len(moves) + 1, dtype=np.int32)
    found = simulator.expand(np.zeros_like(moves), moves[:, None], handles[1:])
    flags, control = _flags(simulator, handles), clingo.Control(_OPTIONS)
    with control.backend() as backend:
        formula = Formula(simulator.stepper.machine, backend)
        made = np.array([formula.unknown() for _ in moves])
        state = []
        for holds, is_changed in zip(flags[0], (flags[1:] != flags[0]).T, strict=True):
            changed = formula.any_of(made[is_changed].tolist())
            state.append(-changed if holds else changed)
        for move, rivals in zip(made.tolist(), _rivals(moves, found), strict=True):
            formula.forbid(move, formula.any_of(made[rivals].tolist()))
            yield 0
        if length := _fixed_length(puzzle, simulator):
            formula.forbid(-formula.at_least(length, made.tolist()))
            formula.forbid(formula.at_least(length + 1, made.tolist()))
        is_best = yield from _has_best_goal(puzzle, formula, state)
    for _ in range(_SETS_TRIED):
        chosen = yield from _solve_in_order(control, is_best, made.tolist())
        if chosen is None:
            chosen = yield from _solve(control, is_best, made.tolist(), itertools.count())
        if chosen is None:
            return
        # A move that ends the game, such as giving up, goes last.
        order = np.argsort(found.terminal[chosen], kind="stable")
        with contextlib.suppress(IllegalMoveError):
            puzzle.offer(simulator, moves[chosen][order].tolist())
        with control.backend() as formula.backend:
            formula.forbid(*np.where(chosen, made, -made).tolist())


def _rivals(moves: NDArray[np.int32], after: Expansion) -> Iterator[NDArray[np.bool_]]:
    """Yield for each move the others that are not legal after it, if the game goes on."""
    still_legal = np.split(after.legal_moves, np.cumsum(after.legal_counts)[:-1])
    for move, legal, is_terminal in zip(moves, still_legal, after.terminal, strict=True):
        yield ~np.isin(moves, legal) & (moves != move) & ~is_terminal


def _fixed_length(puzzle: Puzzle, simulator: Simulator) -> int | None:
    """Return the turns that are left, if random games all take the same."""
    starts = np.zeros(_LENGTH_PROBES, np.int32)
    lengths = simulator.play_out(starts, 1, seed=0, deadline=puzzle.deadline).length_sums
    return int(lengths[0]) if (lengths == lengths[0]).all() else None


def _flags(simulator: Simulator, handles: Handles) -> NDArray[np.bool_]:
    """Return whether each fluent holds in each state."""
    assert simulator.survey is not None
    counts, numbers = simulator.fluent_numbers(handles)
    flags = np.zeros((len(handles), simulator.survey.fluent_count), np.bool_)
    flags[runs.owners(counts), numbers] = True
    return flags


def _has_best_goal(
    puzzle: Puzzle, formula: Formula, state: Literals
) -> Generator[int, None, Literal]:
    (scores,) = yield from formula.scores(state)
    return scores.get(puzzle.best_goal, formula.false)


def _solve_in_order(
    control: clingo.Control, wanted: Literal, literals: Literals
) -> Generator[int, None, NDArray[np.bool_] | None]:
    """Try the moves in their own order for a while, which is enough where solutions abound."""
    solver = cast(clingo.Configuration, control.configuration.solver)
    usual = solver.heuristic, solver.restarts
    solver.heuristic, solver.restarts = "None", "no"
    chosen = yield from _solve(control, wanted, literals, range(_SLICES_IN_ORDER))
    solver.heuristic, solver.restarts = usual
    return chosen


def _solve(
    control: clingo.Control, wanted: Literal, literals: Literals, slices: Iterable[int]
) -> Generator[int, None, NDArray[np.bool_] | None]:
    """Return which `literals` hold in a solution. clingo keeps what it learns in each slice."""
    solutions: list[NDArray[np.bool_]] = []

    def read(model: clingo.Model) -> None:
        solutions.append(np.array([model.is_true(each) for each in literals], np.bool_))

    def solve_for_a_slice() -> bool:
        with control.solve([wanted], on_model=read, async_=True) as solving:
            solving.wait(_SLICE_SECONDS)
            solving.cancel()
            return not solving.get().unknown

    for _ in slices:
        # clingo cannot be interrupted while it takes new gates in, and no clock may wait for that.
        thread = futures.ThreadPoolExecutor(1)
        is_decided = thread.submit(solve_for_a_slice)
        thread.shutdown(wait=False)
        while not futures.wait([is_decided], _SLICE_SECONDS).done:
            yield 0
        if is_decided.result():
            break
        yield 0
    return solutions[0] if solutions else None
