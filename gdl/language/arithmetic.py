"""What the built-ins mean. `ranges.py` lists them as facts."""

import contextlib
import functools
import itertools
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence

from gdl.errors import GdlError, Problem
from gdl.language.infix import COUNT
from gdl.language.kif import abbreviate
from gdl.language.names import NewNames
from gdl.language.writing import infix_term
from gdl.rules import NO_LINE, OPERATIONS, Rule, Rulesheet, is_connective
from gdl.terms import Signature, Term, integer, matched

EVALUATE = ("evaluate", 2)
MOST_ROWS = 50_000
LARGEST = 2**53
"""Stanford's interpreter has only floating point, so beyond this the rules' meaning is unclear."""

_LEAST_RANGE = 100
_NUMBER = re.compile(r"-?[0-9]{1,300}(\.[0-9]+)?(e-[0-9]+)?")
_STEP = "evaluated_"
"""Sets a step of `evaluate` apart from a relation of the author's that has the function's name."""

_OF_SEVERAL: dict[str, Callable[[float, float], float]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "quotient": operator.truediv,
    "min": min,
    "max": max,
}
_OF_FIXED: dict[Signature, Callable[..., float]] = {
    ("abs", 1): abs,
    ("floor", 1): math.floor,
    ("ceil", 1): math.ceil,
    ("trunc", 1): math.trunc,
    ("round", 1): lambda number: math.floor(number + 0.5),
    ("sqrt", 1): math.sqrt,
    ("pow", 2): math.pow,
    ("evaluate", 1): lambda number: number,
}
_ON_NUMBERS = {("leq", 2): operator.le, ("less", 2): operator.lt}
_ON_NAMES = {("symleq", 2): operator.le, ("symless", 2): operator.lt}

# fmt: off
NAMES = {
    *_OF_SEVERAL, *(name for name, _ in (*_OF_FIXED, *_ON_NUMBERS, *_ON_NAMES)),
    COUNT, "setofall", "bagofall", "choose", "if", "same", "member", "mod", "remainder", "random",
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cos", "cosh", "sin", "sinh", "tan",
    "tanh", "cbrt", "clz32", "exp", "expm1", "fround", "hypot", "imul", "log", "log1p", "log2",
    "log10", "sign", "append", "revappend", "reverse", "length", "listify", "delistify", "map",
    "minimum", "maximum", "sum", "range", "midrange", "mean", "median", "variance", "stddev",
    "matches", "submatches", "stringappend", "stringmin", "stringify", "stringifyall", "symbolize",
    "newsymbolize", "readstring", "readstringall",
}
"""The built-ins of Stanford's interpreter, supported or not."""
# fmt: on


class OutOfReachError(GdlError):
    """A call has no list of answers."""


def is_built_in(atom: Term) -> bool:
    """Whether it is a comparison, or a function with its result as the last argument."""
    return _is_comparison(atom) or _is_function(name_of(atom), len(atom.args) - 1)


def name_of(call: Term) -> str:
    return call.functor.removeprefix(_STEP)


def inputs(call: Term) -> tuple[Term, ...]:
    return call.args if _is_comparison(call) else call.args[:-1]


def built_ins(rules: Sequence[Rule]) -> Callable[[Term], bool]:
    """Return a test for a built-in that these rules do not define for themselves."""
    own = {rule.head.signature for rule in rules if rule.line != NO_LINE}
    return lambda atom: atom.signature not in own and is_built_in(atom)


def has_built_ins(rulesheet: Rulesheet) -> bool:
    """Whether they may be asked: in GDL, only where some have been given their tables."""
    return rulesheet.language == OPERATIONS or any(
        rule.line == NO_LINE and is_built_in(rule.head) for rule in rulesheet.rules
    )


def number(term: Term) -> float | None:
    """Return the value of a number or of a ground expression, if it has one."""
    if term.args:
        return _result(term.functor, term.args)
    if not (found := _NUMBER.fullmatch(term.key)):
        return None
    return float(term.key) if found.lastindex else int(term.key)


def numeral(value: float) -> Term:
    return Term(str(int(value) if value == int(value) else value))


def usual_range(rules: Sequence[Rule]) -> range:
    """From 0 to 100, and further if the rules have a number outside that."""
    written = (rule for rule in rules if rule.line != NO_LINE)
    terms = (t for rule in written for each in (rule.head, *rule.body) for t in each.subterms())
    numbers = [0, _LEAST_RANGE, *(n for term in terms if (n := integer(term)) is not None)]
    return range(min(numbers), max(numbers) + 1)


def solutions(call: Term, usual: range) -> Iterator[Term]:
    """Yield the instances of a call that hold. Raises `OutOfReachError`."""
    given = inputs(call)
    unknown = sum(not each.is_ground for each in given)
    guesses = _guesses(call, unknown, usual) if unknown else []
    for args in itertools.product(*([each] if each.is_ground else guesses for each in given)):
        if (row := _row(call, args)) is not None and matched(call, row) is not None:
            yield row


def usual_rows(calls: Sequence[Term], usual: range) -> list[Term]:
    """List the answers that stay in the usual range, or none if they are too many."""
    rows: dict[Term, None] = {}
    kinds = {
        (call.functor, tuple(map(integer, call.args))): call
        for call in calls
        if call.signature not in _ON_NAMES
    }
    for (_, known), call in kinds.items():
        *choices, results = [usual if n is None else range(n, n + 1) for n in known]
        choices += [results] * _is_comparison(call)
        if len(rows) + math.prod(map(len, choices)) > MOST_ROWS:
            return []
        for args in itertools.product(*(map(numeral, each) for each in choices)):
            with contextlib.suppress(OutOfReachError):
                row = _row(call, args)
                if row and (last := integer(row.args[-1])) is not None and last in results:
                    rows[row] = None
    return list(rows)


