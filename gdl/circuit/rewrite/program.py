"""The rules on their way to the grounder."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import networkx as nx

from gdl.rules import KEYWORDS, Clause
from gdl.terms import Signature

AUTOMATON = ";automaton"
"""Begins the name of a relation that holds an automaton's state."""


class Program(NamedTuple):
    """Safe clauses, and the relations that passes have added to them.

    An added relation's name begins with `;`, which starts a comment in a rulesheet.
    """

    clauses: list[Clause]
    guards: list[Signature]
    """Relations that only limit grounding. In the circuit, each of their atoms always holds."""
    helpers: list[Signature]
    """Relations that stand for parts of split bodies."""


def relevant_clauses(clauses: Iterable[Clause]) -> list[Clause]:
    """Drop the relations that have no bearing on play, such as `base` and `input`."""
    by_relation = defaultdict(list)
    for clause in clauses:
        by_relation[clause.head.signature].append(clause)
    relevant = []
    pending = list(KEYWORDS)
    while pending:
        for clause in by_relation.pop(pending.pop(), []):
            relevant.append(clause)
            pending += [literal.atom.signature for literal in clause.body]
    return relevant


def call_graph(clauses: Iterable[Clause]) -> nx.DiGraph:
    """Return a graph from each relation to those in its bodies. Every keyword is a node."""
    calls = nx.empty_graph(KEYWORDS, nx.DiGraph)
    for head, body, _ in clauses:
        calls.add_edges_from((head.signature, literal.atom.signature) for literal in body)
    return calls
