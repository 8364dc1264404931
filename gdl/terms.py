"""Terms: the symbols, variables and compounds from which rules, moves and states are made."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

_INTEGER = re.compile(r"-?[0-9]{1,9}")


class Term:
    """An immutable term. It prints as KIF in its own spelling, and compares without case.

    `key` is the lower-case KIF, so terms are equal across engines and processes.
    """

    __slots__ = ("args", "is_ground", "key", "name")

    def __init__(self, name: str, args: Iterable[Term] = ()) -> None:
        self.name = name
        self.args: tuple[Term, ...] = tuple(args)
        self.key: str = _kif(name.lower(), [arg.key for arg in self.args])
        self.is_ground: bool = not self.is_variable and all(arg.is_ground for arg in self.args)

    @property
    def is_variable(self) -> bool:
        return self.name.startswith("?")

    @property
    def functor(self) -> str:
        """The name in lower case."""
        return self.name.lower()

    @property
    def signature(self) -> Signature:
        return self.name.lower(), len(self.args)

    def variables(self) -> Iterator[Term]:
        """Yield each occurrence of a variable, from left to right."""
        if self.is_variable:
            yield self
        elif not self.is_ground:
            for arg in self.args:
                yield from arg.variables()

    def subterms(self) -> Iterator[Term]:
        """Yield this term and every term inside it."""
        yield self
        for arg in self.args:
            yield from arg.subterms()

    def respelled(self, spelling: Mapping[str, str]) -> Term:
        """Return an equal term, spelled by a map from lower-case names where it has them."""
        name = spelling.get(self.functor, self.name)
        return Term(name, [arg.respelled(spelling) for arg in self.args])

    def __eq__(self, other: object) -> bool:
        return self.key == other.key if isinstance(other, Term) else NotImplemented

    def __lt__(self, other: Term) -> bool:
        return self.key < other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        return _kif(self.name, [str(arg) for arg in self.args])

    def __repr__(self) -> str:
        return str(self)


Signature = tuple[str, int]
"""A relation or function: its lower-case name and its number of arguments."""

Role = Term
Move = Term
JointMove = tuple[Move, ...]
State = frozenset[Term]


def _kif(name: str, args: list[str]) -> str:
    return f"({name} {' '.join(args)})" if args else name


def kif_list(terms: Iterable[Term]) -> str:
    """Write a joint move or a state as one KIF list."""
    return " ".join(["(", *map(str, terms), ")"])


def integer(term: Term) -> int | None:
    return int(term.key) if _INTEGER.fullmatch(term.key) else None


def most_general(signature: Signature) -> Term:
    """Return a term whose arguments are all different variables."""
    name, arity = signature
    return Term(name, [Term(f"?{position}") for position in range(arity)])


Binding = dict[Term, Term]
"""A value for each of some variables."""


def matched(pattern: Term, ground: Term, binding: Binding | None = None) -> Binding | None:
    """Return `binding` with what else makes a pattern equal to a ground term, if anything does."""
    extended, pending = dict(binding or {}), [(pattern, ground)]
    while pending:
        part, value = pending.pop()
        if part.is_ground or part.is_variable:
            if (part if part.is_ground else extended.setdefault(part, value)) != value:
                return None
        elif part.signature == value.signature:
            pending += zip(part.args, value.args, strict=True)
        else:
            return None
    return extended


def instantiated(term: Term, binding: Binding) -> Term:
    """Put values in the place of variables."""
    if term.is_ground or term.is_variable:
        return binding.get(term, term)
    return Term(term.name, [instantiated(arg, binding) for arg in term.args])


_SidedTerm = tuple[Term, int]


def unifiable(left: Term, right: Term) -> bool:
    """Say whether two terms have a common instance, their variables being unrelated."""
    bindings: dict[_SidedTerm, _SidedTerm] = {}
    compared: set[tuple[_SidedTerm, _SidedTerm]] = set()

    def resolve(sided: _SidedTerm) -> _SidedTerm:
        chain = []
        while sided in bindings:
            chain.append(sided)
            sided = bindings[sided]
        # Shortening the chain keeps the time linear for atoms with very many arguments.
        for variable in chain:
            bindings[variable] = sided
        return sided

    pending = [((left, 0), (right, 1))]
    while pending:
        one, other = map(resolve, pending.pop())
        # There is no occurs check, so a pair may come round again.
        if one == other or (one, other) in compared:
            continue
        compared.add((one, other))
        if one[0].is_variable:
            bindings[one] = other
        elif other[0].is_variable:
            bindings[other] = one
        elif one[0].signature != other[0].signature:
            return False
        else:
            pairs = zip(one[0].args, other[0].args, strict=True)
            pending.extend(((mine, one[1]), (theirs, other[1])) for mine, theirs in pairs)
    return True
