"""The rules by relation: what each uses, and which never change."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import networkx as nx

from gdl.checks.rule_graph import RuleGraph
from gdl.rules import GOAL, INIT, LEGAL, NEXT, SEES, TERMINAL, Literal, Rule, Rulesheet
from gdl.terms import Signature, Term

_ASKED_FOR = (INIT, LEGAL, NEXT, GOAL, TERMINAL, SEES)


class Condition(NamedTuple):
    """A literal, or an `or` that only tests: it holds if all literals of any one way hold."""

    ways: tuple[tuple[Literal, ...], ...]
    variables: frozenset[Term]
    is_recursive: bool

    @property
    def literals(self) -> Iterator[Literal]:
        return itertools.chain.from_iterable(self.ways)

    @property
    def binder(self) -> Term | None:
        """The atom, if this is a single literal that can give values to its variables."""
        first, *others = self.literals
        return first.atom if first.binds and not others else None


class Definition(NamedTuple):
    """One way to prove a relation. A fact has an empty body."""

    head: Term
    body: tuple[Condition, ...]

    @property
    def uses(self) -> Iterator[Signature]:
        return (each.atom.signature for condition in self.body for each in condition.literals)


class Relations:
    """The relations that matter to play. `in_order` has each after those it uses, cycles aside."""

    def __init__(self, rulesheet: Rulesheet, graph: RuleGraph) -> None:
        self.on_state = graph.state_relations
        self.on_moves = graph.move_relations
        self._recursive_calls = {
            (clause.head, literal.atom)
            for index, clause in enumerate(graph.clauses)
            for literal in graph.recursive_literals(index)
        }
        self.definitions: dict[Signature, list[Definition]] = {}
        for head, body in dict.fromkeys((rule.head, rule.body) for rule in rulesheet.played.rules):
            self.definitions.setdefault(head.signature, []).extend(self._split(head, body))
        self.in_order = self._order()

    def is_static(self, relation: Signature) -> bool:
        return relation not in self.on_state and relation not in self.on_moves

    def _split(self, head: Term, body: tuple[Term, ...]) -> list[Definition]:
        """Multiply out each `or` that binds a variable or recurses, and keep the others whole."""
        choices: list[list[tuple[Condition, ...]]] = []
        bound: set[Term] = set()
        for part in body:
            ways = tuple(clause.body for clause in Rule(head, (part,), 0).clauses())
            whole = self._condition(head, ways)
            binds = any(literal.binds for literal in whole.literals)
            if len(ways) > 1 and not whole.is_recursive and (whole.variables <= bound or not binds):
                choices.append([(whole,)])
                continue
            choices.append([tuple(self._condition(head, ((x,),)) for x in way) for way in ways])
            if whole.binder:
                bound |= whole.variables
        return [Definition(head, sum(choice, ())) for choice in itertools.product(*choices)]

    def _condition(self, head: Term, ways: tuple[tuple[Literal, ...], ...]) -> Condition:
        atoms = [literal.atom for way in ways for literal in way]
        variables = frozenset(variable for atom in atoms for variable in atom.variables())
        is_recursive = any((head, atom) in self._recursive_calls for atom in atoms)
        return Condition(ways, variables, is_recursive)

    def _order(self) -> list[Signature]:
        uses = nx.DiGraph([("game", relation) for relation in _ASKED_FOR])
        for relation, definitions in self.definitions.items():
            uses.add_edges_from((relation, used) for each in definitions for used in each.uses)
        return [each for each in nx.dfs_postorder_nodes(uses, "game") if each in self.definitions]
