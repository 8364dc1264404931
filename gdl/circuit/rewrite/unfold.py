"""Put the rules of a large relation in place of the calls to it, so that both split together.

    (<= (between ?a ?m ?b) (at ?m ?cell) (sees ?a ?cell) (sees ?b ?cell))
    (<= (pinned ?m) (between ?a ?m ?b) (enemy ?a) (king ?b))

`between` has an instance for every three pieces, and no split can help that. In its caller, ?a and
?b can be projected away one at a time.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import networkx as nx

from gdl.circuit.rewrite.program import call_graph
from gdl.circuit.rewrite.sizes import join, sizes_of
from gdl.circuit.rewrite.split import rows_when_split
from gdl.rules import KEYWORDS, Clause, Literal
from gdl.terms import Binding, Signature, Term, instantiated

_LARGE_ROWS = 300_000
"""A relation with fewer ground rules is not worth trying."""

_MIN_GAIN = 4
"""How many times more ground rules the relation must have than its callers would gain."""

_MAX_COPIES = 64
"""The most clauses that the callers of one relation may become."""


def unfold_calls(clauses: Sequence[Clause], large_rows: float = _LARGE_ROWS) -> list[Clause]:
    """Return clauses that prove the same atoms of GDL's keywords.

    With `large_rows` at 0, the pass is made whether it pays or not.
    """
    # No relation that stays is changed, so these sizes hold throughout.
    sizes = sizes_of(clauses)
    rows: dict[Signature, float] = defaultdict(float)
    for head, body, _ in clauses:
        if body:
            rows[head.signature] += join(map(sizes.of, body)).rows
    result = list(clauses)
    tags = itertools.count()
    for relation in _unfoldable(clauses, [each for each in rows if rows[each] >= large_rows]):
        definition = [clause for clause in result if clause.head.signature == relation]
        callers = [clause for clause in result if _calls(clause, relation)]
        if sum(len(definition) ** len(_calls(each, relation)) for each in callers) > _MAX_COPIES:
            continue
        copies = {each: list(_unfolded(each, relation, definition, tags)) for each in callers}
        after = rows_when_split([*itertools.chain(*copies.values())], sizes)
        own, theirs = (rows_when_split(each, sizes) for each in (definition, callers))
        if not large_rows or (own >= large_rows and after < theirs + own / _MIN_GAIN):
            others = (clause for clause in result if clause.head.signature != relation)
            result = [new for clause in others for new in copies.get(clause, [clause])]
    return result


def _unfoldable(clauses: Sequence[Clause], relations: list[Signature]) -> list[Signature]:
    """Leave out GDL's own relations, and those that are negated or recursive."""
    calls = call_graph(clauses)
    negated = (each.atom.signature for _, body, _ in clauses for each in body if not each.positive)
    fixed = {*KEYWORDS, *negated, *nx.nodes_with_selfloops(calls)}
    fixed.update(*(cycle for cycle in nx.strongly_connected_components(calls) if len(cycle) > 1))
    return [relation for relation in relations if relation not in fixed]


def _calls(clause: Clause, relation: Signature) -> list[int]:
    return [place for place, each in enumerate(clause.body) if each.atom.signature == relation]


def _unfolded(
    caller: Clause, relation: Signature, definition: list[Clause], tags: Iterator[int]
) -> Iterator[Clause]:
    if not (places := _calls(caller, relation)):
        yield caller
        return
    before, (call, *after) = caller.body[: places[0]], caller.body[places[0] :]
    for clause in definition:
        callee = _renamed_apart(clause, next(tags))
        if (bindings := _unifier(callee.head, call.atom)) is not None:
            merged = caller._replace(body=(*before, *callee.body, *after))
            yield from _unfolded(_instance(merged, bindings), relation, definition, tags)


def _renamed_apart(clause: Clause, tag: int) -> Clause:
    """No variable in a rulesheet has a `;` in its name."""
    variables = (variable for each in clause.body for variable in each.atom.variables())
    return _instance(clause, {each: Term(f"{each.name};{tag}") for each in variables})


def _instance(clause: Clause, bindings: Binding) -> Clause:
    body = (Literal(instantiated(atom, bindings), positive) for atom, positive in clause.body)
    return Clause(instantiated(clause.head, bindings), tuple(dict.fromkeys(body)), clause.line)


def _unifier(left: Term, right: Term) -> Binding | None:
    """Return the least bindings that make two terms equal, or None if none do."""
    bindings: Binding = {}
    pending = [(left, right)]
    while pending:
        one, other = (instantiated(term, bindings) for term in pending.pop())
        if not one.is_variable:
            one, other = other, one
        if one == other:
            continue
        if one.is_variable and one not in other.variables():
            bindings = {name: instantiated(term, {one: other}) for name, term in bindings.items()}
            bindings[one] = other
        elif one.signature == other.signature:
            pending += zip(one.args, other.args, strict=True)
        else:
            return None
    return bindings
