"""List the built-ins as facts, which is all that GDL has, over the range that play needs.

Where the rules bound the inputs of a call, or the game is small enough to play through, that range
is known. Otherwise it is estimated, and rules are added that halt play at a number outside it.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from gdl.errors import Problem, RulesError
from gdl.language import arithmetic
from gdl.language.arithmetic import LARGEST, MOST_ROWS
from gdl.language.demands import Demands, Site, UnlistableError, too_large
from gdl.language.names import NewNames
from gdl.reasoner import Reasoner
from gdl.rules import LEGAL, NO_LINE, TERMINAL, Rule, Rulesheet, is_connective
from gdl.shapes import Shape, combinations
from gdl.terms import State, Term, integer, most_general

_OUT_OF_RANGE = ("number_out_of_range", 3)
"""Holds for a line, a built-in and a value, in a state from which play cannot go on."""

_MOST_ROWS_IN_ALL = 2 * MOST_ROWS
_ESTIMATES = ((2, True), (2, False), (1, False), (0.5, False), (0, False), (None, False))
"""From the most generous: how far to go past each end of the numbers that were seen, as a multiple
of their spread, and whether to take every integer, or only those at the intervals that were seen.
"""


class Tables(NamedTuple):
    rows: list[Term]
    halting: list[Rule]
    """The rules that find a number out of range, if there can be one."""


def needed_tables(rulesheet: Rulesheet, names: NewNames) -> Tables:
    """Raises `UnlistableError`, or `EngineError` for unsafe rules."""
    demands = Demands(rulesheet, names)
    rows = dict(demands.rows)
    if not demands.sites or demands.explore():
        for site, seen in demands.seen.items():
            rows |= demands.answers(site, sorted(seen))
        return Tables(list(rows), [])
    halting = list(demands.rules)
    for site in demands.sites:
        columns = _estimated(demands, site)
        if _compares_two(site):
            halting += _comparison(site.call, {*columns[0], *columns[1]}, names)
        else:
            rows |= demands.answers(site, itertools.product(*columns))
        halting += _halting(site, columns, names)
    return Tables(list(rows), list(dict.fromkeys(halting)))


def with_halting(rules: list[Rule], halting: list[Rule], names: NewNames) -> list[Rule]:
    """Out of range, no move is legal and the game is not over, so no engine can score it."""
    if not halting:
        return rules
    terminal, out = most_general(TERMINAL), most_general(_OUT_OF_RANGE)
    ended, halted = names.atom("ended", ()), names.atom("halted", ())
    names.note(ended, terminal)
    goes_on = Term("not", [halted])

    def renamed(term: Term) -> Term:
        if is_connective(term) or term.signature == ("not", 1):
            return Term(term.name, map(renamed, term.args))
        return ended if term == terminal else term

    return [
        *(
            Rule(renamed(head), (*map(renamed, body), *[goes_on] * (head.signature == LEGAL)), line)
            for head, body, line in (*rules, *halting)
        ),
        Rule(terminal, (ended, goes_on), NO_LINE),
        Rule(halted, (out,), NO_LINE),
        Rule(out, (Term("true", [out]),), NO_LINE),
    ]


class RangeCheck:
    """Raises `RulesError` for a state whose numbers are beyond a game's tables."""

    def __init__(self, rulesheet: Rulesheet) -> None:
        self._rulesheet = rulesheet
        self.can_halt = any(rule.head.signature == _OUT_OF_RANGE for rule in rulesheet.rules)

    def check_dead_end(self, state: State) -> None:
        """For a state in which a role has no move."""
        if self.can_halt:
            for found in Reasoner(self._rulesheet, state).answers(most_general(_OUT_OF_RANGE)):
                line, name, value = found.args
                raise self._error(integer(line) or 1, name.name, [value])

    def check_start(self, state: State) -> None:
        """For a state that was set up by hand, and so may lead where play from the start cannot."""
        if self.can_halt or not arithmetic.has_built_ins(self._rulesheet):
            return
        if not self._rows or not (demands := self._demands).sites:
            return
        demands.explore(state)
        for site, seen in demands.seen.items():
            for values in sorted(seen):
                if not demands.answers(site, [values]).keys() <= self._rows:
                    del self._demands
                    raise self._error(site.line, arithmetic.name_of(site.call), values)
            seen.clear()

    @cached_property
    def _rows(self) -> set[Term]:
        is_call = arithmetic.built_ins(self._rulesheet.rules)
        return {rule.head for rule in self._rulesheet.rules if is_call(rule.head)}

    @cached_property
    def _demands(self) -> Demands:
        rules = tuple(rule for rule in self._rulesheet.rules if rule.head not in self._rows)
        return Demands(replace(self._rulesheet, rules=rules), NewNames(self._rulesheet))

    def _error(self, line: int, name: str, values: Iterable[Term]) -> RulesError:
        message = (
            f"play reaches `{name}` of {' and '.join(map(str, values))}, outside the range that "
            "could be worked out; bound the number in the rules, or mention one beyond it in a "
            "fact, largest(N)"
        )
        return RulesError(self._rulesheet.source, [Problem(line, message)])


