"""Search from the start and from the goal at once, in a puzzle whose moves can be undone.

The goal's side is a table of distances. Each side has to go only half as deep as one search would.
"""

from collections import Counter, defaultdict
from collections.abc import Generator

import numpy as np

from gdl import Move, Rulesheet, State, Term
from gdl.errors import UnreachableTermError
from gdl.game import goal_value
from gdl.rules import GOAL, TRUE, Clause
from gdl.terms import Signature
from ggp_player.search.puzzles.counters import PositionHash
from ggp_player.search.puzzles.plans import Puzzle, Steps

_BYTES_PER_ENTRY = 400
_BATCHES_OF_LANES = 4


def from_both_ends(puzzle: Puzzle, position_hash: PositionHash) -> Steps:
    goal = _goal_state(puzzle)
    if goal is None:
        return
    forward, backward = _Side(puzzle, position_hash), _Side(puzzle, position_hash)
    forward.begin_at(puzzle.state)
    try:
        backward.begin_at(goal)
        backward.step_off(goal)
    except UnreachableTermError:
        return
    while not (met := forward.distances.keys() & backward.distances.keys()):
        side = min(forward, backward, key=lambda each: len(each.distances))
        if not (yield from side.grow()):
            return
    meeting = min(met, key=lambda key: forward.distances[key] + backward.distances[key])
    state, way_there = puzzle.state, forward.way_to(meeting)
    for move in way_there:
        state = puzzle.engine.next_state(state, [move])
    puzzle.offer_moves([*way_there, *backward.way_home(state)])


def _goal_state(puzzle: Puzzle) -> State | None:
    """Return the state with what the best goal asks for, if that names whole relations."""
    wanted = _wanted_fluents(puzzle.engine.rulesheet)
    counts, held = (Counter(each.signature for each in own) for own in (wanted, puzzle.state))
    if not wanted or any(count != held[kind] for kind, count in counts.items()):
        return None
    return frozenset(wanted | {each for each in puzzle.state if each.signature not in counts})


def _wanted_fluents(rulesheet: Rulesheet) -> set[Term]:
    """Return the fluents that the rules for the best goal name in full."""
    rules: dict[Signature, list[Clause]] = defaultdict(list)
    for clause in rulesheet.clauses:
        rules[clause.head.signature].append(clause)
    pending = sorted(rules[GOAL], key=lambda each: goal_value(each.head.args[1]) or 0)[-1:]
    wanted, followed = set(), set()
    while pending:
        for atom, is_positive in pending.pop().body:
            if is_positive and atom.is_ground and atom not in followed:
                followed.add(atom)
                if atom.signature == TRUE:
                    wanted.add(atom.args[0])
                pending += [each for each in rules[atom.signature] if each.head == atom][:1]
    return wanted


class _Side:
    """A breadth-first search that remembers how it came to each position."""

    def __init__(self, puzzle: Puzzle, position_hash: PositionHash) -> None:
        self._puzzle, self._hash = puzzle, position_hash
        self._room = puzzle.memory_bytes // 2 // (puzzle.engine.state_bytes + _BYTES_PER_ENTRY)
        self._simulator = puzzle.engine.simulator(self._room + 1)
        self.distances: dict[int, int] = {}
        self._ways: dict[int, tuple[int, int]] = {}
        """The position before each, and the number of the move from there."""
        self._layer: list[tuple[int, int, int]] = []
        """The moves that are yet to be made: from which position, its handle, and their number."""
        self._stored = 0

    def begin_at(self, state: State, distance: int = 0) -> None:
        key = self._key_of(state)
        if key not in self.distances and self._stored < self._room:
            self.distances[key] = distance
            moves = self._simulator.store(self._stored, state).legal_moves.tolist()
            self._layer += [(key, self._stored, move) for move in moves]
            self._stored += 1

    def step_off(self, goal: State) -> None:
        """A terminal state has no moves in a simulator, though the rules still allow them."""
        engine = self._puzzle.engine
        for move in engine.all_legal_moves(goal)[0]:
            self.begin_at(engine.unchecked_next_state(goal, (move,)), distance=1)

    def grow(self) -> Generator[int, None, bool]:
        """Add a layer. Return False if there is none, or no room for it."""
        layer, self._layer = self._layer, []
        if not layer or self._stored + len(layer) > self._room:
            return False
        at_once = self._puzzle.affordable(_BATCHES_OF_LANES * self._simulator.lanes)
        for first in range(0, len(layer), at_once):
            self._make_moves(some := layer[first : first + at_once])
            yield len(some)
        return True

    def way_to(self, key: int) -> list[Move]:
        moves = []
        while key in self._ways:
            key, move = self._ways[key]
            moves.append(self._simulator.move(move))
        return moves[::-1]

    def way_home(self, state: State) -> list[Move]:
        """Return moves that each lead nearer to where this side began, for as long as any do."""
        engine, moves = self._puzzle.engine, list[Move]()
        while not engine.is_terminal(state):
            distance = self.distances.get(self._key_of(state), 0)
            for move in engine.all_legal_moves(state)[0]:
                following = engine.next_state(state, [move])
                if self.distances.get(self._key_of(following), distance) < distance:
                    break
            else:
                break
            state = following
            moves.append(move)
        return moves

    def _make_moves(self, some: list[tuple[int, int, int]]) -> None:
        _, parents, moves = zip(*some, strict=True)
        children = np.arange(self._stored, self._stored + len(some), dtype=np.int32)
        self._stored += len(some)
        found = self._simulator.expand(
            np.array(parents, np.int32), np.array(moves, np.int32)[:, None], children
        )
        legal = np.split(found.legal_moves, np.cumsum(found.legal_counts)[:-1])
        keys = self._hash(self._simulator, children).tolist()
        for row, (parent, _, move) in enumerate(some):
            if (key := keys[row]) not in self.distances:
                self.distances[key], self._ways[key] = self.distances[parent] + 1, (parent, move)
                self._layer += [(key, int(children[row]), each) for each in legal[row].tolist()]

    def _key_of(self, state: State) -> int:
        """Leaves the state at the first free handle."""
        self._simulator.store(self._stored, state)
        return int(self._hash(self._simulator, np.array([self._stored], np.int32))[0])
