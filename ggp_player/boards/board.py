"""The one model of a board, from which the page, the 3D view, the terminal and notebooks draw.

A *spot* is a place where a piece can stand. Its *key* is the words that name it, such as `a 1`.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gdl import Move, Term
from gdl.terms import Signature

Words = tuple[str, ...]
Pieces = dict[str, list[str]]
"""What stands on each spot that is not empty, from the bottom up."""
Edge = tuple[str, list[tuple[float, float]]]
"""A side that a player must join or reach: a piece, and the points of a line in its colour."""

NEUTRAL = "#5a4634"
STYLES = ("chequered", "felt", "wood", "paper", "rack")
SIDES = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
FLAT_SHAPES = ("marker", "dot", "fill")
"""Of what lies on the board, under any piece."""


class Spot(NamedTuple):
    """Its centre is in widths of a square, from the top left."""

    x: float
    y: float
    shape: Literal["square", "hexagon", "point", "across", "down"] = "square"
    """The last two are lines between dots."""
    is_dark: bool = False
    caption: str = ""
    tint: str = ""
    """The colour that the rules give it, if any."""


class Label(NamedTuple):
    x: float
    y: float
    text: str


class Look(NamedTuple):
    shape: str
    """`disc`, `tile`, `ring`, `cross` or a chess piece; `round` or `square` for one with traits;
    one of the `FLAT_SHAPES`; or for a wall one of the `SIDES`."""
    colour: str
    text: str = ""
    is_small: bool = False
    is_hollow: bool = False


class Turning(NamedTuple):
    """What a move does that turns a part of the board."""

    keys: list[str]
    is_clockwise: bool
    """As the board is drawn."""
    arrow: Spot | None = None
    """Where on the rim it is clicked, if the part has a stretch of the rim to itself."""


class Layer(NamedTuple):
    """A relation whose fluents say what stands where. The arguments at `places` name the spot."""

    relation: str
    places: tuple[int, ...]
    arity: int | None = None
    panel: str = ""
    """Where boards lie side by side, which one. It begins the keys of that board's spots."""
    is_main: bool = True
    """The pieces of any other layer have its relation in their names."""

    def read(self, fluent: Term) -> tuple[str, str] | None:
        """Return the spot's key and the piece."""
        words = words_of(fluent)
        if self.arity not in (None, len(words)) or len(words) <= max(self.places):
            return None
        rest = [word for place, word in enumerate(words) if place not in self.places]
        piece = rest if rest and self.is_main else [self.relation, *rest]
        return key_of(self.panel, [words[place] for place in self.places]), " ".join(piece)


class Naming(NamedTuple):
    """Some arguments of a move that name a spot."""

    places: Sequence[int]
    panel: str = ""

    def key(self, move: Term) -> str:
        words = words_of(move)
        return key_of(self.panel, tuple(words[place] for place in self.places))


@dataclass
class Board:
    spots: dict[str, Spot]
    layers: list[Layer]
    labels: list[Label] = field(default_factory=list)
    links: list[tuple[str, str]] = field(default_factory=list)
    """Lines that join the points of a graph."""
    style: str = "wood"
    blanks: frozenset[str] = frozenset()
    """The pieces that stand for an empty spot."""
    looks: dict[str, Look] = field(default_factory=dict)
    namings: Mapping[Signature, Sequence[Naming]] = field(default_factory=dict)
    """For each kind of move that has been seen."""
    edges: list[Edge] = field(default_factory=list)
    clues: list[Label] = field(default_factory=list)
    """The numbers beside a puzzle's rows and columns."""
    turnings: Mapping[Move, Turning] = field(default_factory=dict)

    def read(self, state: Iterable[Term]) -> tuple[Pieces, list[Term]]:
        """Return what is on the board, and the fluents that it does not show."""
        by_relation = defaultdict(list)
        for fluent in sorted(state):
            by_relation[fluent.functor].append(fluent)
        pieces: Pieces = defaultdict(list)
        shown = set()
        for layer in self.layers:
            for fluent in by_relation[layer.relation]:
                if (found := layer.read(fluent)) and found[0] in self.spots:
                    shown.add(fluent)
                    if found[1] not in self.blanks:
                        pieces[found[0]].append(found[1])
        rest = [each for own in by_relation.values() for each in own if each not in shown]
        return dict(pieces), rest

    def look(self, piece: str) -> Look:
        return self.looks.get(piece) or Look("tile", NEUTRAL, piece)

    def pieces(self, state: Iterable[Term]) -> Pieces:
        return self.read(state)[0]


def words_of(term: Term) -> Words:
    return tuple(arg.key for arg in term.args)


def key_of(panel: str, words: Iterable[str]) -> str:
    return " ".join([panel, *words] if panel else words)


def changed_spots(before: Pieces, after: Pieces) -> set[str]:
    return {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
