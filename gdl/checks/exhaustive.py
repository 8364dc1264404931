"""Prove that a game is playable, ends and can be won, by a walk through all of its states.

The walk is breadth first, so the first line of play to a fault is a shortest one.
"""

import itertools
import math
import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import runs
from gdl.checks import random_games
from gdl.errors import Problem
from gdl.game import Game
from gdl.rules import GOAL
from gdl.shapes import ANY_TERM, find_shapes
from gdl.simulator import BEST_GOAL, Expansion
from gdl.terms import JointMove

DEFAULT_SECONDS = 30.0

_MEMORY_BYTES = 2**30
_BYTES_PER_STATE = 200
"""Beside the state itself: its hash in a table, its parent, and its legal moves while it waits."""
_BYTES_PER_EDGE = 24
_BATCH_BYTES = 2**24
_BATCHES_OF_LANES = 16
_GOALS_CHECKED = 5000
"""Terminal states that are asked for a missing or double goal, which takes a call for each."""
_PLAYOUT_SHARE = 0.1

_Places = NDArray[np.int64]


class Findings(NamedTuple):
    """None stands for what could not be settled."""

    playable: bool | None
    """Each role has a move in every state that is not terminal."""
    terminates: bool | None
    winnable: list[bool | None]
    """For each role: whether any line of play gives it 100."""
    states: int
    problems: list[Problem]
    note: str | None
    """Why the walk is not complete."""


def check_exhaustively(game: Game, seconds: float = DEFAULT_SECONDS) -> Findings:
    deadline = time.monotonic() + (1 - _PLAYOUT_SHARE) * seconds
    walk = _Walk(game)
    note = walk.run(deadline, seconds)
    cycle = walk.shortest_way_round()
    findings = [*walk.findings.values()]
    if cycle:
        findings.append(random_games.repeated_state(game.rulesheet, *cycle))
    if note:
        walk.play_for_wins(time.monotonic() + _PLAYOUT_SHARE * seconds)
    otherwise = None if note and _has_a_winning_goal(game) else False
    winnable = [True if best >= BEST_GOAL else otherwise for best in walk.best_goals]
    problems = [each.problem for each in findings]
    for seat, role in enumerate(game.roles):
        if winnable[seat] is False and not note and seat != game.rulesheet.chance_role:
            problems.append(
                random_games.never_wins(game.rulesheet, role, int(walk.best_goals[seat]))
            )
    unless_complete = None if note else True
    playable, terminates = (False if fault else unless_complete for fault in (walk.is_stuck, cycle))
    return Findings(playable, terminates, winnable, walk.count, sorted(problems), note)


def _has_a_winning_goal(game: Game) -> bool:
    goals = find_shapes(game.rulesheet.played.clauses).get(GOAL, [{}, {}])
    values = (int(name) for name, _ in goals[1] if name.isdecimal() and len(name) < 10)
    return ANY_TERM in goals[1] or max(values, default=0) >= BEST_GOAL


