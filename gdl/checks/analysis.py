"""Decide whether rules define a game, and say everything that is wrong with them."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gdl.checks.rule_graph import RuleGraph
from gdl.errors import Problem, RulesError
from gdl.game import goal_value
from gdl.language.kif import abbreviate
from gdl.language.parser import parse_what_is_sound
from gdl.rules import (
    DISTINCT,
    DOES,
    GOAL,
    INIT,
    LEGAL,
    NEXT,
    ROLE,
    SEES,
    TERMINAL,
    TRUE,
    Clause,
    Literal,
    Rulesheet,
)
from gdl.terms import Term

_MAY_NOT_USE = {DOES: (LEGAL, GOAL, TERMINAL, INIT), TRUE: (INIT,)}

_MAX_CYCLES = 20
"""Cycles through negation that are reported; finding each is a search of the whole graph."""


class Report(NamedTuple):
    """Errors stop a game from loading; warnings do not. Both are in line order."""

    errors: list[Problem]
    warnings: list[Problem]


def check(text: str, source: str = "<rules>") -> Report:
    """Find all faults in the text of a rulesheet at once, those of syntax included."""
    rulesheet, errors = parse_what_is_sound(text, source)
    # With sentences missing, whatever they define would be reported as missing too.
    is_whole = not errors
    errors += _faults(rulesheet, RuleGraph(rulesheet))
    if is_whole:
        errors += _missing_role(rulesheet)
    warnings = {*_warnings(rulesheet), *_invisible_characters(rulesheet)} if is_whole else set()
    return Report(sorted(set(errors)), sorted(warnings))


def analyse(rulesheet: Rulesheet) -> RuleGraph:
    """Return the graph of valid rules, or raise `RulesError` with all their faults."""
    graph = RuleGraph(rulesheet)
    errors = [*_missing_role(rulesheet), *_faults(rulesheet, graph)]
    if errors:
        raise RulesError(rulesheet.source, errors)
    return graph


def _missing_role(rulesheet: Rulesheet) -> Iterator[Problem]:
    if not rulesheet.roles:
        yield Problem(1, "no role is declared; add a fact such as (role player)")


def _faults(rulesheet: Rulesheet, graph: RuleGraph) -> Iterator[Problem]:
    for index, clause in enumerate(rulesheet.clauses):
        if clause.head.signature == ROLE and clause.body:
            yield Problem(clause.line, f"{clause.head} must be a fact, not the head of a rule")
        yield from _unsafe_variables(clause)
        yield from _endless_terms(clause, graph.recursive_literals(index))
    yield from _hidden_information(rulesheet)
    yield from itertools.islice(_negative_cycles(graph), _MAX_CYCLES)
    for used, users in _MAY_NOT_USE.items():
        for index in graph.clauses_using(used):
            head, _, line = graph.clauses[index]
            if head.signature in users:
                message = f"{head.functor} may not depend on {used[0]}"
                yield Problem(line, f"{message}, as this rule for {abbreviate(head)} does")


def _hidden_information(rulesheet: Rulesheet) -> Iterator[Problem]:
    lines = [rule.line for rule in rulesheet.rules if rule.head.signature == SEES]
    if lines:
        yield Problem(
            lines[0],
            "`sees` makes this a game of hidden information (GDL-II), which is not supported; "
            "if it is an ordinary relation, rename it",
        )


def _bound_by(literals: Iterable[Literal]) -> set[Term]:
    return {variable for each in literals if each.binds for variable in each.atom.variables()}


def _unsafe_variables(clause: Clause) -> Iterator[Problem]:
    settled = _bound_by(clause.body)
    head = None
    for literal in (*clause.body, Literal(clause.head)):
        unbound = [each for each in dict.fromkeys(literal.atom.variables()) if each not in settled]
        if not unbound:
            continue
        settled.update(unbound)
        head = head or abbreviate(clause.head)
        place = "the head" if literal.atom is clause.head else abbreviate(literal)
        for variable in unbound:
            yield Problem(
                clause.line,
                f"unsafe rule for {head}: {variable} is unbound; it occurs "
                f"in {place} but in no positive body literal; add one that binds {variable}",
            )


def _negative_cycles(graph: RuleGraph) -> Iterator[Problem]:
    reported: set[Clause] = set()
    for index, clause in enumerate(graph.clauses):
        negated = [literal for literal in graph.recursive_literals(index) if not literal.positive]
        if negated and clause not in reported:
            cycle = graph.cycle(index, negated[0])
            reported.update(cycle)
            steps = [f"{abbreviate(step.head)} (line {step.line})" for step in cycle]
            yield Problem(
                clause.line,
                f"cycle through negation: {abbreviate(clause.head)} needs not "
                f"{', which needs '.join(steps)}; nothing may depend on its own absence",
            )


def _endless_terms(clause: Clause, recursive: list[Literal]) -> Iterator[Problem]:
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
                f"terms can grow without bound in the recursive rule for {abbreviate(clause.head)}:"
                f" bind {min(growing)} with a literal that is outside the recursion",
            )
            return


def _nested_variables(atom: Term) -> set[Term]:
    return {variable for arg in atom.args if arg.args for variable in arg.variables()}


def _warnings(rulesheet: Rulesheet) -> Iterator[Problem]:
    defined = {clause.head.signature for clause in rulesheet.clauses} | {TRUE, DOES, DISTINCT}
    arities, roles = dict(sorted(defined)), set(rulesheet.roles)
    for name, arity in (LEGAL, NEXT, GOAL, TERMINAL):
        if (name, arity) not in defined:
            yield Problem(1, f"no rule defines `{name}`")
    for head, body, line in rulesheet.clauses:
        for atom, _ in body:
            if atom.signature not in defined:
                defined.add(atom.signature)
                message = f"nothing defines {abbreviate(atom)}, so it is never true"
                if atom.functor in arities:
                    message += f"; `{atom.name}` is defined with {arities[atom.functor]} arguments"
                yield Problem(line, message)
        names_role = head.signature in (LEGAL, GOAL) and head.args[0].is_ground
        if names_role and head.args[0] not in roles:
            yield Problem(line, f"{abbreviate(head)} is about {head.args[0]}, which is no role")
        if head.signature == GOAL and head.args[1].is_ground:
            value = goal_value(head.args[1])
            if value is None or not 0 <= value <= 100:
                yield Problem(line, f"the goal in {abbreviate(head)} is not an integer, 0 to 100")


def _invisible_characters(rulesheet: Rulesheet) -> Iterator[Problem]:
    """Pasted text brings these along, and they make two names of what looks like one."""
    for head, body, line in rulesheet.rules:
        text = "".join(term.key for term in (head, *body))
        if not text.isprintable():
            code = next(ord(character) for character in text if not character.isprintable())
            yield Problem(line, f"a name holds the invisible character U+{code:04X}; delete it")
