"""Refuse by name the infix dialects that look like GDL, but mean something else."""

from collections.abc import Iterator

from gdl.errors import Problem
from gdl.language.writing import quoted
from gdl.rules import INFIX, INIT, LEGAL, NEXT, TRUE, Clause, Rulesheet
from gdl.terms import Term

_CONTROL = ("control", 1)


def other_dialects(rulesheet: Rulesheet) -> Iterator[Problem]:
    if rulesheet.language == INFIX:
        yield from _bare_facts(rulesheet) or _control_without_waiting(rulesheet)


def _bare_facts(rulesheet: Rulesheet) -> list[Problem]:
    defined = {rule.head.signature for rule in rulesheet.rules}
    fluents = {
        head.args[0].signature for head, _, _ in rulesheet.rules if head.signature in (INIT, NEXT)
    }
    atoms = [(atom, rule.line) for rule in rulesheet.rules for atom in rule.atoms()]
    if any(atom.signature == TRUE for atom, _ in atoms):
        return []
    return [
        Problem(
            rulesheet.line_of(line, atom),
            f"{quoted(rulesheet, atom)} reads the state without `true`, as in Stanford's dialect "
            "of bare facts, which is read only where the moves' effects are operations, with `::`; "
            f"in GDL, write {quoted(rulesheet, Term('true', [atom]))}",
        )
        for atom, line in atoms
        if atom.signature in fluents - defined
    ][:1]


def _control_without_waiting(rulesheet: Rulesheet) -> list[Problem]:
    """There, only the role in control moves. In GDL the others would be stuck, or move as well."""
    starts = [rule for rule in rulesheet.rules if rule.head.signature == INIT]
    starts = [rule for rule in starts if rule.head.args[0].signature == _CONTROL]
    legal = [clause for clause in rulesheet.clauses if clause.head.signature == LEGAL]
    if len(starts) != 1 or starts[0].body or rulesheet.seat_count < 2 or not legal:
        return []
    readers = rulesheet.needed_by([LEGAL])
    is_read = any(
        atom.signature == TRUE and (atom.args[0].is_variable or atom.args[0].signature == _CONTROL)
        for rule in rulesheet.rules
        if rule.head.signature in readers
        for atom in rule.atoms()
    )
    if all(_needs_control(rulesheet, each, each.head.args[0]) for each in legal) or not (
        is_read or "noop" in rulesheet.spelling
    ):
        message = (
            "this looks like Stanford's dialect with `control` and no `noop`, in which only the "
            "role in control moves; in GDL every role moves on every turn, so let each `legal` ask "
            "for true(control(R)), and add legal(R,noop) :- role(R) & ~true(control(R)); "
            "if all roles do move at once, rename `control`"
        )
        return [Problem(starts[0].line, message)]
    return []


def _needs_control(rulesheet: Rulesheet, clause: Clause, role: Term, depth: int = 3) -> bool:
    """Whether a rule holds only for the role in control, by itself or through its helpers."""
    for atom, positive in clause.body:
        if positive and atom == Term("true", [Term("control", [role])]):
            return True
        helpers = [each for each in rulesheet.clauses if each.head.signature == atom.signature]
        if positive and depth and helpers and atom.args == (role,):
            own = (
                _needs_control(rulesheet, each, each.head.args[0], depth - 1) for each in helpers
            )
            if all(own):
                return True
    return False
