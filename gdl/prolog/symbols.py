"""GDL terms as Prolog text, and back. No name from a rulesheet ever reaches Prolog."""

import functools
import re
import threading
from collections.abc import Iterable, Mapping

from gdl.game import GoalValues, goal_value
from gdl.terms import Move, Term

SEPARATOR = ", "
"""Stands between the terms of a list. A term itself holds no space."""
FIELD_SEPARATOR = ";"
"""Stands between the parts of an answer of runtime.pl."""

_REMEMBERED_TERMS = 1 << 16
_TOKEN = re.compile(r"(\w+)(\(?)|\)")


class Symbols:
    """Renames constants to integers, which Prolog compares fastest, and functions to `f7`.

    A name that the rules never mention becomes `u` and its bytes in hexadecimal. So a term's text,
    and its place in Prolog's order of terms, depend on the rules alone.
    """

    def __init__(self, spelling: Mapping[str, str]) -> None:
        names = sorted(spelling)
        self._numbers = {name: number for number, name in enumerate(names)}
        self._spellings = [spelling[name] for name in names]
        # Terms share their constants, which are most of the time and memory of a long list.
        self._constants = {str(number): Term(name) for number, name in enumerate(self._spellings)}
        # The same few fluents and moves cross in every call.
        self.encode_ground = functools.lru_cache(_REMEMBERED_TERMS)(self.encode)
        self.decode = functools.lru_cache(_REMEMBERED_TERMS)(self._decode)

    def encode(self, term: Term) -> str:
        number = self._numbers.get(term.functor)
        if number is None:
            name = "u" + term.functor.encode(errors="surrogatepass").hex()
        else:
            name = f"f{number}" if term.args else str(number)
        if term.is_variable:
            return f"V{name}"
        return compound(name, map(self.encode, term.args))

    def encode_all(self, terms: Iterable[Term]) -> str:
        return SEPARATOR.join(map(self.encode_ground, terms))

    def decode_all(self, text: str) -> list[Term]:
        return list(map(self.decode, split(text)))

    def _decode(self, text: str) -> Term:
        open_terms: list[tuple[str, list[Term]]] = [("", [])]
        for code, opens in _TOKEN.findall(text):
            if opens:
                open_terms.append((self._name(code), []))
            elif code:
                open_terms[-1][1].append(self._constants.get(code) or Term(self._name(code)))
            else:
                term = Term(*open_terms.pop())
                open_terms[-1][1].append(term)
        return open_terms[0][1][0]

    def _name(self, code: str) -> str:
        if code.startswith("u"):
            return bytes.fromhex(code[1:]).decode(errors="surrogatepass")
        return self._spellings[int(code.removeprefix("f"))]


def compound(name: str, arguments: Iterable[str]) -> str:
    inside = ",".join(arguments)
    return f"{name}({inside})" if inside else name


def split(text: str) -> list[str]:
    """Return the text of each term in a list."""
    return text.split(SEPARATOR) if text else []


def read_goals(fields: str, symbols: Symbols) -> GoalValues:
    """Read each role's goal terms, and keep those that are integers."""
    by_role = (map(goal_value, symbols.decode_all(each)) for each in fields.split(FIELD_SEPARATOR))
    return tuple(tuple(sorted({x for x in values if x is not None})) for values in by_role)


class MoveNumbers:
    """Numbers for moves, given out as they turn up. All the simulators of a game share them."""

    def __init__(self, symbols: Symbols) -> None:
        self.terms: list[Move] = []
        self._symbols = symbols
        self._texts: list[str] = []
        self._numbers: dict[str, int] = {}
        self._lock = threading.Lock()

    def sorted_numbers(self, moves: str) -> list[int]:
        """Number a list of moves from Prolog, in the order of their lower-case KIF."""
        with self._lock:
            numbers = [self._number(text) for text in split(moves)]
        return sorted(numbers, key=lambda number: self.terms[number].key)

    def decode_all(self, moves: str) -> list[Move]:
        """Like `Symbols.decode_all`, which remembers too few terms for the widest games."""
        known, decode = self._numbers, self._symbols.decode
        return [self.terms[known[text]] if text in known else decode(text) for text in split(moves)]

    def encode(self, numbers: Iterable[int]) -> str:
        return SEPARATOR.join(self._texts[number] for number in numbers)

    def _number(self, text: str) -> int:
        if text not in self._numbers:
            self.terms.append(self._symbols.decode(text))
            self._texts.append(text)
            self._numbers[text] = len(self._texts) - 1
        return self._numbers[text]
