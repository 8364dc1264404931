"""Infer what each kind of fluent or move stands for on a table.

The evidence is the values that a few random games give each argument, and the words of the rules
that those values come through: `(holds ?role ?x)` holds a card if `?x` comes from `(card ?x)`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import networkx as nx

from gdl import Move, Role, Rulesheet, State, Term
from gdl.rules import BASE, CHANCE_ROLE, DISTINCT, INPUT, SEES
from gdl.terms import Signature, integer
from ggp_player.boards.inferring.looks import BLANK_WORDS
from ggp_player.boards.samples import SampledTurn, waiting_moves
from ggp_player.boards.tabletop.cards import COURTS, SUITS, Card, card_of, is_suit
from ggp_player.boards.wording.names import in_words, spoken

_CARD_GAME = {"card", "cards", "deal", "deck", "suit", "trump", "tricks", "jack", "ace", *SUITS}
"""Without one of these, a rank or a king is likelier to be of chess, and a hand of a robot."""
_CARD = {"card", "cards", "rank"}
_HOLDER = {"hand", "hands", "deck", "hole", "flop", "trump"}
_DIE = {"die", "dice", "roll", "rolled", "face", "pips"}
_COUNT = {"count", "quantity", "qty", "amount", "size", "left", "num", "total", "sum"}
_CLAIM = {"bid", "claim", "claimed", "guess", "announce", "announced"}
_WAGER = {"bid", "bet", "raise", "stake", "wager", "ante", "pot", "claim", "auction"}
_CHIPS = _WAGER | {"bets", "chips", "coins", "money", "cash", "stack", "purse", "gold", "budget"}
_POINTS = {"score", "points", "victory", "tricks", "won", "wins", "lives", "prize"}
_CLOCKS = {"step", "round", "turn", "phase", "stage", "control"}
_FACES = {str(face) for face in range(1, 7)}
_BLANKS = BLANK_WORDS | {"unknown", "hidden"}

Kind = Literal["cards", "dice", "claim", "chips", "points", "word"]


class Place(NamedTuple):
    """Where items lie together."""

    kind: Kind
    label: str
    seat: int | None
    """None for the middle of the table."""

    @property
    def is_hand(self) -> bool:
        return self.kind in ("cards", "dice")


class Item(NamedTuple):
    """What one fluent or move puts on the table."""

    place: Place
    cards: tuple[Card, ...] = ()
    faces: tuple[int, ...] = ()
    number: int | None = None
    """Of chips or points; or how many there are of the card or the face."""
    move: Move | None = None
    """What the seat has said."""


class Part(NamedTuple):
    """How to read a kind of fluent or move. Its arguments go by their places."""

    kind: Kind
    label: str
    owner: int | None = None
    seat: int | None = None
    """The owner that the relation's own name gives, as in `whiteScore`."""
    values: tuple[int, ...] = ()
    suit: int | None = None
    heading: int | None = None
    """Names where a card lies, such as `played`."""
    number: int | None = None
    move: Move | None = None
    """The one that makes a fluent such as `(folded ROLE)`."""

    def read(self, term: Term, seats: Mapping[Role, int]) -> Item:
        label = self.label if self.heading is None else in_words(term.args[self.heading])
        seat = self.seat
        if self.owner is not None:
            # An owner that is no player, such as `deck`, names a place in the middle.
            seat = seats.get(owner := term.args[self.owner])
            label = label if seat is not None or owner == CHANCE_ROLE else in_words(owner)
        number = None if self.number is None else integer(term.args[self.number])
        values = [term.args[at] for at in self.values if term.args[at].key not in _BLANKS]
        item = Item(Place(self.kind, label, seat), number=number)
        if self.kind == "cards":
            suit = [] if self.suit is None else [term.args[self.suit]]
            return item._replace(cards=tuple(card_of([each, *suit]) for each in values))
        if self.kind == "word":
            return item._replace(move=values[0] if values else self.move)
        return item._replace(faces=tuple(int(each.key) for each in values if each.key in _FACES))


class Parts(NamedTuple):
    fluents: dict[Signature, Part]
    moves: dict[Signature, Part]