class _Walk:
    """States are numbered as they are found, and that number is their handle."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._capacity = _MEMORY_BYTES // 2 // (game.state_bytes + _BYTES_PER_STATE)
        lanes = game.simulator(1).lanes
        self._batch = min(_BATCHES_OF_LANES * lanes, game.rows_within(_BATCH_BYTES))
        self._simulator = game.simulator(self._capacity + self._batch)
        self._numbers: dict[int, int] = {}
        self._parents: list[int] = []
        self._edges: list[NDArray[np.int32]] = []
        """Arrays of [2, n]: the states that moves lead from, and those that they lead to."""
        self._waiting: list[tuple[_Places, Expansion]] = []
        self._goals_checked = 0
        self.findings: dict[str, random_games.Finding] = {}
        self.best_goals = np.zeros(len(game.roles))
        self.is_stuck = False
        start = self._simulator.store(0, game.initial_state)
        self._numbers[int(start.hashes[0])] = 0
        self._parents.append(0)
        self._look_at(np.zeros(1, np.int64), start)

    @property
    def count(self) -> int:
        return len(self._parents)

    def run(self, deadline: float, seconds: float) -> str | None:
        """Return why it stopped, if that was before the end."""
        edges = 0
        while self._waiting:
            states, found = self._waiting.pop(0)
            totals = np.prod(found.legal_counts, axis=1, dtype=np.float64)
            if (edges := edges + totals.sum()) > _MEMORY_BYTES / 2 / _BYTES_PER_EDGE:
                return f"memory ran out after {self.count:,} states"
            ends = np.cumsum(totals.astype(np.int64))
            for first in range(0, ends[-1], self._batch):
                if time.monotonic() > deadline:
                    return f"{seconds:g} s ran out after {self.count:,} states"
                if self.count > self._capacity - self._batch:
                    return f"memory ran out after {self.count:,} states"
                numbers = np.arange(first, min(first + self._batch, ends[-1]))
                rows = np.searchsorted(ends, numbers, side="right")
                self._expand(states[rows], _joint_moves(found, rows, ends[rows] - 1 - numbers))
        return None

    def shortest_way_round(self) -> tuple[list[JointMove], int] | None:
        """Return the shortest line that repeats a state, and the turn that first led to it."""
        from scipy.sparse import csgraph, csr_array

        sources, targets = np.concatenate([np.zeros((2, 0), np.int32), *self._edges], axis=1)
        graph = csr_array(
            (np.ones(len(sources), np.bool_), (sources, targets)), shape=(self.count,) * 2
        )
        graph.sum_duplicates()  # scipy 1.13 keeps them, and its search then never ends.
        _, components = csgraph.connected_components(graph, connection="strong")
        on_cycle = components[sources] == components[targets]
        sources, targets, best = sources[on_cycle], targets[on_cycle], list[int]()
        shortest, first_turn, deadline = math.inf, 0, time.monotonic() + 1
        for state in np.unique(targets).tolist():
            way = self._way_to(state)
            if len(way) + 1 >= shortest or (best and time.monotonic() > deadline):
                break
            turns, before = csgraph.dijkstra(
                graph, indices=state, unweighted=True, return_predecessors=True, limit=shortest
            )
            back = [min(sources[targets == state].tolist(), key=turns.__getitem__)]
            if len(way) + turns[back[0]] + 1 < shortest:
                while back[-1] != state:
                    back.append(int(before[back[-1]]))
                best, first_turn = [*way, *back[-2::-1], state], len(way) - 1
                shortest = len(best)
        return (self._moves_along(best), first_turn) if best else None

    def play_for_wins(self, deadline: float) -> None:
        """In a game too large to walk, one won playout still proves that a role can win."""
        starts, seed = np.zeros(self._simulator.lanes, np.int32), 0
        while time.monotonic() < deadline and self.best_goals.min() < BEST_GOAL:
            playouts = self._simulator.play_out(
                starts, 1, seed=(seed := seed + 1), deadline=deadline
            )
            self.best_goals = np.maximum(self.best_goals, playouts.goal_sums.max(axis=0))

    def _expand(self, parents: _Places, joint_moves: NDArray[np.int32]) -> None:
        """Children are worked out once to see which are new, and those again, into their places."""
        scratch = np.arange(self._capacity, self._capacity + len(parents), dtype=np.int32)
        handles, numbers, known = parents.astype(np.int32), self._numbers, self.count
        hashes = self._simulator.expand(handles, joint_moves, scratch).hashes.tolist()
        children = np.array([numbers.setdefault(each, len(numbers)) for each in hashes], np.int32)
        self._edges.append(np.stack([handles, children]))
        new, rows = np.unique(children, return_index=True)
        if len(rows := rows[new >= known]):
            self._parents += handles[rows].tolist()
            found = self._simulator.expand(handles[rows], joint_moves[rows], children[rows])
            self._look_at(children[rows].astype(np.int64), found)

    def _look_at(self, states: _Places, found: Expansion) -> None:
        game, findings = self._game, list[random_games.Finding]()
        self.best_goals = np.maximum(self.best_goals, found.goals.max(axis=0))
        for seat, role in enumerate(game.roles):
            stuck = states[~found.terminal & (found.legal_counts[:, seat] == 0)]
            if len(stuck) and not any(
                each.startswith(f"{role} has no legal") for each in self.findings
            ):
                self.is_stuck, line = True, self._moves_along(self._way_to(stuck[0]))
                findings.append(random_games.no_legal_move(game.rulesheet, line, role))
        for number in states[found.terminal][: max(_GOALS_CHECKED - self._goals_checked, 0)]:
            self._goals_checked += 1
            state = self._simulator.state(number)
            if any(
                each.fault not in self.findings
                for each in random_games.goal_faults(game, [], state)
            ):
                findings += random_games.goal_faults(
                    game, self._moves_along(self._way_to(number)), state
                )
                self._keep(findings)
        self._keep(findings)
        if found.is_open.any():
            self._waiting.append((states, found))

    def _keep(self, findings: list[random_games.Finding]) -> None:
        for finding in findings:
            self.findings.setdefault(finding.fault, finding)

    def _way_to(self, state: int) -> list[int]:
        way = [int(state)]
        while way[-1]:
            way.append(self._parents[way[-1]])
        return way[::-1]

    def _moves_along(self, way: list[int]) -> list[JointMove]:
        """Only the states are kept, so the move between each two is looked for again."""
        simulator, line = self._simulator, []
        for parent, child in itertools.pairwise(way):
            found = simulator.describe(np.array([parent], np.int32))
            wanted = simulator.describe(np.array([child], np.int32)).hashes[0]
            total = math.prod(found.legal_counts[0].tolist())
            for first in range(0, total, self._batch):
                numbers = np.arange(first, min(first + self._batch, total))
                moves = _joint_moves(found, np.zeros_like(numbers), numbers)
                scratch = (self._capacity + numbers - first).astype(np.int32)
                hashes = simulator.expand(np.full_like(scratch, parent), moves, scratch).hashes
                if len(fitting := np.flatnonzero(hashes == wanted)):
                    line.append(tuple(map(simulator.move, moves[fitting[0]].tolist())))
                    break
        return line


def _joint_moves(found: Expansion, rows: _Places, numbers: _Places) -> NDArray[np.int32]:
    """A joint move is a number with a digit for each role."""
    firsts, counts = runs.starts(found.legal_counts)[rows], found.legal_counts[rows]
    moves = np.empty(counts.shape, np.int32)
    for role in range(counts.shape[1]):
        numbers, digits = np.divmod(numbers, counts[:, role])
        moves[:, role] = found.legal_moves[firsts[:, role] + digits]
    return moves
