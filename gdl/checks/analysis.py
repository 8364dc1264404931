"""Decide whether rules define a game, and say everything that is wrong with them."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gdl.checks.dialects import other_dialects
from gdl.checks.lint import lint
from gdl.checks.rule_graph import RuleGraph
from gdl.errors import Problem, RulesError
from gdl.language.parser import parse_what_is_sound
from gdl.language.writing import quoted
from gdl.rules import (
    BASE,
    DOES,
    GOAL,
    INIT,
    INPUT,
    LEGAL,
    NO_LINE,
    OPERATIONS,
    ROLE,
    TERMINAL,
    TRUE,
    Clause,
    Literal,
    Rulesheet,
)
from gdl.terms import Signature, Term

_MAY_NOT_USE = {DOES: (LEGAL, GOAL, TERMINAL, INIT), TRUE: (INIT,)}
_IN_OPERATIONS = {DOES: "a move", TRUE: "the state, or on what nothing defines"}

_MAX_CYCLES = 20
"""Cycles and chains of rules that are spelled out; each takes a search of the whole graph."""


class Report(NamedTuple):
    """Errors stop a game from loading; warnings do not. Both are in line order."""

    errors: list[Problem]
    warnings: list[Problem]


def check(text: str, source: str = "<rules>", facts: Sequence[str] = ()) -> Report:
    """Find all faults in the text of a rulesheet at once, those of syntax included."""
    rulesheet, errors = parse_what_is_sound(text, source, facts)
    # With sentences missing, whatever they define would be reported as missing too.
    is_whole = not errors
    errors += _faults(rulesheet.played, RuleGraph(rulesheet.played))
    if not is_whole:
        return Report(sorted(set(errors)), [])
    errors += [*_missing_role(rulesheet), *other_dialects(rulesheet)]
    warnings = {*lint(rulesheet), *_faults_of_declarations(rulesheet)} - set(errors)
    return Report(sorted(set(errors)), sorted(warnings))


def analyse(rulesheet: Rulesheet) -> RuleGraph:
    """Return the graph of the rules that play depends on, or raise `RulesError` with all faults."""
    graph = RuleGraph(rulesheet.played)
    errors = [
        *_missing_role(rulesheet),
        *other_dialects(rulesheet),
        *_faults(rulesheet.played, graph),
    ]
    if errors:
        raise RulesError(rulesheet.source, errors)
    return graph


def _faults_of_declarations(rulesheet: Rulesheet) -> Iterator[Problem]:
    """Those of `base` and `input`, on which play does not depend."""
    if rulesheet.played is not rulesheet:
        graph = RuleGraph(rulesheet)
        faults = set(_faults(rulesheet, graph)) - set(
            _faults(rulesheet.played, RuleGraph(rulesheet.played))
        )
        for index in graph.clauses_using(TRUE) | graph.clauses_using(DOES):
            head, _, line = graph.clauses[index]
            if head.signature in (BASE, INPUT) and line != NO_LINE:
                faults.add(Problem(line, f"{quoted(rulesheet, head)} may not depend on the state"))
        yield from (Problem(line, f"{message} (play is not affected)") for line, message in faults)


def _missing_role(rulesheet: Rulesheet) -> Iterator[Problem]:
    if not rulesheet.roles:
        yield Problem(1, "no role is declared; add a fact such as (role player)")


def _faults(rulesheet: Rulesheet, graph: RuleGraph) -> Iterator[Problem]:
    for index, clause in enumerate(rulesheet.clauses):
        if clause.head.signature == ROLE and clause.body:
            yield Problem(
                clause.line,
                f"{quoted(rulesheet, clause.head)} must be a fact, not the head of a rule",
            )
        yield from _unsafe_variables(rulesheet, clause)
        yield from _endless_terms(rulesheet, clause, graph.recursive_literals(index))
    yield from itertools.islice(_negative_cycles(rulesheet, graph), _MAX_CYCLES)
    for used, users in _MAY_NOT_USE.items():
        heads = ((index, graph.clauses[index].head) for index in sorted(graph.clauses_using(used)))
        for number, index in enumerate(index for index, head in heads if head.signature in users):
            head, _, line = graph.clauses[index]
            what = used[0] if rulesheet.language != OPERATIONS else _IN_OPERATIONS[used]
            message = f"{head.functor} may not depend on {what}"
            message += f", as this rule for {quoted(rulesheet, head)} does"
            way = graph.way_to(index, used) if number < _MAX_CYCLES else []
            yield Problem(line, message + _chain(rulesheet, way, used))


def _chain(rulesheet: Rulesheet, way: list[Clause], used: Signature) -> str:
    """Return the end of a sentence, which leads through the rules in between to the culprit."""
    if len(way) < 2:
        return ""
    _, body, line = way[-1]
    culprit = next(each.atom for each in body if each.atom.signature == used)
    steps = [(each.head, each.line) for each in way[1:]]
    steps.append((culprit, rulesheet.line_of(line, culprit)))
    named = (quoted(rulesheet, atom) + f" (line {line})" * bool(line) for atom, line in steps)
    return f": it needs {', which needs '.join(named)}"


def _bound_by(literals: Iterable[Literal]) -> set[Term]:
    return {variable for each in literals if each.binds for variable in each.atom.variables()}


def _unsafe_variables(rulesheet: Rulesheet, clause: Clause) -> Iterator[Problem]:
    settled = _bound_by(clause.body)
    head = None
    for literal in (*clause.body, Literal(clause.head)):
        unbound = [each for each in dict.fromkeys(literal.atom.variables()) if each not in settled]
        if not unbound:
            continue
        settled.update(unbound)
        head = head or quoted(rulesheet, clause.head)
        place = "the head" if literal.atom is clause.head else quoted(rulesheet, literal)
        for variable in unbound:
            name = quoted(rulesheet, variable)
            yield Problem(
                rulesheet.line_of(clause.line, variable),
                f"unsafe rule for {head}: {name} is unbound; it occurs "
                f"in {place} but in no positive body literal; add one that binds {name}",
            )


def _negative_cycles(rulesheet: Rulesheet, graph: RuleGraph) -> Iterator[Problem]:
    reported: set[Clause] = set()
    for index, clause in enumerate(graph.clauses):
        negated = [literal for literal in graph.recursive_literals(index) if not literal.positive]
        if negated and clause not in reported:
            cycle = graph.cycle(index, negated[0])
            reported.update(cycle)
            steps = [f"{quoted(rulesheet, step.head)} (line {step.line})" for step in cycle]
            yield Problem(
                clause.line,
                f"cycle through negation: {quoted(rulesheet, clause.head)} needs not "
                f"{', which needs '.join(steps)}; nothing may depend on its own absence",
            )


def _endless_terms(
    rulesheet: Rulesheet, clause: Clause, recursive: list[Literal]
) -> Iterator[Problem]:
    """Apply GDL's recursion restriction, where breaking it can build ever larger terms.

    A variable that is never inside a compound term is harmless, as in a transitive closure.
    """
    if not recursive:
        return
    anchored = _bound_by(set(clause.body).difference(recursive))
    head_args, nested_in_head = set(clause.head.args), _nested_variables(clause.head)
    for atom in (literal.atom for literal in recursive if literal.positive):
        passed = [arg for arg in atom.args if arg not in head_args]
        loose = {variable for arg in passed for variable in arg.variables()} - anchored
        if growing := (loose & nested_in_head) | (loose & _nested_variables(atom)):
            yield Problem(
                clause.line,
                "terms can grow without bound in the recursive rule for "
                f"{quoted(rulesheet, clause.head)}: bind {quoted(rulesheet, min(growing))} "
                "with a literal that is outside the recursion",
            )
            return


def _nested_variables(atom: Term) -> set[Term]:
    return {variable for arg in atom.args if arg.args for variable in arg.variables()}
