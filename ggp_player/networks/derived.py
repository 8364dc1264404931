"""Work out the relations that the rules derive from a state, for many states at once.

A circuit has outputs only for what play needs. So these come from the circuit of another game, in
which each such atom is a legal move exactly when it holds.
"""

import threading
from collections.abc import Collection, Iterable

import networkx as nx
import numpy as np
from numpy.typing import NDArray

import gdl
from gdl import Rulesheet, runs
from gdl.circuit.build import build_game
from gdl.circuit.limits import DEFAULT_LIMITS
from gdl.circuit.rewrite.program import call_graph
from gdl.rules import KEYWORDS, ROLE, TRUE
from gdl.terms import Signature, most_general

_STATES_AT_ONCE = 2048


def derived_relations(rulesheet: Rulesheet) -> list[Signature]:
    """Return the relations that depend on the state, and on no keyword but `true` and `role`."""
    uses = call_graph(rulesheet.clauses)
    barred = (nx.ancestors(uses, keyword) for keyword in KEYWORDS if keyword not in (TRUE, ROLE))
    return sorted(nx.ancestors(uses, TRUE).difference(KEYWORDS, *barred))


class Derivation:
    """For states that are given as flags of `fluents`. Threads may share it."""

    def __init__(
        self, rulesheet: Rulesheet, fluents: list[str], relations: Collection[Signature]
    ) -> None:
        rules = "\n".join(_observers_rules(rulesheet, fluents, relations))
        game = build_game(gdl.parse(rules, rulesheet.source), DEFAULT_LIMITS)
        self.atoms = [move.key for move in game.circuit.moves]
        """All that can hold."""
        numbers = {fluent: number for number, fluent in enumerate(fluents)}
        self._order = [numbers[fluent.key] for fluent in game.circuit.fluents]
        self._simulator = game.simulator(_STATES_AT_ONCE)
        self._lock = threading.Lock()

    def __call__(self, flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return whether each of `atoms` holds in each state."""
        holds = np.zeros((len(flags), len(self.atoms)), np.bool_)
        for first in range(0, len(flags), _STATES_AT_ONCE):
            states = flags[first : first + _STATES_AT_ONCE].take(self._order, axis=1)
            with self._lock:
                found = self._simulator.store_flags(np.arange(len(states), dtype=np.int32), states)
            holds[first + runs.owners(found.legal_counts[:, 0]), found.legal_moves] = True
        return holds


def _observers_rules(
    rulesheet: Rulesheet, fluents: list[str], relations: Collection[Signature]
) -> Iterable[str]:
    uses = call_graph(rulesheet.clauses)
    needed = {ROLE, *relations}.union(*(nx.descendants(uses, each) for each in relations))
    yield from (str(rule).lower() for rule in rulesheet.rules if rule.head.signature in needed)
    yield from (f"(init {fluent})" for fluent in fluents)
    for atom in map(most_general, sorted(relations)):
        yield f"(<= (legal {rulesheet.roles[0].key} {atom}) {atom})"