def with_steps(rules: list[Rule], names: NewNames) -> list[Rule]:
    """Give each function at most two arguments, so that its table stays small."""
    is_call = built_ins(rules)

    def rewritten(term: Term) -> Term:
        if is_connective(term) or term.signature in (("not", 1), (COUNT, 3)):
            return Term(term.name, map(rewritten, term.args))
        if not is_call(term) or len(term.args) <= 3:
            return term
        so_far, *middle, result = term.args
        steps = []
        for place, operand in enumerate(middle, start=1):
            outcome = result if place == len(middle) else names.atom("?partial", (), (term, place))
            steps.append(Term(term.name, [so_far, operand, outcome]))
            so_far = outcome
        return Term("and", steps)

    return [rule._replace(body=tuple(map(rewritten, rule.body))) for rule in rules]


def without_evaluate(rules: list[Rule], names: NewNames, problems: list[Problem]) -> list[Rule]:
    """For rules in GDL. Operations do this as they are translated."""
    defined = {rule.head.signature for rule in rules}

    def rewritten(term: Term, line: int) -> Term:
        if is_connective(term) or term.signature in (("not", 1), (COUNT, 3)):
            return Term(term.name, [rewritten(each, line) for each in term.args])
        if term.signature == EVALUATE and EVALUATE not in defined:
            try:
                return Term("and", list(evaluation(term.args[0], term.args[1], names, defined)))
            except OutOfReachError as error:
                problems.append(Problem(line, str(error)))
        return term

    return [r._replace(body=tuple(rewritten(each, r.line) for each in r.body)) for r in rules]


def evaluation(
    expression: Term, result: Term, names: NewNames, defined: set[Signature]
) -> Iterator[Term]:
    """Yield the conditions that `evaluate` comes to, innermost first.

    Raises `OutOfReachError` for a function that is not supported.
    """
    if not expression.args:
        expression = Term(EVALUATE[0], [expression])
    if expression.signature == (COUNT, 2):
        yield Term(COUNT, [*expression.args, result])
        return
    if not _is_function(*expression.signature):
        raise OutOfReachError(unsupported(expression))
    operands = []
    for arg in expression.args:
        operands.append(names.atom("?part", (), (arg, result)) if arg.args else arg)
        if arg.args:
            yield from evaluation(arg, operands[-1], names, defined)
    name = expression.functor
    is_taken = any((name, arity) in defined for arity in (len(operands) + 1, 3))
    yield Term(_STEP * is_taken + name, [*operands, result])


def unsupported(call: Term) -> str:
    return f"the built-in `{call.name}` is not supported, as in {abbreviate(infix_term(call))}"


def _is_comparison(atom: Term) -> bool:
    return atom.signature in _ON_NUMBERS or atom.signature in _ON_NAMES


def _is_function(name: str, arity: int) -> bool:
    return (name, arity) in _OF_FIXED or (name in _OF_SEVERAL and arity >= 2)


def _row(call: Term, args: Sequence[Term]) -> Term | None:
    """Return what holds of these inputs."""
    if compare := _ON_NAMES.get(call.signature):
        holds = compare(*(infix_term(each).lower() for each in args))
    elif compare := _ON_NUMBERS.get(call.signature):
        left, right = map(number, args)
        holds = left is not None and right is not None and compare(left, right)
    elif (result := _result(name_of(call), args)) is not None:
        holds, args = True, [*args, numeral(result)]
    else:
        holds, args = name_of(call) == EVALUATE[0] and not args[0].args, [args[0], args[0]]
    return Term(call.name, args) if holds else None


def _result(name: str, args: Sequence[Term]) -> float | None:
    numbers = [value for arg in args if (value := number(arg)) is not None]
    if len(numbers) < len(args) or not _is_function(name, len(args)):
        return None
    try:
        if max(map(abs, numbers)) > LARGEST:
            raise OverflowError
        if name in _OF_SEVERAL:
            result = functools.reduce(_OF_SEVERAL[name], numbers)
        else:
            result = _OF_FIXED[name, len(args)](*numbers)
        int(result)
    except OverflowError:
        call = abbreviate(infix_term(Term(name, args)))
        raise OutOfReachError(f"{call} is too large to work out") from None
    except (ZeroDivisionError, ValueError):
        return None
    return result


def _guesses(call: Term, unknown: int, usual: range) -> list[Term]:
    """Return what to try for the inputs that nothing has given a value."""
    known = [value for arg in call.args if (value := number(arg)) is not None]
    if name_of(call) in ("plus", "minus") and len(known) == len(call.args) - 1 == 2:
        one, other = known
        return list(map(numeral, sorted({one + other, one - other, other - one})))
    ends = [usual[0], usual[-1], *map(int, known)]
    if call.signature in _ON_NAMES or (max(ends) - min(ends)) ** unknown > MOST_ROWS:
        written = abbreviate(infix_term(call))
        raise OutOfReachError(
            f"{written} has too many answers; bind its inputs by other conditions"
        )
    return list(map(numeral, range(min(ends), max(ends) + 1)))
