"""Say what holds in a position, and why an atom holds or does not, in the rules' own words."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gdl.errors import GdlError
from gdl.language import arithmetic, infix, kif
from gdl.language.calculator import Calculator
from gdl.language.top_down import is_guard
from gdl.language.writing import as_written, quoted, written
from gdl.reasoner import head_binding
from gdl.rules import DISTINCT, DOES, INIT, NEXT, NO_LINE, TRUE, Clause, Literal, Rulesheet
from gdl.terms import (
    Binding,
    JointMove,
    Signature,
    State,
    Term,
    instantiated,
    matched,
    most_general,
)

_STEPS = 3_000_000
"""Some tens of seconds."""
_MOST_STEPS_SHOWN = 200
_DEEPEST_PROOF, _DEEPEST_FAILURE = 40, 3
_CLOSEST_RULES = 3


class Reason(NamedTuple):
    """One line of an explanation, and those that account for it."""

    text: str
    line: int | None = None
    """Of the rule or the condition that it is about."""
    parts: Sequence["Reason"] = ()

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Reason"]]:
        yield depth, self
        for part in self.parts:
            yield from part.walk(depth + 1)

    def to_json(self) -> dict[str, Any]:
        parts = [each.to_json() for each in self.parts]
        return {"text": self.text, "line": self.line, "parts": parts}


class Explanation(NamedTuple):
    holds: bool
    tree: Reason
    lines: list[int]
    """Of the rules that prove the atom, or that come closest and fail."""

    def __str__(self) -> str:
        steps = self.tree.walk()
        return "\n".join(
            f"{step.line or '':>5}  {'  ' * depth}{step.text}" for depth, step in steps
        )

    def to_json(self) -> dict[str, Any]:
        return {"holds": self.holds, "lines": self.lines, "tree": self.tree.to_json()}


def read_pattern(rulesheet: Rulesheet, text: Term | str) -> Term:
    """Read KIF or infix syntax, whichever the rules are in."""
    if isinstance(text, Term):
        return text
    if not re.search(r"[^\s(]\(", text) or text.lstrip().startswith("("):
        return kif.parse_term(text if text.lstrip().startswith("(") else f"({text})")
    expressions = infix.parse_terms(text)
    if len(expressions) != 1:
        raise GdlError(f"expected one atom, not {kif.abbreviate(text)!r}")
    return kif.to_term(expressions[0], "the pattern", {})


def meaning(rulesheet: Rulesheet, pattern: Term) -> Term:
    """Return the atom of the rules as they are played. A fluent needs no `true` around it."""
    if pattern.is_variable:
        raise GdlError(f"{pattern} is a variable; name a relation")
    for made, original in rulesheet.aliases.values():
        if original.signature == pattern.signature and made.signature != TRUE:
            is_view = not made.functor.startswith(("do_", "some", "count", "payoff"))
            if is_view and (binding := matched(original, pattern)) is not None:
                return instantiated(made, binding)
    if pattern.signature in _relations(rulesheet) or pattern.signature not in _fluents(rulesheet):
        return pattern
    return Term("true", [pattern])


def is_known(rulesheet: Rulesheet, pattern: Term) -> bool:
    is_built_in = arithmetic.is_built_in(pattern) and arithmetic.has_built_ins(rulesheet)
    return is_built_in or meaning(rulesheet, pattern).signature in _relations(rulesheet)


def query(
    rulesheet: Rulesheet, state: State, pattern: Term | str, moves: JointMove | None = None
) -> tuple[Term, ...]:
    asked = read_pattern(rulesheet, pattern)
    meant = meaning(rulesheet, asked)
    answers = Calculator(rulesheet, state, moves, _STEPS).answers(meant)
    atoms = (instantiated(asked, matched(meant, answer) or {}) for answer in answers)
    return tuple(sorted(atom.respelled(rulesheet.spelling) for atom in atoms))


def why(
    rulesheet: Rulesheet, state: State, atom: Term | str, moves: JointMove | None = None
) -> Explanation:
    """For an atom with variables, one instance that holds is explained, or else why none does."""
    meant = meaning(rulesheet, read_pattern(rulesheet, atom)).respelled(rulesheet.spelling)
    explainer = _Explainer(rulesheet, state, moves)
    answers = explainer.reasoner.answers(meant)
    tree = explainer.proof(min(answers), 0) if answers else explainer.failure(meant, 0)
    return Explanation(bool(answers), tree, sorted(explainer.lines - {NO_LINE}))


class _Attempt(NamedTuple):
    """How far a rule got."""

    clause: Clause
    passed: list[Literal]
    failed: Literal
    binding: Binding

    @property
    def closeness(self) -> tuple[float, int]:
        return len(self.passed) / len(self.clause.body), len(self.passed)


class _Explainer:
    def __init__(self, rulesheet: Rulesheet, state: State, moves: JointMove | None) -> None:
        self.reasoner = Calculator(rulesheet, state, moves, _STEPS)
        self.lines: set[int] = set()
        self._rulesheet, self._has_moves = rulesheet, moves is not None
        self._explained: set[Term] = set()

    def proof(self, atom: Term, depth: int) -> Reason:
        text = written(self._rulesheet, atom)
        if atom.signature in (TRUE, DOES):
            how = "holds in this position" if atom.signature == TRUE else "is played"
            return Reason(f"{text} {how}")
        if atom not in self.reasoner.reasons or self._is_count(atom) or self.reasoner.is_call(atom):
            return Reason(f"{text} holds")
        (_, body, line), binding = self.reasoner.reasons[atom]
        self.lines.add(line)
        if not body:
            return Reason(f"{text} is a fact", line or None)
        if atom in self._explained or self._is_long_enough(depth, _DEEPEST_PROOF):
            return Reason(f"{text} holds{', as above' * (atom in self._explained)}", line or None)
        self._explained.add(atom)
        parts = [
            self._satisfied(each, binding, depth + 1)
            for each in body
            if not is_guard(self._rulesheet, each.atom)
        ]
        return Reason(f"{text} holds, since", line or None, parts)

    def failure(self, atom: Term, depth: int) -> Reason:
        text = written(self._rulesheet, atom)
        if atom.signature == DISTINCT:
            return Reason(f"{text} fails, as the two are the same")
        if atom.signature == DOES and not self._has_moves:
            return Reason(f"{text} fails, as no move was given")
        if self._is_count(atom):
            totals = self.reasoner.answers(Term(atom.name, [*atom.args[:-1], Term("?total")]))
            found = "".join(f", as the count is {each.args[-1]}" for each in totals[:1])
            return Reason(f"{text} does not hold{found}")
        if self.reasoner.is_call(atom):
            return Reason(f"{text} does not hold{self._true_result(atom)}")
        attempts = (self._attempt(each, atom) for each in self.reasoner.rules_for(atom))
        closest = sorted(filter(None, attempts), key=lambda each: each.closeness, reverse=True)
        if not closest:
            return Reason(f"{text} does not hold{self._nearest(atom)}")
        if atom in self._explained or self._is_long_enough(depth, _DEEPEST_FAILURE):
            return Reason(f"{text} does not hold")
        self._explained.add(atom)
        own = [each for each in closest if each.clause.line != NO_LINE or each.failed.positive]
        # A rule that is not in the file has nothing to show but what it passes on.
        parts = [self._failed(each, depth) for each in (own or closest)[:_CLOSEST_RULES]]
        left_out = len(closest) - _CLOSEST_RULES
        parts += [Reason(f"and {left_out} more rules get less far")] * (left_out > 0)
        return Reason(f"{text} does not hold, since", None, parts)

    def _attempt(self, clause: Clause, atom: Term) -> _Attempt | None:
        if (start := head_binding(clause.head, atom)) is None:
            return None
        bindings, passed = [start], list[Literal]()
        for literal in self.reasoner.in_order(clause, start):
            is_given = set(literal.atom.variables()) <= start.keys()
            if is_given and is_guard(self._rulesheet, literal.atom):
                continue
            further = [new for old in bindings for new in self.reasoner.extensions(literal, old)]
            if not further:
                return _Attempt(clause, passed, literal, bindings[0])
            bindings = further
            passed.append(literal)
        return None

    def _failed(self, attempt: _Attempt, depth: int) -> Reason:
        clause, passed, (condition, positive), binding = attempt
        atom, depth = instantiated(condition, binding), depth + (clause.line != NO_LINE)
        cause = (
            self.failure(atom, depth)
            if positive
            else self.proof(self.reasoner.answers(atom)[0], _DEEPEST_PROOF - 2)
        )
        if clause.line == NO_LINE:
            return cause
        self.lines.add(clause.line)
        needed = written(self._rulesheet, Literal(condition, positive))
        met = f", after {len(passed)} of its {len(clause.body)} conditions" if passed else ""
        line = self._rulesheet.line_of(clause.line, condition, *condition.args[:1])
        return Reason(f"the rule on line {clause.line} fails at {needed}{met}:", line, [cause])

    def _satisfied(self, literal: Literal, binding: Binding, depth: int) -> Reason:
        atom = instantiated(literal.atom, binding)
        if literal.positive:
            return self.proof(atom, depth)
        return Reason(f"{written(self._rulesheet, atom)} does not hold")

    def _nearest(self, atom: Term) -> str:
        """Return the end of a sentence, with what does hold that is most like the atom."""
        is_fluent = atom.signature == TRUE and not atom.args[0].is_variable
        inner = atom.args[0] if is_fluent else atom
        general = most_general(inner.signature)
        if self.reasoner.rules_for(atom):
            return ", as no rule has such a head"

        def likeness(other: Term) -> list[bool]:
            args = (other.args[0] if is_fluent else other).args
            same = [ours == theirs for ours, theirs in zip(inner.args, args, strict=True)]
            return [sum(same) >= len(same) - 1, *same]

        if not (others := self.reasoner.answers(Term("true", [general]) if is_fluent else general)):
            return "" if is_fluent else ", as nothing defines it"
        return f"; the nearest that does is {quoted(self._rulesheet, max(others, key=likeness))}"

    def _true_result(self, call: Term) -> str:
        given = Term(arithmetic.name_of(call), arithmetic.inputs(call))
        result = arithmetic.number(given)
        return "" if result is None else f", as the result is {arithmetic.numeral(result)}"

    def _is_count(self, atom: Term) -> bool:
        """How a count is worked out is no part of the author's rules."""
        return as_written(self._rulesheet, atom).signature == (infix.COUNT, 3) != atom.signature

    def _is_long_enough(self, depth: int, deepest: int) -> bool:
        return depth > deepest or len(self._explained) > _MOST_STEPS_SHOWN


def _relations(rulesheet: Rulesheet) -> set[Signature]:
    return {rule.head.signature for rule in rulesheet.rules} | {TRUE, DOES, DISTINCT}


def _fluents(rulesheet: Rulesheet) -> set[Signature]:
    heads = (rule.head for rule in rulesheet.rules)
    return {head.args[0].signature for head in heads if head.signature in (INIT, NEXT)}
