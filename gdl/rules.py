"""Rules as written, and as the plain clauses that the analysis and the engines read."""

from __future__ import annotations

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from gdl.terms import Role, Signature, Term

ROLE = ("role", 1)
INIT = ("init", 1)
TRUE = ("true", 1)
NEXT = ("next", 1)
LEGAL = ("legal", 2)
DOES = ("does", 2)
GOAL = ("goal", 2)
TERMINAL = ("terminal", 0)
DISTINCT = ("distinct", 2)
SEES = ("sees", 2)

BASE = ("base", 1)
INPUT = ("input", 2)
KEYWORDS = (ROLE, INIT, TRUE, NEXT, LEGAL, DOES, GOAL, TERMINAL, SEES)
"""Those that play depends on."""

CHANCE_ROLE = Term("random")

KIF, INFIX, OPERATIONS = "kif", "infix", "operations"
"""The languages that rules are written in. All are read as GDL."""

NO_LINE = 0
"""Of a rule that is not in the file, but was added in reading it."""

_COUNTLESS = 10**15
"""Where an `ExpandedSize` stops growing, so that measuring a long rule needs no huge integers."""


class ExpandedSize(NamedTuple):
    """What rules come to with their `or`s multiplied out; `characters` are those of the atoms."""

    clauses: int
    characters: int


class Literal(NamedTuple):
    """An atom or its negation. `distinct` is an atom like any other."""

    atom: Term
    positive: bool = True

    @property
    def binds(self) -> bool:
        """Whether this gives values to its variables, rather than only testing them."""
        return self.positive and self.atom.signature != DISTINCT

    def __str__(self) -> str:
        return str(self.atom) if self.positive else f"(not {self.atom})"


class Clause(NamedTuple):
    """A rule without `or`. A fact has an empty body."""

    head: Term
    body: tuple[Literal, ...]
    line: int


class Rule(NamedTuple):
    """A sentence as its author wrote it: `not`, `or` and `and` are terms in the body."""

    head: Term
    body: tuple[Term, ...]
    line: int

    def size(self) -> ExpandedSize:
        """Measure the clauses without making them, since they can be too many."""
        body = [_size(condition, True) for condition in self.body]
        return _size_of_all([ExpandedSize(1, len(self.head.key)), *body])

    def atoms(self) -> list[Term]:
        """Return those of the body, whatever connectives they are under."""
        atoms, pending = [], list(reversed(self.body))
        while pending:
            if is_connective(condition := pending.pop()) or condition.signature == ("not", 1):
                pending += reversed(condition.args)
            else:
                atoms.append(condition)
        return atoms

    def clauses(self) -> list[Clause]:
        """Multiply out `or`, keeping the author's order of literals."""
        return [Clause(self.head, body, self.line) for body in _all_of(self.body, True)]

    def __str__(self) -> str:
        return str(Term("<=", (self.head, *self.body)) if self.body else self.head)


