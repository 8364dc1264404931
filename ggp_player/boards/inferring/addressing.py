"""Find the relations that could be a board, and which of their arguments name its spots."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from gdl import Move, Rulesheet, State
from gdl.terms import Signature
from ggp_player.boards.board import Layer, Words, words_of
from ggp_player.boards.inferring.axes import LONGEST_AXIS, common_prefix, is_orderly

_FEWEST_SPOTS = 6
_MOST_SHARED = 0.1
"""Of a relation's fluents, those that may lie on a spot with another."""
_MOST_WORDS = 4
_MOST_POINTS = 200
_LEAST_FILL = 0.1
"""Of all the ways to put the words together, those that must have been seen."""
_WEIGHT_OF_NAMING = 3

Sightings = list[list[Words]]
"""The arguments of one relation's fluents, in each of some states."""


class Addressing(NamedTuple):
    signature: Signature
    start: int
    width: int
    spots: frozenset[Words]
    """Those on which a fluent was seen."""
    pieces: frozenset[Words]
    """The other arguments of those fluents."""
    is_dense: bool
    """It changes, and yet every state had a fluent on each of those spots."""
    named_share: float
    """Of the spots, those that moves name."""

    @property
    def is_named(self) -> bool:
        """Short games may get to only a corner of a board whose every point has a fluent."""
        fewest = _FEWEST_SPOTS / (2 if self.width == 1 and self.is_dense else 1)
        return self.named_share >= min(0.5, fewest / len(self.spots))

    @property
    def axes(self) -> list[set[str]]:
        return [set(names) for names in zip(*self.spots, strict=True)]

    def layer(self, panel: str = "") -> Layer:
        places = tuple(range(self.start, self.start + self.width))
        return Layer(self.signature[0], places, self.signature[1], panel)


def sightings_in(states: Sequence[State]) -> dict[Signature, Sightings]:
    relations: dict[Signature, Sightings] = defaultdict(lambda: [[] for _ in states])
    for number, state in enumerate(states):
        for fluent in state:
            if fluent.args:
                relations[fluent.signature][number].append(words_of(fluent))
    return dict(sorted(relations.items()))


def find_addressings(
    rulesheet: Rulesheet, relations: dict[Signature, Sightings], moves: Collection[Move] = ()
) -> list[Addressing]:
    """Return the best for each relation that has one, the likeliest board first."""
    named = {
        words[start : start + width]
        for words in map(words_of, moves)
        for width in range(1, _MOST_WORDS + 1)
        for start in range(len(words) - width + 1)
    }
    found = []
    for signature, sightings in relations.items():
        ways = list(_ways(rulesheet, signature, sightings, named))
        if ways and (
            len(ways[0].pieces) > 1 or ways[0].width > 1 or _shares_out(ways[0], relations)
        ):
            found.append(max(ways, key=_plausibility))
    return sorted(found, key=_importance, reverse=True)


def is_line(spot: Words) -> bool:
    """Whether four numbers are the two ends of a line between neighbouring dots."""
    if len(spot) != 4 or common_prefix(spot) != "":
        return False
    x1, y1, x2, y2 = map(int, spot)
    return abs(x1 - x2) + abs(y1 - y2) == 1


def _ways(
    rulesheet: Rulesheet, signature: Signature, sightings: Sightings, named: set[Words]
) -> Iterator[Addressing]:
    """Yield those with the fewest words that give nearly every fluent a spot of its own."""
    arity, fluents = signature[1], set(itertools.chain(*sightings))
    total, roles = sum(map(len, sightings)), {role.key for role in rulesheet.roles}
    if max(map(len, sightings)) < 2:
        return
    changes = min(map(len, sightings)) < len(fluents)
    has_lines = all(is_line(words[:4]) for words in fluents)
    for width in [4] if has_lines else range(1 if arity <= 2 else 2, _MOST_WORDS + 1):
        has_enough_words = False
        for start in range(1 if has_lines else arity - width + 1):
            part = slice(start, start + width)
            taken = [len({words[part] for words in own}) for own in sightings]
            spots = frozenset(words[part] for words in fluents)
            is_dense = changes and min(taken) == len(spots)
            # With one more word no piece would be left, so the pieces lie in heaps.
            are_heaps = (start, width, arity) == (0, 2, 3) and (
                is_dense or not is_orderly({words[2] for words in fluents})
            )
            is_own = sum(taken) >= total * (1 if width == 1 else 1 - _MOST_SHARED)
            # A role is a piece's owner, unless each role has a whole board of its own.
            squares = (spot[1:] if is_dense and width == 3 else spot for spot in spots)
            if not (is_own or are_heaps) or any(map(roles.intersection, squares)):
                continue
            has_enough_words = True
            pieces = frozenset(words[:start] + words[start + width :] for words in fluents)
            share = len(spots & named) / len(spots)
            way = Addressing(signature, start, width, spots, pieces, is_dense, share)
            if _is_like_a_board(way):
                yield way
        if has_enough_words:
            return


def _is_like_a_board(way: Addressing) -> bool:
    if way.width > 1:
        is_large = len(way.spots) >= _FEWEST_SPOTS or (way.is_dense and way.is_named)
        sizes = list(map(len, way.axes))
        is_filled = len(way.spots) >= _LEAST_FILL * math.prod(sizes) or all(map(is_line, way.spots))
        return is_large and is_filled and all(2 <= size <= LONGEST_AXIS for size in sizes)
    # Things that stand on each other, as in (on disc1 disc2), are no board.
    stacked = {name for (name,) in way.spots & way.pieces if not name.isdecimal()}
    return way.is_named and not stacked and _FEWEST_SPOTS <= len(way.spots) <= _MOST_POINTS


def _shares_out(way: Addressing, relations: dict[Signature, Sightings]) -> bool:
    """Whether each spot is always in one of some relations, such as (blank a) and (cross a)."""
    kin = [own for own in relations.values() if set(itertools.chain(*own)) <= way.spots]
    return all(sum(map(len, state)) == len(way.spots) for state in zip(*kin, strict=True))


def _plausibility(way: Addressing) -> tuple[int, ...]:
    """Among the ways of one relation."""
    return sum(map(is_orderly, way.axes)), way.is_dense, round(2 * way.named_share), -way.start


def _importance(way: Addressing) -> tuple[int, ...]:
    """Among relations."""
    size = _WEIGHT_OF_NAMING * len(way.spots) if way.is_named else math.prod(map(len, way.axes))
    return size, way.width, way.is_dense, -len(way.pieces)
