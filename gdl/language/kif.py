"""Read KIF, the prefix syntax of GDL, keeping the position of every expression."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gdl.errors import GdlSyntaxError, Problem
from gdl.terms import Term

MAX_NESTING = 100
"""Parentheses open at once. Public rulesheets stay under 10, and Python's stack takes 100."""
TOO_DEEP = f"terms are nested more than {MAX_NESTING} deep"

LINE_BREAK = re.compile(r"\r\n|\r|\n")
_TOKEN = re.compile(r"[()]|[^\s()]+")
_QUOTED_CHARACTERS = 60


class Expression(NamedTuple):
    """A word or a parenthesised list, and where it begins. Lines and columns count from 1."""

    value: str | list[Expression]
    line: int
    column: int

    def __str__(self) -> str:
        if isinstance(self.value, str):
            return self.value
        return f"({' '.join(map(str, self.value))})"


def abbreviate(culprit: object) -> str:
    """Shorten a piece of input so that an error can quote it."""
    text = str(culprit)
    return text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "..."


def scan(text: str) -> tuple[list[Expression], list[Problem]]:
    """Return the well-formed top-level expressions of `text`, and the faults between them."""
    tokens = list(_tokens(text))
    expressions, problems = _nest(tokens, resynchronise=False)
    return _nest(tokens, resynchronise=True) if problems else (expressions, problems)


def _tokens(text: str) -> Iterator[Expression]:
    for number, line in enumerate(LINE_BREAK.split(text), start=1):
        for token in _TOKEN.finditer(line.partition(";")[0]):
            yield Expression(token.group(), number, token.start() + 1)


def _nest(tokens: list[Expression], resynchronise: bool) -> tuple[list[Expression], list[Problem]]:
    """Match parentheses.

    With `resynchronise`, a `(` in the first column starts a new sentence, so that one missing
    `)` does not hide the faults that follow it.
    """
    problems: list[Problem] = []
    open_lists: list[list[Expression]] = [[]]
    sentences = open_lists[0]

    def abandon_sentence() -> None:
        unclosed = sentences.pop()
        missing = len(open_lists) - 1
        message = f"unclosed parenthesis in column {unclosed.column}: the term that begins here"
        problems.append(Problem(unclosed.line, f"{message} needs {missing} more ')'"))
        del open_lists[1:]

    for token in tokens:
        if token.value == "(":
            if resynchronise and token.column == 1 and len(open_lists) > 1:
                abandon_sentence()
            if len(open_lists) > MAX_NESTING:
                return sentences[:-1], [*problems, Problem(token.line, TOO_DEEP)]
            items: list[Expression] = []
            open_lists[-1].append(Expression(items, token.line, token.column))
            open_lists.append(items)
        elif token.value != ")":
            open_lists[-1].append(token)
        elif len(open_lists) > 1:
            open_lists.pop()
        else:
            problems.append(Problem(token.line, f"the ')' in column {token.column} closes nothing"))
    if len(open_lists) > 1:
        abandon_sentence()
    return sentences, problems


def to_term(expression: Expression, source: str, spelling: dict[str, str]) -> Term:
    """Convert an expression; `(a)` is the same as `a`.

    Each name is spelled as in `spelling`, to which names are added when first seen.
    """
    if isinstance(expression.value, str):
        return Term(spelling.setdefault(expression.value.lower(), expression.value))
    if not expression.value:
        raise GdlSyntaxError(source, [Problem(expression.line, "() is not a term")])
    first, *rest = expression.value
    if not rest:
        return to_term(first, source, spelling)
    if not isinstance(first.value, str) or first.value.startswith("?"):
        message = f"{abbreviate(expression)} must begin with a name, not with {abbreviate(first)}"
        raise GdlSyntaxError(source, [Problem(expression.line, message)])
    name = spelling.setdefault(first.value.lower(), first.value)
    return Term(name, [to_term(item, source, spelling) for item in rest])


def parse_expressions(text: str, source: str) -> list[Expression]:
    """Like `scan`, but raise `GdlSyntaxError` on any fault."""
    expressions, problems = scan(text)
    if problems:
        raise GdlSyntaxError(source, problems)
    return expressions


def parse_term(text: str) -> Term:
    """Read one term, such as `(mark 1 2)`."""
    source = repr(abbreviate(text))
    expressions = parse_expressions(text, source)
    if len(expressions) != 1:
        raise GdlSyntaxError(source, [Problem(1, f"expected one term, found {len(expressions)}")])
    return to_term(expressions[0], source, {})


def parse_list(text: str) -> tuple[Term, ...]:
    """Read a list of terms, such as `( (mark 1 2) noop )`."""
    source = repr(abbreviate(text))
    match parse_expressions(text, source):
        case [Expression(list(items))]:
            return tuple(to_term(item, source, {}) for item in items)
    raise GdlSyntaxError(source, [Problem(1, "expected one list in parentheses")])