def find_parts(rulesheet: Rulesheet, steps: Sequence[SampledTurn]) -> Parts | None:
    """Return None unless the game has cards, dice or bids."""
    words = words_in(rulesheet.kif)
    if not words & (_CARD_GAME | _DIE | _WAGER):
        return None
    inference = _Inference(rulesheet, steps, has_cards=bool(words & _CARD_GAME))
    fluents, moves = parts = inference.parts()
    if any(part.kind in ("cards", "dice") for own in parts for part in own.values()):
        return parts
    # With nothing else to play for, points are what is bid.
    money = {kind: e._replace(kind="chips") for kind, e in fluents.items() if e.kind == "points"}
    has_bids = any(words_in(move.name) & _WAGER for move in inference.moves)
    return Parts(fluents | money, moves) if has_bids and fluents else None


def words_in(text: str) -> set[str]:
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)}


class _Inference:
    def __init__(self, rulesheet: Rulesheet, steps: Sequence[SampledTurn], has_cards: bool) -> None:
        self._has_cards, self._has_chance = has_cards, rulesheet.chance_role is not None
        self._roles, self._steps, self._sources = rulesheet.roles, steps, _sources(rulesheet)
        self._states = {state for step in steps for state in (step.before, step.after)}
        self.moves = {move for step in steps for own in step.legal for move in own}
        self.moves -= waiting_moves(step.legal for step in steps)
        self._dice_in_a_throw = 0

    def parts(self) -> Parts:
        kinds = _by_kind(set().union(*self._states)), _by_kind(self.moves)
        # A claim is of dice only in a game that has them, so it is read after them.
        throws = [self._part(own) for each in kinds for own in each.values()]
        sizes = [len(part.values) for part in throws if part and part.kind == "dice"]
        self._dice_in_a_throw = sizes[0] if sizes else 0
        fluents = {kind: self._word(own) or self._part(own) for kind, own in kinds[0].items()}
        moves = {kind: self._part(own) for kind, own in kinds[1].items()}
        return Parts(*({k: part for k, part in own.items() if part} for own in (fluents, moves)))

    def _part(self, terms: list[Term]) -> Part | None:
        name, signature = words_in(terms[0].name), terms[0].signature
        columns = dict(enumerate(map(set, zip(*(term.args for term in terms), strict=True))))
        owner = next((at for at, own in columns.items() if own & set(self._roles)), None)
        seat = next((n for n, role in enumerate(self._roles) if role.key in name), None)
        columns = {at: own for at, own in columns.items() if at != owner}
        if not columns or name <= _CLOCKS:
            return None
        label = spoken(terms[0].name).lower()
        label = label if seat is None else label.replace(self._roles[seat].key, "").strip()
        part = Part("cards", label, owner, seat)
        numbers = [at for at, own in columns.items() if all(integer(e) is not None for e in own)]
        faces = [
            at for at, own in columns.items() if {e.key for e in own} <= _FACES | {"0"} | _BLANKS
        ]
        words = {at: self._words_about(signature, at) for at in columns}
        if self._dice_in_a_throw and name & _CLAIM and (claim := self._claim(part, words, faces)):
            return claim
        is_tally = len(columns) == 1 and numbers and name & (_COUNT | _CHIPS | _POINTS)
        if not is_tally or name & {"prize", "bid"}:
            # The relation's own name speaks only of its last argument, and of those like it.
            last = columns[max(columns)]
            for at in columns:
                words[at] |= name if columns[at] == last else set()
            if self._has_cards and (found := self._cards(part, terms, columns, words, numbers)):
                return found
            dice = tuple(at for at in faces if words[at] & _DIE)
            if self._has_chance and dice and len(columns) <= len(dice) + 1:
                return part._replace(kind="dice", values=dice)
        if len(columns) == 1 and numbers and name & (_CHIPS | _POINTS):
            return part._replace(kind="points" if name & _POINTS else "chips", number=numbers[0])
        return None

    def _claim(self, part: Part, words: dict[int, set[str]], faces: list[int]) -> Part | None:
        """Two numbers are a count and a face, unless the game's throws are pairs of dice."""
        counts = [at for at, own in words.items() if own & _COUNT]
        if len(words) == 2 and (counts or self._dice_in_a_throw != 2 or "bid" in part.label):
            count = counts[0] if counts else min(words)
            part = part._replace(number=count)
        values = tuple(at for at in words if at != part.number)
        return part._replace(kind="claim", values=values) if set(values) <= set(faces) else None

    def _cards(
        self,
        part: Part,
        terms: list[Term],
        columns: dict[int, set[Term]],
        words: dict[int, set[str]],
        numbers: list[int],
    ) -> Part | None:
        """Beside its cards a term may have one argument: their count, their order or a heading."""
        suit = next((at for at, own in columns.items() if all(map(is_suit, own))), None)
        others = [at for at in columns if at != suit]
        cards = [at for at in others if words[at] & _CARD or _has_playing_cards(columns[at])]
        if not cards and (suit is not None or words_in(part.label) & _HOLDER):
            cards = [at for at in others if columns[at] == columns[others[-1]]]
        rest = [at for at in others if at not in cards]
        if not cards or len(rest) > 1:
            return None
        part = part._replace(values=tuple(cards), suit=suit)
        if rest and rest[0] not in numbers:
            return part._replace(heading=rest[0])
        is_count = rest and self._is_repeated(terms, part.owner, rest[0])
        return part._replace(number=rest[0]) if is_count else part

    def _is_repeated(self, terms: list[Term], owner: int | None, place: int) -> bool:
        """Two cards may have the same count, but never the same place."""

        def has_twins(state: State) -> bool:
            own = state.intersection(terms)
            return len(own) > len({(e.args[place], owner is None or e.args[owner]) for e in own})

        return any(map(has_twins, self._states))

    def _word(self, fluents: list[Term]) -> Part | None:
        """Find `(said ROLE MOVE)`, and `(folded ROLE)`, which only one move of that role makes."""
        if not all(each.args and each.args[0] in self._roles for each in fluents):
            return None
        causes = {
            (fluent.args[1:], step.moves[self._roles.index(fluent.args[0])])
            for step in self._steps
            for fluent in (step.after - step.before).intersection(fluents)
        }
        part, moves = Part("word", spoken(fluents[0].name), owner=0), {move for _, move in causes}
        if not moves & self.moves:
            return None
        if all(rest == (move,) for rest, move in causes):
            return part._replace(values=(1,))
        return part._replace(move=moves.pop()) if len(fluents[0].args) == len(moves) == 1 else None

    def _words_about(self, signature: Signature, place: int) -> set[str]:
        node = signature, place
        sources = nx.descendants(self._sources, node) if node in self._sources else ()
        return words_in(" ".join(name for (name, _), _ in sources if name != signature[0]))


def _has_playing_cards(values: Collection[Term]) -> bool:
    return any(each.key in COURTS or card_of([each]).suit for each in values)


def _by_kind(terms: Iterable[Term]) -> dict[Signature, list[Term]]:
    kinds = defaultdict(list)
    for term in sorted(terms):
        kinds[term.signature].append(term)
    return kinds


def _sources(rulesheet: Rulesheet) -> nx.DiGraph:
    """Link each argument in a head to its variable's name, and to where the body has that."""

    def places(atom: Term) -> list[tuple[Term, tuple[Signature, int]]]:
        args = ((term, *each) for term in atom.subterms() for each in enumerate(term.args))
        return [(arg, (term.signature, at)) for term, at, arg in args if arg.is_variable]

    graph = nx.DiGraph()
    for head, body, _ in rulesheet.clauses:
        if head.signature not in (BASE, INPUT, SEES):
            atoms = [
                each.atom for each in body if each.positive and each.atom.signature != DISTINCT
            ]
            given = [each for atom in atoms for each in places(atom)]
            for variable, place in places(head):
                graph.add_edge(place, ((variable.name, 0), 0))
                graph.add_edges_from((place, other) for each, other in given if each == variable)
    return graph
