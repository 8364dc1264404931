"""The arithmetic of the language of operations, as tables of facts, which is all that GDL has."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence

from gdl.errors import Problem
from gdl.language.infix import COUNT
from gdl.language.names import NewNames
from gdl.rules import NO_LINE, Rule, is_connective
from gdl.terms import Term, integer

LEAST_RANGE = 100
_MOST_ROWS = 50_000

_FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "min": min,
    "max": max,
}
_AT_MOST = ("leq", 2)


def is_built_in(atom: Term) -> bool:
    """A function takes two or more numbers, and then its result."""
    return atom.signature == _AT_MOST or (atom.functor in _FUNCTIONS and len(atom.args) >= 3)


def holds(atom: Term) -> bool:
    """Work out a ground step of arithmetic, which need not be in any table."""
    numbers = [n for arg in atom.args if (n := integer(arg)) is not None]
    if not is_built_in(atom) or not len(numbers) == len(atom.args) <= 3:
        return False
    return any(_rows(atom.functor, [range(n, n + 1) for n in numbers]))


def with_tables(
    rules: list[Rule], names: NewNames, problems: list[Problem], reach: int
) -> list[Rule]:
    """Numbers run from 0 to `reach`, and further if the rules have one that is outside that."""
    defined = {rule.head.signature for rule in rules}
    terms = (term for rule in rules for each in (rule.head, *rule.body) for term in each.subterms())
    numbers = [0, reach, *(n for term in terms if (n := integer(term)) is not None)]
    span = range(min(numbers), max(numbers) + 1)
    calls: dict[Term, int] = {}

    def rewritten(term: Term, line: int) -> Term:
        if is_connective(term) or term.signature in (("not", 1), (COUNT, 3)):
            return Term(term.name, [rewritten(each, line) for each in term.args])
        if not is_built_in(term) or term.signature in defined:
            return term
        steps = list(_in_steps(term, names))
        calls.update(dict.fromkeys(steps, line))
        return Term("and", steps) if len(steps) > 1 else steps[0]

    rules = [
        rule._replace(body=tuple(rewritten(each, rule.line) for each in rule.body))
        for rule in rules
    ]
    rows: dict[Term, None] = {}
    tabled = set()
    for call, line in calls.items():
        choices = tuple(
            span if (n := integer(arg)) is None else range(n, n + 1) for arg in call.args
        )
        if (call.functor, choices) in tabled:
            continue
        tabled.add((call.functor, choices))
        if len(rows) + math.prod(map(len, choices[:2])) > _MOST_ROWS:
            message = f"arithmetic on the numbers {span[0]} to {span[-1]} needs too large a table"
            problems.append(Problem(line, f"{message}; the limit is {_MOST_ROWS:,} rows"))
            break
        rows |= dict.fromkeys(_rows(call.functor, choices))
    return [*rules, *(Rule(row, (), NO_LINE) for row in rows)]


def _in_steps(call: Term, names: NewNames) -> Iterator[Term]:
    """plus(X,Y,Z,N) is the sum of X and Y, and then that of the sum and Z."""
    so_far, *middle, result = call.args
    if not middle:
        yield call
    for place, operand in enumerate(middle, start=1):
        outcome = result if place == len(middle) else names.atom("?partial", (), (call, place))
        yield Term(call.name, [so_far, operand, outcome])
        so_far = outcome


def _rows(name: str, choices: Sequence[range]) -> Iterator[Term]:
    for left, right in itertools.product(*choices[:2]):
        results = [_FUNCTIONS[name](left, right)] if name in _FUNCTIONS else []
        if results[0] in choices[2] if results else left <= right:
            yield Term(name, [Term(str(number)) for number in (left, right, *results)])
