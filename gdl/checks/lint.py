"""Warn of what is valid GDL but probably not meant, on the line that has the slip."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from gdl.checks.built_ins import built_in_advice
from gdl.checks.provers import prover_differences
from gdl.checks.spelling import stray_constants, stray_variables, suggestion
from gdl.checks.vanishing import vanishing_fluents
from gdl.errors import Problem
from gdl.language.operations import is_operation
from gdl.language.top_down import is_guard
from gdl.language.writing import WAIT, as_written, quoted
from gdl.rules import (
    BASE,
    DISTINCT,
    DOES,
    GOAL,
    INIT,
    INPUT,
    KEYWORDS,
    LEGAL,
    NEXT,
    NO_LINE,
    OPERATIONS,
    SEES,
    TERMINAL,
    TRUE,
    Clause,
    Rulesheet,
)
from gdl.shapes import ANY_TERM, Shape, canonical, find_shapes, match
from gdl.terms import Signature, Term, integer, unifiable

_BEST_GOAL = 100
_MOST_CLAUSES = 20_000
"""Beyond this, only the checks that take one pass are made."""
_MOST_WARNINGS = 200


def lint(rulesheet: Rulesheet) -> list[Problem]:
    problems = [*_missing_keywords(rulesheet), *_odd_heads(rulesheet), *_odd_names(rulesheet)]
    if sum(each.line != NO_LINE for each in rulesheet.clauses) <= _MOST_CLAUSES:
        linter = _Linter(rulesheet)
        problems += [*linter.dead_conditions(), *linter.unused(), *linter.roles_that_cannot_win()]
        blamed = {line for line, _ in problems}
        problems += [each for each in stray_constants(rulesheet) if each.line not in blamed]
        problems += [*stray_variables(rulesheet), *vanishing_fluents(rulesheet.played)]
        problems += prover_differences(rulesheet.played)
    return sorted(set(problems))[:_MOST_WARNINGS]


class _Linter:
    def __init__(self, rulesheet: Rulesheet) -> None:
        self._rulesheet = rulesheet
        self._clauses = list(rulesheet.played.clauses)
        self._heads = find_shapes([Clause(each.head, (), each.line) for each in rulesheet.clauses])
        """What the heads could be, whatever their bodies say."""

    def dead_conditions(self) -> Iterator[Problem]:
        """Blame a condition that can never hold, but not those that only suffer from it."""
        conditions = {
            (atom, line): None
            for _, body, line in self._clauses
            for atom, _ in body
            if line != NO_LINE
            and atom.signature != DISTINCT
            and not is_guard(self._rulesheet, atom)
        }
        for atom, line in conditions:
            misfit = _first_misfit(canonical(atom), self._heads, ())
            if not misfit and not self._has_dead_rule(atom):
                misfit = _first_misfit(canonical(atom), self._shapes, ())
            if not misfit and self._is_called_in_vain(atom):
                misfit = _first_misfit(atom, {}, ())
            if misfit:
                place = self._rulesheet.line_of(line, atom, *atom.args[:1])
                yield Problem(place, self._diagnosis(atom, *misfit))

    def unused(self) -> Iterator[Problem]:
        """Relations, fluents and moves that are made, and that no rule asks about."""
        rules = self._rulesheet.rules
        atoms = [atom for rule in rules for atom in rule.atoms()]
        asked = {atom.signature for atom in atoms} | {*KEYWORDS, BASE, INPUT}
        done = {atom.args[1].signature for atom in atoms if atom.signature == DOES}
        read = {
            atom.args[0].signature
            for rule in rules
            for atom in rule.atoms()
            if atom.signature == TRUE and not (rule.line == NO_LINE and rule.head.signature == NEXT)
        }
        reported = set()
        for head, _, line in (rule for rule in rules if rule.line != NO_LINE):
            name, hint = as_written(self._rulesheet, head), ""
            if (
                head.signature not in asked
                and name.functor not in ("not", "largest")
                and not is_operation(self._rulesheet, head)
            ):
                hint = suggestion(
                    name.signature, {as_written(self._rulesheet, a).signature for a in atoms}
                )
                message = f"`{name.name}` is defined, and never used"
            elif head.signature in (INIT, NEXT) and _is_missed(head.args[0], read):
                name, hint = head.args[0], suggestion(head.args[0].signature, read)
                message = hint and f"no rule reads {quoted(self._rulesheet, name)}"
            elif (
                head.signature == LEGAL and _is_missed(head.args[1], done) and head.args[1] != WAIT
            ):
                name, hint = head.args[1], suggestion(head.args[1].signature, done)
                message = hint and f"the move {quoted(self._rulesheet, name)} has no effect"
            else:
                continue
            if message and name.signature not in reported:
                reported.add(name.signature)
                yield Problem(self._rulesheet.line_of(line, head, name), message + hint)

    def roles_that_cannot_win(self) -> Iterator[Problem]:
        """Only where each goal is written out. A table of scores need not reach 100."""
        hopeless = defaultdict(list)
        for seat, role in enumerate(self._rulesheet.roles[:_MOST_WARNINGS]):
            goals = list(self._goals_of(role))
            lines = {value: line for value, line in reversed(goals) if value is not None}
            is_known = bool(goals) and all(value is not None for value, _ in goals)
            if is_known and seat != self._rulesheet.chance_role and max(lines) < _BEST_GOAL:
                hopeless[lines.get(_BEST_GOAL // 10, lines[max(lines)]), max(lines)].append(role)
        for (line, best), roles in hopeless.items():
            names = " and ".join(map(str, roles))
            yield Problem(line, f"{names} can never win: no goal is over {best}")

    def _goals_of(self, role: Term) -> Iterator[tuple[int | None, int]]:
        """Yield the number, if any, and the line of each rule that may be about a role."""
        for head, body, line in self._goal_clauses:
            found = match([canonical(each.atom) for each in body if each.binds], self._shapes) or {}
            names = found.get(head.args[0], {ANY_TERM: []}) if head.args[0].is_variable else {}
            if head.args[0] == role or {ANY_TERM, role.signature} & names.keys():
                yield integer(head.args[1]), line

    @cached_property
    def _goal_clauses(self) -> list[Clause]:
        written = (each for each in self._clauses if each.line != NO_LINE)
        written = (each for each in written if not each.head.functor.startswith("some"))
        return [
            each for each in written if as_written(self._rulesheet, each.head).signature == GOAL
        ]

    @cached_property
    def _shapes(self) -> Shape:
        """A condition that fits no head at all is a slip, so it is taken to hold."""
        return find_shapes(self._forgiven)

    @cached_property
    def _forgiven(self) -> list[Clause]:
        return [
            Clause(
                head,
                tuple(e for e in body if match([canonical(e.atom)], self._heads) is not None),
                line,
            )
            for head, body, line in self._clauses
        ]

    @cached_property
    def _dead_heads(self) -> list[Term]:
        return [
            canonical(head)
            for head, body, _ in self._forgiven
            if match([canonical(each.atom) for each in body if each.binds], self._shapes) is None
        ][:_MOST_WARNINGS]

    def _has_dead_rule(self, atom: Term) -> bool:
        return any(unifiable(canonical(atom), head) for head in self._dead_heads)

    def _is_called_in_vain(self, atom: Term) -> bool:
        """Whether it stands for an operation that neither a move nor another operation sets off."""
        return (
            is_operation(self._rulesheet, atom)
            and match([atom], self._shapes) is None
            and all(
                each.line == NO_LINE
                for each in self._clauses
                if each.head.signature == atom.signature
            )
        )

    def _diagnosis(
        self, atom: Term, misfit: Term, shape: Shape, path: tuple[Signature | int, ...]
    ) -> str:
        rulesheet = self._rulesheet
        text, known = quoted(rulesheet, atom), set(shape)
        if path == (TRUE, 0) and rulesheet.language == OPERATIONS:
            known |= self._heads.keys()
        hint = suggestion(misfit.signature, known)
        if is_operation(rulesheet, atom):
            moves = self._shapes.get(DOES, [{}, {}])[1]
            hint = hint if path else suggestion(as_written(rulesheet, atom).signature, moves)
            return f"the operation {text} is never legal, and nothing calls it{hint}"
        if not path:
            is_fluent = misfit.signature in self._heads.get(TRUE, [{}])[0]
            hint = (
                f"; did you mean {quoted(rulesheet, Term('true', [atom]))}?" if is_fluent else hint
            )
            if not is_fluent and misfit.functor not in {name for name, _ in known}:
                hint = built_in_advice(rulesheet, misfit) or hint
            return f"nothing defines {text}, so it is never true{hint}"
        if path == (TRUE, 0):
            return (
                f"nothing makes the fluent {quoted(rulesheet, misfit)}, so it is never true{hint}"
            )
        if path == (DOES, 1):
            return f"the move {quoted(rulesheet, misfit)} is never legal{hint}"
        return f"{text} can never hold, since {quoted(rulesheet, misfit)} never stands there{hint}"


def _first_misfit(
    term: Term, shape: Shape, path: tuple[Signature | int, ...]
) -> tuple[Term, Shape, tuple[Signature | int, ...]] | None:
    """Return a part that its place never holds, what that does hold, and the way there."""
    if term.is_variable or ANY_TERM in shape:
        return None
    if term.signature not in shape:
        return term, shape, path
    places = enumerate(zip(term.args, shape[term.signature], strict=True))
    found = (_first_misfit(arg, own, (*path, term.signature, n)) for n, (arg, own) in places)
    return next(filter(None, found), None)


def _is_missed(term: Term, asked: set[Signature]) -> bool:
    is_open = term.is_variable or any(name.startswith("?") for name, _ in asked)
    return not is_open and term.signature not in asked


def _missing_keywords(rulesheet: Rulesheet) -> Iterator[Problem]:
    defined = {
        as_written(rulesheet, head).functor for head, _, line in rulesheet.rules if line != NO_LINE
    }
    if rulesheet.language == OPERATIONS:
        starts = (head.args[0] for head, _, _ in rulesheet.rules if head.signature == INIT)
        if "control" not in defined and not any(
            f.functor == "control" or f.is_variable for f in starts
        ):
            yield Problem(1, "no role is in control at the start; add init(control(ROLE))")
        defined |= {NEXT[0], *(rule.head.functor for rule in rulesheet.rules)} - {LEGAL[0], GOAL[0]}
    for name, _ in (LEGAL, NEXT, GOAL, TERMINAL):
        if name not in defined:
            yield Problem(1, f"no rule defines `{name}`")


def _odd_heads(rulesheet: Rulesheet) -> Iterator[Problem]:
    roles = {role.signature for role in rulesheet.roles}
    for head, _, line in rulesheet.rules:
        head = as_written(rulesheet, head)
        if (
            head.signature in (LEGAL, GOAL, SEES)
            and head.args[0].is_ground
            and head.args[0] not in rulesheet.roles
        ):
            text, hint = quoted(rulesheet, head), suggestion(head.args[0].signature, roles)
            yield Problem(line, f"{text} is about {head.args[0]}, which is no role{hint}")
        if head.signature == GOAL and head.args[1].is_ground:
            value = integer(head.args[1])
            if value is None or not 0 <= value <= _BEST_GOAL:
                yield Problem(
                    line, f"the goal in {quoted(rulesheet, head)} is not an integer, 0 to 100"
                )


def _odd_names(rulesheet: Rulesheet) -> Iterator[Problem]:
    for rule in rulesheet.rules:
        atoms = [rule.head, *rule.atoms()]
        text = "".join(atom.key for atom in atoms)
        if not text.isprintable():
            # Pasted text brings these along, and they make two names of what looks like one.
            code = next(ord(character) for character in text if not character.isprintable())
            yield Problem(
                rule.line, f"a name holds the invisible character U+{code:04X}; delete it"
            )
        for atom in atoms:
            if "(not " in atom.key and any(t.signature == ("not", 1) for t in atom.subterms()):
                message = (
                    f"inside {quoted(rulesheet, atom)}, `not` is only a name, and negates nothing"
                )
                yield Problem(rulesheet.line_of(rule.line, atom), message)
