"""Find fluents that are gone after one move, since their author forgot the rule that keeps them."""

from collections import defaultdict
from collections.abc import Iterator

from gdl.errors import EngineError, Problem
from gdl.language.writing import quoted
from gdl.reasoner import Reasoner, head_binding
from gdl.rules import DISTINCT, DOES, INIT, NEXT, NO_LINE, TRUE, Clause, Rulesheet
from gdl.terms import Signature, Term, instantiated, most_general, unifiable

_STEPS = 50_000
_FEWEST_ALIKE = 2
_MOST_PATTERNS = 200


def vanishing_fluents(rulesheet: Rulesheet) -> Iterator[Problem]:
    """A fluent is meant to last if several are there at first, or a rule needs two at once."""
    makers: dict[Signature, list[Clause]] = defaultdict(list)
    read_together: list[list[Term]] = []
    for clause in rulesheet.clauses:
        if clause.head.signature == NEXT:
            makers[clause.head.args[0].signature].append(clause)
        read = [
            atom.args[0] for atom, positive in clause.body if positive and atom.signature == TRUE
        ]
        read_together += [read] * (len(read) > 1)
    if any(name.startswith("?") for name, _ in makers):
        return
    lasting = _initial_kinds(rulesheet)
    made = {
        _kind(each.head.args[0]): each.line for own in makers.values() for each in reversed(own)
    }
    for kind, line in list(made.items())[:_MOST_PATTERNS]:
        if any(
            sum(unifiable(kind, each) for each in read if each.signature == kind.signature) > 1
            for read in read_together
        ):
            lasting.setdefault(kind, line)
    reported = set()
    for fluent, line in list(lasting.items())[:_MOST_PATTERNS]:
        own = makers[fluent.signature]
        if len(own) > _MOST_PATTERNS:
            continue
        is_renewed = len(fluent.args) < 3 and any(map(_is_about_the_mover, own))
        if (
            fluent.signature not in reported
            and not is_renewed
            and not any(_may_keep(rulesheet, each, fluent) for each in own)
        ):
            reported.add(fluent.signature)
            yield Problem(
                next((each.line for each in own if each.line != NO_LINE), line),
                f"no rule keeps {quoted(rulesheet, _with_blanks(fluent))} from one turn to the "
                f"next, so such `{fluent.name}` facts vanish after a move",
            )


def _with_blanks(fluent: Term) -> Term:
    return Term(fluent.name, [Term("?_") if arg.is_variable else arg for arg in fluent.args])


def _initial_kinds(rulesheet: Rulesheet) -> dict[Term, int]:
    reasoner, members = Reasoner(rulesheet, steps=_STEPS), defaultdict(list)
    try:
        atoms = reasoner.answers(most_general(INIT))
    except EngineError:
        return {}
    for atom in atoms:
        for kind in {_kind(atom.args[0]), most_general(atom.args[0].signature)}:
            members[kind].append(reasoner.reasons[atom].clause.line)
    return {kind: lines[0] for kind, lines in members.items() if len(lines) >= _FEWEST_ALIKE}


def _kind(fluent: Term) -> Term:
    """The last of several arguments is mostly the piece, and the others are where it stands."""
    general = most_general(fluent.signature)
    has_piece = len(fluent.args) > 2 and fluent.args[-1].is_ground
    return Term(fluent.name, [*general.args[:-1], fluent.args[-1]]) if has_piece else general


def _is_about_the_mover(clause: Clause) -> bool:
    """What each role has just done is written anew on every turn."""
    movers = [atom.args[0] for atom, _ in clause.body if atom.signature == DOES]
    return any(arg in movers for arg in clause.head.args[0].args[:1])


def _may_keep(rulesheet: Rulesheet, clause: Clause, fluent: Term) -> bool:
    """Whether the rule can make such a fluent from such a one, directly or through other rules."""
    if (binding := head_binding(clause.head.args[0], fluent)) is None:
        return False
    body = [(instantiated(atom, binding), positive) for atom, positive in clause.body]
    if any(
        atom.signature == DISTINCT and positive and atom.args[0] == atom.args[1]
        for atom, positive in body
    ):
        return False
    if any(
        positive and atom.signature == TRUE and unifiable(atom.args[0], fluent)
        for atom, positive in body
    ):
        return True
    made = set(clause.head.variables())
    helpers = [
        atom.signature for atom, positive in body if positive and made & set(atom.variables())
    ]
    needed = rulesheet.needed_by(helpers) if helpers else set()
    return any(
        literal.atom.signature == TRUE and unifiable(literal.atom.args[0], fluent)
        for other in rulesheet.clauses
        if other.head.signature in needed
        for literal in other.body
    )
