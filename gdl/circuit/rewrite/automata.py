"""Read the arguments of a test that is too wide to list one at a time, with a finite automaton.

    (<= full (true (at 1 ?a)) ... (true (at 9 ?i)) (all_different ?a ... ?i))

has an instance for every permutation. But all that matters of the first few values is what they
leave to be tested of the rest, and that takes few forms. Each form is a state, and the test becomes
a chain of short rules over tables of transitions:

    (<= (read2 ?next) (read1 ?state) (true (at 2 ?b)) (step2 ?state ?b ?next))
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import networkx as nx

from gdl.circuit.rewrite.program import AUTOMATON, call_graph, relevant_clauses
from gdl.circuit.rewrite.sizes import SizeEstimates, sizes_of
from gdl.rules import DISTINCT, KEYWORDS, Clause, Literal
from gdl.shapes import ANY_TERM
from gdl.terms import Binding, Signature, Term, instantiated

_WIDE_ROWS = 5_000_000
"""A static relation with fewer atoms can be listed."""

_MOST_TRANSITIONS = 20_000
"""An automaton is given up after trying this many pairs of a state and a value."""


class _Junction(NamedTuple):
    needs_all: bool
    parts: frozenset["_Formula"]


_Formula = _Junction | Literal | bool
_Table = list[tuple[int, Term, int]]
"""The transitions on one variable: a state, a value, and the next state."""
_Lister = Callable[[list[Clause], Signature], set[Term]]
"""Returns the atoms of a static relation, given the clauses that it needs."""


def replace_wide_tests(
    clauses: Sequence[Clause], list_atoms: _Lister, wide_rows: float = _WIDE_ROWS
) -> list[Clause]:
    """Return clauses that prove the same atoms of GDL's keywords."""
    sizes = sizes_of(clauses)
    static = {head.signature for head, body, _ in clauses if body} - {*sizes.dynamic, *KEYWORDS}
    wide = {relation for relation in static if sizes.rows(relation) >= wide_rows}
    if not wide:
        return list(clauses)
    formulas, result = _Formulas(clauses, wide, list_atoms), []
    for number, clause in enumerate(clauses):
        tests = [each for each in clause.body if each.atom.signature in wide]
        rest = clause._replace(body=tuple(each for each in clause.body if each not in tests))
        tables = None
        if tests and clause.head.signature in sizes.dynamic and formulas.can_expand(tests):
            domains = _domains(tests, rest.body, sizes)
            tables = _tables(formulas, tests, domains) if domains else None
        if tables:
            asked, facts = _as_asked(rest, clauses, number)
            result += [*facts, *_chain(asked, tables, number)]
        else:
            result.append(clause)
    return relevant_clauses(result)


def _as_asked(rule: Clause, clauses: Sequence[Clause], number: int) -> tuple[Clause, list[Clause]]:
    """Each instance costs an automaton, so keep to those that are called, if calls name them."""
    head, name = rule.head, f";asked{number}"
    atoms = (each.atom for clause in clauses for each in clause.body)
    calls = [atom for atom in atoms if atom.signature == head.signature]
    if head.signature in KEYWORDS or not all(call.is_ground for call in calls):
        return rule, []
    facts = [Clause(Term(name, call.args), (), rule.line) for call in calls]
    return rule._replace(body=(Literal(Term(name, head.args)), *rule.body)), facts


def _variables(literals: Iterable[Literal]) -> list[Term]:
    return list(dict.fromkeys(name for each in literals for name in each.atom.variables()))


def _domains(
    tests: list[Literal], rest: Sequence[Literal], sizes: SizeEstimates
) -> dict[Term, list[Term]] | None:
    """List the tested variables as `rest` binds them, with their values if all are constants."""
    values, tested = sizes.values(rest) or {}, _variables(tests)
    functors = set().union(*(values.get(variable, {ANY_TERM}) for variable in tested))
    if ANY_TERM in functors or any(arity for _, arity in functors):
        return None
    return {
        variable: [Term(name) for name, _ in sorted(values[variable])]
        for variable in _variables(each for each in rest if each.binds)
        if variable in tested
    }


def _tables(
    formulas: "_Formulas", tests: list[Literal], domains: dict[Term, list[Term]]
) -> dict[Term, _Table] | None:
    """Build the automaton. It starts in state 0, and accepts whatever passes the last table."""
    states = {_joined(True, map(formulas.expanded, tests)): 0}
    tables, tried = {}, 0
    for variable, values in domains.items():
        if (tried := tried + len(states) * len(values)) > _MOST_TRANSITIONS:
            return None
        following: dict[_Formula, int] = {}
        tables[variable] = [
            (state, value, following.setdefault(left, len(following)))
            for formula, state in states.items()
            for value in values
            if (left := formulas.given(formula, variable, value)) is not False
        ]
        states = following
    return tables


