"""Breadth-first search a layer at a time, which keeps only the best of a layer that is too wide."""

from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.simulator import DEFAULT_STEP_LIMIT, Expansion, Handles
from ggp_player.search.puzzles.counters import PositionHash
from ggp_player.search.puzzles.guesses import Guess
from ggp_player.search.puzzles.plans import Puzzle, Steps
from ggp_player.search.puzzles.visited import Visited

_BATCHES_OF_LANES = 8
_WIDENING = 4
_BYTES_PER_CANDIDATE = 64
"""For its hash in a table that is at times a quarter full, and for its way back."""

_Numbers = NDArray[np.int32]


class _Moves(NamedTuple):
    """Moves out of a layer."""

    parents: _Numbers
    """Places in the layer."""
    numbers: _Numbers

    def at(self, rows: NDArray[np.intp] | slice) -> "_Moves":
        return _Moves(self.parents[rows], self.numbers[rows])


def widening(puzzle: Puzzle, make_guess: Callable[[], Guess], keys: PositionHash | None) -> Steps:
    """Search again and again with a wider beam, for as long as that can find more."""
    width = 1
    while (yield from Beam(puzzle, width, make_guess(), keys).search()):
        width = min(_WIDENING * width, widest(puzzle))


def breadth_first(puzzle: Puzzle, keys: PositionHash | None) -> Steps:
    yield from Beam(puzzle, widest(puzzle), None, keys).search()


def widest(puzzle: Puzzle) -> int:
    return max(puzzle.memory_bytes // (4 * puzzle.engine.state_bytes + 8 * _BYTES_PER_CANDIDATE), 1)


class Beam:
    def __init__(
        self, puzzle: Puzzle, width: int, guess: Guess | None, keys: PositionHash | None
    ) -> None:
        """With `keys`, states that differ only in a counter are taken as one."""
        self._puzzle, self._width, self._guess, self._keys = puzzle, width, guess, keys
        self._batch = puzzle.affordable(_BATCHES_OF_LANES * puzzle.lanes)
        # Two layers take turns, and candidates are tried out after them.
        self._simulator = puzzle.engine.simulator(2 * width + self._batch)
        self._most_seen = puzzle.memory_bytes // _BYTES_PER_CANDIDATE
        self._visited = Visited()
        self._ways: list[_Moves] = []
        """For each layer but the first, the moves that led to it."""

    def search(self) -> Generator[int, None, bool]:
        """Return whether any state was left out."""
        moves = _moves_of(self._simulator.store(0, self._puzzle.state))
        has_dropped, most_seen = False, self._most_seen
        while len(moves.numbers):
            if len(self._ways) >= DEFAULT_STEP_LIMIT or len(moves.numbers) > most_seen:
                return True
            if self._visited.count + len(moves.numbers) > most_seen:
                if self._guess is None:
                    return True
                self._visited = Visited()
            rows, promise = yield from self._try_out(moves)
            if len(rows) > self._width:
                if self._guess is None:
                    return True
                rows = rows[np.argpartition(-promise, self._width)[: self._width]]
                has_dropped = True
            moves = yield from self._enter(moves.at(rows))
        self._puzzle.is_exhausted |= not has_dropped and self._keys is None
        return has_dropped

    def _layer(self, depth: int, places: _Numbers) -> Handles:
        return places + np.int32(depth % 2 * self._width)

    def _try_out(
        self, moves: _Moves
    ) -> Generator[int, None, tuple[NDArray[np.intp], NDArray[np.float64]]]:
        """Return the rows of the moves that lead to new, open states, and the promise of each."""
        simulator, all_rows, all_promise = self._simulator, [], []
        for first in range(0, len(moves.numbers), self._batch):
            some = moves.at(slice(first, first + self._batch))
            handles = np.arange(len(some.numbers), dtype=np.int32) + np.int32(2 * self._width)
            parents = self._layer(len(self._ways), some.parents)
            found = simulator.expand(parents, some.numbers[:, None], handles)
            self._offer_best(some, found)
            rows = np.flatnonzero(found.legal_counts[:, 0])
            hashes = found.hashes[rows]
            if self._keys is not None:
                hashes = self._keys(simulator, handles[rows])
            rows = rows[self._visited.add(hashes)]
            promise = self._puzzle.generator.random(len(rows))
            if self._guess and len(rows):
                promise += self._guess(simulator, handles[rows], found.legal_counts[rows, 0])
            all_rows.append(first + rows)
            all_promise.append(promise)
            yield len(handles)
        return np.concatenate(all_rows), np.concatenate(all_promise)

    def _enter(self, moves: _Moves) -> Generator[int, None, _Moves]:
        """Make the next layer, and return the moves out of it; or stop once they are too many."""
        depth, parts, count = len(self._ways), [moves.at(slice(0))], 0
        for first in range(0, len(moves.numbers), self._batch):
            some = moves.at(slice(first, first + self._batch))
            places = np.arange(first, first + len(some.numbers), dtype=np.int32)
            parents, children = self._layer(depth, some.parents), self._layer(depth + 1, places)
            out = _moves_of(self._simulator.expand(parents, some.numbers[:, None], children))
            parts.append(out._replace(parents=places[out.parents]))
            yield 0
            if (count := count + len(out.numbers)) > self._most_seen:
                break
        self._ways.append(moves)
        return _Moves(*map(np.concatenate, zip(*parts, strict=True)))

    def _offer_best(self, moves: _Moves, found: Expansion) -> None:
        row = int(np.argmax(np.where(found.terminal, found.goals[:, 0], -np.inf)))
        if found.terminal[row] and self._puzzle.would_take(found.goals[row, 0]):
            line = []
            for way in (moves, *reversed(self._ways)):
                line.append(int(way.numbers[row]))
                row = way.parents[row]
            self._puzzle.offer(self._simulator, line[::-1])


def _moves_of(layer: Expansion) -> _Moves:
    places = np.arange(len(layer.hashes), dtype=np.int32)
    return _Moves(np.repeat(places, layer.legal_counts[:, 0]), layer.legal_moves)