@dataclass(frozen=True)
class Rulesheet:
    """Parsed rules. `source` names them in errors; `spelling` maps lower-case names to theirs."""

    source: str
    rules: tuple[Rule, ...]
    spelling: dict[str, str] = field(hash=False)
    language: str = field(default=KIF, compare=False)
    aliases: dict[Signature, tuple[Term, Term]] = field(default_factory=dict, compare=False)
    """For each relation that was made in reading the rules: an atom, and what the author wrote."""
    later_lines: dict[tuple[int, str], int] = field(default_factory=dict, compare=False)
    """Where a term first stands in a rule of several lines, by the rule's line and its key."""

    def line_of(self, rule_line: int, *terms: Term) -> int:
        """Return the line of the first of these terms that is known to be in a rule."""
        known = (self.later_lines.get((rule_line, term.key)) for term in terms)
        return next(filter(None, known), rule_line)

    def needed_by(self, relations: Iterable[Signature]) -> set[Signature]:
        """Return these relations, and all that their rules use."""
        calls: dict[Signature, set[Signature]] = defaultdict(set)
        for head, body, _ in self.clauses:
            calls[head.signature].update(literal.atom.signature for literal in body)
        needed, pending = set(), list(relations)
        while pending:
            needed.add(relation := pending.pop())
            pending += calls.pop(relation, ())
        return needed

    @cached_property
    def played(self) -> Rulesheet:
        """These rules without `base`, `input` and what only they use, unless play reads those."""
        aside = self.needed_by([BASE, INPUT]) - self.needed_by(KEYWORDS)
        kept = tuple(rule for rule in self.rules if rule.head.signature not in aside)
        return self if len(kept) == len(self.rules) else replace(self, rules=kept)

    @cached_property
    def roles(self) -> tuple[Role, ...]:
        declared = (rule.head.args[0] for rule in self.rules if rule.head.signature == ROLE)
        return tuple(dict.fromkeys(declared))

    @property
    def chance_role(self) -> int | None:
        """The place of the role `random`, in a game that has others too."""
        has_chance = CHANCE_ROLE in self.roles and len(self.roles) > 1
        return self.roles.index(CHANCE_ROLE) if has_chance else None

    @property
    def seat_count(self) -> int:
        """How many players a match needs, with `random` left to chance."""
        return len(self.roles) - (self.chance_role is not None)

    @cached_property
    def is_hidden(self) -> bool:
        """Whether this is GDL-II, in which a role learns only what it `sees`."""
        return any(rule.head.signature == SEES for rule in self.rules)

    def as_hidden(self) -> Rulesheet:
        """Return these rules as GDL-II. If they have no `sees`, they get one that never holds."""
        if self.is_hidden:
            return self
        role = Term("?role")
        never = (Term("role", [role]), Term("distinct", [role, role]))
        rule = Rule(Term("sees", [role, role]), never, NO_LINE)
        return replace(self, rules=(*self.rules, rule))

    @cached_property
    def clauses(self) -> tuple[Clause, ...]:
        return tuple(clause for rule in self.rules for clause in rule.clauses())

    @cached_property
    def kif(self) -> str:
        """The rules, one a line, without comments."""
        return "\n".join(map(str, self.rules))

    @cached_property
    def digest(self) -> str:
        """The identity of the rules: comments, layout, encoding and letter case do not count."""
        return hashlib.sha256(self.kif.lower().encode()).hexdigest()

    @cached_property
    def family(self) -> str:
        """Like `digest`, without `init`: the same for every opening of a game."""
        rules = sorted(str(rule).lower() for rule in self.rules if rule.head.signature != INIT)
        return hashlib.sha256("\n".join(rules).encode()).hexdigest()


def _ways(condition: Term, positive: bool) -> list[tuple[Literal, ...]]:
    """List the conjunctions of literals under which `condition` holds, or fails."""
    if condition.signature == ("not", 1):
        return _ways(condition.args[0], not positive)
    if not is_connective(condition):
        return [(Literal(condition, positive),)]
    if (condition.functor == "and") == positive:
        return _all_of(condition.args, positive)
    return [way for part in condition.args for way in _ways(part, positive)]


def _all_of(conditions: tuple[Term, ...], positive: bool) -> list[tuple[Literal, ...]]:
    choices = itertools.product(*(_ways(condition, positive) for condition in conditions))
    return [tuple(itertools.chain.from_iterable(choice)) for choice in choices]


def _size(condition: Term, positive: bool) -> ExpandedSize:
    if condition.signature == ("not", 1):
        return _size(condition.args[0], not positive)
    if not is_connective(condition):
        return ExpandedSize(1, len(condition.key))
    parts = [_size(part, positive) for part in condition.args]
    if (condition.functor == "and") == positive:
        return _size_of_all(parts)
    return ExpandedSize(sum(part.clauses for part in parts), sum(part.characters for part in parts))


def _size_of_all(parts: list[ExpandedSize]) -> ExpandedSize:
    clauses, characters = 1, 0
    for part in parts:
        characters = min(characters * part.clauses + part.characters * clauses, _COUNTLESS)
        clauses = min(clauses * part.clauses, _COUNTLESS)
    return ExpandedSize(clauses, characters)


def is_connective(condition: Term) -> bool:
    return condition.functor in ("or", "and") and bool(condition.args)