def _estimated(demands: Demands, site: Site) -> list[list[Term]]:
    """Return, for each variable of a site, the most values that its table has room for."""
    shapes = demands.shapes.get(site.needs.signature, [{}] * len(site.needs.args))
    seen = [
        {*_sure_values(shape), *filter(_is_small, (each[place] for each in demands.seen[site]))}
        for place, shape in enumerate(shapes)
    ]
    room = min(MOST_ROWS, _MOST_ROWS_IN_ALL // len(demands.sites))
    for usual, (margin, is_dense) in itertools.product((demands.usual, range(0)), _ESTIMATES):
        columns = [
            _widened(values, margin, is_dense, usual) if _is_open(shape) else sorted(values)
            for values, shape in zip(seen, shapes, strict=True)
        ]
        if (sum if _compares_two(site) else math.prod)(map(len, columns)) <= room:
            return columns
    raise UnlistableError(site, too_large(site, sorted(itertools.chain(*seen))))


def _compares_two(site: Site) -> bool:
    is_of_variables = site.call.args == site.needs.args
    return is_of_variables and site.call.signature in (("leq", 2), ("less", 2))


def _comparison(call: Term, values: set[Term], names: NewNames) -> Iterator[Rule]:
    """A table of all pairs would be too large, so ranks are compared, by two digits each."""
    numbers = {each: n for each in sorted(values) if (n := arithmetic.number(each)) is not None}
    ranks = {n: rank for rank, n in enumerate(sorted(set(numbers.values())))}
    base = math.isqrt(len(ranks)) + 1
    left, right, high, low, other = (Term(f"?{name}") for name in "abhlo")
    whose = tuple(numbers)

    def atom(wish: str, *args: Term | int) -> Term:
        terms = (each if isinstance(each, Term) else Term(str(each)) for each in args)
        return names.atom(wish, terms, whose)

    for value, number in numbers.items():
        for wish, digit in zip(("high", "low"), divmod(ranks[number], base), strict=True):
            yield Rule(atom(wish, value, digit), (), NO_LINE)
    for pair in itertools.combinations(range(base), 2):
        yield Rule(atom("below", *pair), (), NO_LINE)
    same_high = atom("high", left, high), atom("high", right, high)
    ways = [
        (atom("high", left, high), atom("high", right, other), atom("below", high, other)),
        (*same_high, atom("low", left, low), atom("low", right, other), atom("below", low, other)),
    ]
    if call.functor == "leq":
        ways.append((*same_high, atom("low", left, low), atom("low", right, low)))
    yield from (Rule(Term(call.name, [left, right]), way, NO_LINE) for way in ways)


def _is_open(shape: Shape) -> bool:
    return combinations([shape], MOST_ROWS) is None


def _sure_values(shape: Shape) -> list[Term]:
    listed = combinations([shape], MOST_ROWS)
    if listed is None:
        return [Term(name) for name, arity in shape if name and not arity]
    return [value for (value,) in listed]


def _is_small(value: Term) -> bool:
    return bool(value.args) or abs(arithmetic.number(value) or 0) <= LARGEST


def _widened(values: set[Term], margin: float | None, is_dense: bool, usual: range) -> list[Term]:
    """A range that is too long for any table is cut short just past that length."""
    numbers = sorted(n for each in values if (n := integer(each)) is not None)
    around = range(0)
    if numbers and margin is not None:
        interval = 1 if is_dense else math.gcd(*(n - numbers[0] for n in numbers)) or 1
        beyond = math.ceil(margin * (numbers[-1] - numbers[0]) / interval) * interval
        around = range(numbers[0] - beyond, numbers[-1] + beyond + 1, interval)
    more = {*around[: MOST_ROWS + 1], *usual[: MOST_ROWS + 1]}
    return sorted({*values, *map(arithmetic.numeral, more)})


def _halting(site: Site, columns: list[list[Term]], names: NewNames) -> Iterator[Rule]:
    where = Term(str(site.line)), Term(arithmetic.name_of(site.call))
    for variable, values in zip(site.needs.args, columns, strict=True):
        listed = names.atom("in_range", [variable], tuple(values))
        found = Term(_OUT_OF_RANGE[0], [*where, variable])
        head = Term("next", [found]) if site.is_of_a_move else found
        yield Rule(head, (site.needs, Term("not", [listed])), NO_LINE)
        yield from (Rule(Term(listed.name, [value]), (), NO_LINE) for value in values)
