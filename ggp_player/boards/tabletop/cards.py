"""Playing cards, from the names that rules give them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gdl import Term

SUITS = {"spades": "♠", "hearts": "♥", "diamonds": "♦", "clubs": "♣"}
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
COURTS = ("jack", "queen", "king", "ace")

_RANKS = {name: str(number) for number, name in enumerate(NUMBERS, 1)}
_RANKS |= {court[0]: court for court in COURTS}
_SUIT_NAMES = {name: suit for suit in SUITS for name in (suit, suit[:-1])}
_SUIT_LETTERS = {suit[0]: suit for suit in SUITS}
_WORD_BREAK = re.compile(r"_|(?<=[a-z])-|(?<=[a-z0-9])(?=[A-Z])")
_CODES = re.compile(r"(?P<rank>10|[2-9tjqka])_?(?P<suit>[shdc])")


class Card(NamedTuple):
    rank: str
    """A number, one of `COURTS`, or any other name. It is empty for a card that lies face down."""
    suit: str = ""

    @property
    def order(self) -> tuple[str, int, str]:
        court = 11 + COURTS.index(self.rank) if self.rank in COURTS else 0
        return self.suit, int(self.rank) if self.rank.isdecimal() else court, self.rank

    def __str__(self) -> str:
        return " of ".join(filter(None, self))


def card_of(terms: Iterable[Term]) -> Card:
    """Read `king`, `ks`, `king_of_spades`, `(card king spades)`, or `king` and `spades`."""
    names = [each.name for term in terms for each in term.subterms() if not each.args]
    if len(names) == 1 and (code := _CODES.fullmatch(names[0].lower())):
        rank = code["rank"].replace("t", "10")
        return Card(_RANKS.get(rank, rank), _SUIT_LETTERS[code["suit"]])
    words = _WORD_BREAK.sub(" ", " ".join(names)).lower().split()
    suit = next((_SUIT_NAMES[word] for word in words if word in _SUIT_NAMES), "")
    rest = [word for word in words if word not in _SUIT_NAMES and not (suit and word == "of")]
    rank = re.sub(r"^(c|card ?)(?=\d+$)", "", " ".join(rest))
    return Card(_RANKS.get(rank, rank), suit) if rank else Card(" ".join(words))


def is_suit(term: Term) -> bool:
    return term.key in _SUIT_NAMES
