"""A game's board, if its fluents show one, and the terms that name squares of it."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import Term
from gdl.circuit.engine import CircuitGame
from gdl.terms import Signature
from gdl.walk import random_games
from ggp_player.boards.inferring.addressing import find_addressings, sightings_in
from ggp_player.boards.inferring.axes import ordered

Flags = NDArray[np.bool_]
"""[states, fluents]"""
Square = tuple[int, int]
Motion = dict[tuple[str, str], tuple[str, str]]
"""What becomes of each square's name, in the order of `BoardGeometry.squares`."""
Kind = tuple[object, ...]
"""What is left of a term without its square: the same wherever on the board it is."""

_STATES_LOOKED_AT = 400
_STATES_A_GAME, _MOST_GAMES, _MOST_TURNS = 16, 512, 500
_LEAST_COVERED = 0.5
"""Of the squares, those that two arguments must name to count as a square."""
_LEAST_FILLED = 0.25
"""Of all its kinds on all squares, those that a relation must have to be laid out by square."""


class BoardGeometry(NamedTuple):
    """In a game without a board, this has no squares and locates nothing."""

    columns: list[str]
    rows: list[str]
    squares: dict[tuple[str, str], Square]
    """By their names. A hexagon leaves two corners out."""
    relation: str

    def square_places(self, terms: Sequence[Term]) -> dict[Signature, list[int]]:
        """For each relation, return where among its arguments the name of a square begins."""
        found: dict[Signature, list[int]] = {}
        for signature, own in _by_relation(terms).items():
            places = found[signature] = []
            for place in range(signature[1] - 1):
                names = {_name_at(term, place) for term in own}
                covers = len(names) >= _LEAST_COVERED * len(self.squares)
                if covers and names <= self.squares.keys() and place - 1 not in places:
                    places.append(place)
        return found

    def locate(self, terms: Sequence[Term]) -> dict[Term, tuple[Square, Kind]]:
        """Return the first square and the kind of each term that has one."""
        located, places = {}, self.square_places(terms)
        for signature, own in _by_relation(terms).items():
            if places[signature]:
                found = {term: self._split(term, places[signature]) for term in own}
                kinds = {kind for _, kind in found.values()}
                if len(own) >= _LEAST_FILLED * len(kinds) * len(self.columns) * len(self.rows):
                    located.update(found)
        return located

    def _split(self, term: Term, places: list[int]) -> tuple[Square, Kind]:
        (x, y), parts = self.squares[_name_at(term, places[0])], [arg.key for arg in term.args]
        for place in places:
            other_x, other_y = self.squares[_name_at(term, place)]
            parts[place : place + 2] = str(other_x - x), str(other_y - y)
        return (x, y), (term.functor, *parts)

    def motions(self) -> Iterator[Motion]:
        """Yield the turns and reflections that carry the board onto itself, square or hexagonal."""
        names = {square: name for name, square in self.squares.items()}
        points = np.array(list(names))
        for entries in itertools.product((1, 0, -1), repeat=4):
            moved = points @ np.reshape(entries, (2, 2))
            moved += points.min(axis=0) - moved.min(axis=0)
            images = [(x, y) for x, y in moved.tolist()]
            if set(images) == names.keys():
                yield dict(zip(names.values(), map(names.__getitem__, images), strict=True))


NO_BOARD = BoardGeometry([], [], {}, "")


def random_states(game: CircuitGame, count: int) -> Flags:
    """Return up to `count` different states of random games, the same every time."""
    games, generator = min(count // _STATES_A_GAME, _MOST_GAMES), np.random.default_rng(0)
    simulator, handles = game.simulator(games + 1), np.arange(games + 1, dtype=np.int32)
    turns = random_games(simulator, game.initial_state, handles, generator)
    rows = (
        np.packbits(simulator.flags(moved), axis=1)
        for moved, _ in itertools.islice(turns, _MOST_TURNS)
    )
    packed = np.concatenate([*rows, np.packbits(simulator.flags(handles[:1]), axis=1)])
    firsts = {row.tobytes(): number for number, row in enumerate(packed)}
    chosen = packed[generator.permutation(list(firsts.values()))[:count]]
    return np.unpackbits(chosen, axis=1, count=len(game.circuit.fluents)).view(np.bool_)


def find_board(game: CircuitGame, states: Flags) -> BoardGeometry:
    fluents, rulesheet = game.circuit.fluents, game.rulesheet
    held = (np.flatnonzero(row).tolist() for row in states[:_STATES_LOOKED_AT])
    relations = sightings_in([frozenset(fluents[n] for n in numbers) for numbers in held])
    grids = (each for each in find_addressings(rulesheet, relations) if each.width == 2)
    if (grid := next(grids, None)) is None:
        return NO_BOARD
    columns, rows = (ordered(rulesheet, axis) for axis in grid.axes)
    place, relation = grid.start, grid.signature[0]
    own = (each for each in fluents if each.functor == relation)
    names = sorted({_name_at(fluent, place) for fluent in own if len(fluent.args) > place + 1})
    squares = {
        (x, y): (columns.index(x), rows.index(y)) for x, y in names if x in columns and y in rows
    }
    return BoardGeometry(columns, rows, squares, relation)


def _name_at(term: Term, place: int) -> tuple[str, str]:
    return term.args[place].key, term.args[place + 1].key


def _by_relation(terms: Sequence[Term]) -> dict[Signature, list[Term]]:
    relations = defaultdict(list)
    for term in dict.fromkeys(terms):
        relations[term.signature].append(term)
    return relations
