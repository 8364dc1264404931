"""Moves as players write them, such as `f5` for `(place f 5)`."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import gdl
from gdl import Move, Term
from gdl.terms import Binding, matched
from ggp_player.errors import UsageError

SEPARATORS = r"[\s,;-]*"
"""They may be left out when a move is typed, or put between moves."""

_FIELD = re.compile(r"\{([^{}]*)\}")


class Notation:
    """Each pattern of moves has a form, in which `{x}` stands for its `?x`. The first wins."""

    def __init__(self, forms: Mapping[str, Any] | None = None, source: str = "") -> None:
        self._forms: list[tuple[Term, str]] = []
        for text, form in (forms or {}).items():
            try:
                pattern = gdl.parse_term(text)
            except gdl.GdlError as error:
                raise UsageError(f"{source}: {text!r} is not a move: {error}") from None
            names = {variable.key[1:] for variable in pattern.variables()}
            if not isinstance(form, str) or not re.sub(SEPARATORS, "", form):
                raise UsageError(f"{source}: the notation of {text} must be some text")
            if {name.lower() for name in _FIELD.findall(form)} != names:
                wanted = ", ".join(f"{{{name}}}" for name in sorted(names)) or "no {field}"
                raise UsageError(f"{source}: the notation of {text} must hold {wanted}")
            self._forms.append((pattern, form))

    def __bool__(self) -> bool:
        return bool(self._forms)

    def write(self, move: Move) -> str:
        """A move without a form is written as KIF."""
        for pattern, form in self._forms:
            if (binding := matched(pattern, move)) is not None:
                return _filled(form, binding)
        return str(move)

    def read(self, text: str, legal: Iterable[Move]) -> tuple[Move, str] | None:
        """Return the legal move with the longest form that begins a text, and the rest of it."""
        found = []
        for move in legal:
            parts = re.split(r"[\s,;-]+", self.write(move))
            form = SEPARATORS.join(["", *map(re.escape, parts), ""])
            if start := re.match(form, text, re.IGNORECASE):
                found.append((move, text[start.end() :]))
        return min(found, key=lambda each: len(each[1]), default=None)


def _filled(form: str, binding: Binding) -> str:
    return _FIELD.sub(lambda field: str(binding[Term(f"?{field[1]}")]), form)