def _chain(rest: Clause, tables: dict[Term, _Table], number: int) -> Iterator[Clause]:
    """Yield clauses that read each variable as soon as `rest` binds it, and their tables."""
    head, line = rest.head, rest.line
    ahead, state = sorted(rest.body, key=lambda each: not each.binds), Term("0")
    read: list[Literal] = []
    for place, (variable, table) in enumerate(tables.items()):
        while variable not in _variables(read):
            read.append(ahead.pop(0))
        step, following = f";step{number};{place}", Term(f"?;state{place}")
        for row in table:
            yield Clause(Term(step, [Term(str(each)) for each in row]), (), line)
        needed = {*head.variables(), *_variables(ahead), *list(tables)[place + 1 :]}
        carried = [each for each in _variables(read) if each in needed]
        so_far = Term(f"{AUTOMATON}{number};{place}", [*carried, following])
        yield Clause(so_far, (*read, Literal(Term(step, [state, variable, following]))), line)
        read, state = [Literal(so_far)], following
    yield Clause(head, (*read, *ahead), line)


def _joined(needs_all: bool, parts: Iterable[_Formula]) -> _Formula:
    """Return an AND or an OR, in a plain form so that equal states are more often seen to be."""
    kept: set[_Formula] = set()
    for part in parts:
        if part is (not needs_all):
            return part
        if isinstance(part, _Junction) and part.needs_all == needs_all:
            kept |= part.parts
        elif part is not needs_all:
            kept.add(part)
    return _Junction(needs_all, frozenset(kept)) if len(kept) > 1 else next(iter(kept), needs_all)


class _Formulas:
    """Calls to wide relations, written out as ANDs and ORs of calls to narrow ones."""

    def __init__(self, clauses: Sequence[Clause], wide: set[Signature], lister: _Lister) -> None:
        self._wide, self._calls, self._lister = wide, call_graph(clauses), lister
        self._definitions: dict[Signature, list[Clause]] = defaultdict(list)
        for clause in clauses:
            self._definitions[clause.head.signature].append(clause)
        self._atoms: Callable[[Signature], set[Term]] = functools.cache(self._list_atoms)
        self.given: Callable[[_Formula, Term, Term], _Formula] = functools.cache(self._given)

    def can_expand(self, tests: list[Literal]) -> bool:
        """Wide relations must be plain tests, and the narrow ones below must not call them."""
        below = set().union(*(self._reached(test.atom.signature) for test in tests))
        wide = below & self._wide
        return (
            nx.is_directed_acyclic_graph(self._calls.subgraph(wide))
            and all(_is_plain_test(clause) for each in wide for clause in self._definitions[each])
            and all(wide.isdisjoint(self._reached(narrow)) for narrow in below - wide)
        )

    def expanded(self, literal: Literal) -> _Formula:
        atom, positive = literal
        if atom.signature not in self._wide:
            return self._decided(literal)
        ways = []
        for head, body, _ in self._definitions[atom.signature]:
            binding = dict(zip(head.args, atom.args, strict=True))
            calls = (Literal(instantiated(each, binding), sign == positive) for each, sign in body)
            ways.append(_joined(positive, map(self.expanded, calls)))
        return _joined(not positive, ways)

    def _given(self, formula: _Formula, variable: Term, value: Term) -> _Formula:
        """Return what is left to test once a variable has its value."""
        if isinstance(formula, bool):
            return formula
        if isinstance(formula, _Junction):
            parts = (self.given(part, variable, value) for part in formula.parts)
            return _joined(formula.needs_all, parts)
        binding: Binding = {variable: value}
        return self._decided(Literal(instantiated(formula.atom, binding), formula.positive))

    def _decided(self, literal: Literal) -> Literal | bool:
        atom, positive = literal
        if not atom.is_ground:
            return literal
        if atom.signature == DISTINCT:
            return (atom.args[0] != atom.args[1]) == positive
        return (atom in self._atoms(atom.signature)) == positive

    def _reached(self, relation: Signature) -> set[Signature]:
        return {relation, *nx.descendants(self._calls, relation)}

    def _list_atoms(self, relation: Signature) -> set[Term]:
        needed = sorted(self._reached(relation))
        return self._lister([each for name in needed for each in self._definitions[name]], relation)


def _is_plain_test(clause: Clause) -> bool:
    """Say whether the head has only variables, all different, and the body no others."""
    arguments = clause.head.args
    in_body = {variable for each in clause.body for variable in each.atom.variables()}
    return len(in_body) == len(arguments) and in_body == set(arguments)
