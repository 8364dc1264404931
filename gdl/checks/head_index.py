"""Find the heads that may unify with an atom, without trying every head of its relation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gdl.terms import Signature, Term

_INDEXED_DEPTH = 3
"""Levels of arguments that are looked at; two reach the `1` of `(next (cell 1 2))`."""

_Path = tuple[Signature | int, ...]
"""The way to a place in a term: each function on it, then the number of the argument taken."""


class Group(NamedTuple):
    """The heads that have one symbol at one place, or a variable there if `symbol` is None."""

    path: _Path
    symbol: Signature | None
    is_ground: bool


class HeadIndex:
    def __init__(self, heads: Iterable[Term]) -> None:
        self.members: dict[Group, list[Term]] = defaultdict(list)
        for head in heads:
            self._add(head, head, ())

    def _add(self, head: Term, part: Term, path: _Path) -> None:
        symbol = None if part.is_variable else part.signature
        self.members[Group(path, symbol, head.is_ground)].append(head)
        for argument, inner_path in _arguments(part, path):
            self._add(head, argument, inner_path)

    def groups(self, atom: Term, *, ground: bool) -> list[Group]:
        """Return groups, as small as may be, with all ground or all open heads that can match."""
        return min(self._choices(atom, (), [], ground), key=self.size)

    def size(self, groups: list[Group]) -> int:
        return sum(len(self.members[group]) for group in groups)

    def _choices(
        self, part: Term, path: _Path, wild: list[Group], ground: bool
    ) -> Iterator[list[Group]]:
        """For each symbol in `part`, yield the heads with it, or a variable at or above it."""
        if part.is_variable:
            return
        wild = wild + self._if_any(Group(path, None, ground))
        same = self._if_any(Group(path, part.signature, ground))
        yield wild + same
        if same:
            for argument, inner_path in _arguments(part, path):
                yield from self._choices(argument, inner_path, wild, ground)

    def _if_any(self, group: Group) -> list[Group]:
        return [group] if group in self.members else []


def _arguments(term: Term, path: _Path) -> Iterator[tuple[Term, _Path]]:
    if len(path) < 2 * _INDEXED_DEPTH:
        signature = term.signature
        for number, argument in enumerate(term.args):
            yield argument, (*path, signature, number)
