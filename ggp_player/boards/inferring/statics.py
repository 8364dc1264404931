"""What the rules' static relations say of a board: its spots, their neighbours, their places."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterator

import networkx as nx

from gdl import EngineError, Rulesheet, Term
from gdl.circuit.rewrite.program import call_graph
from gdl.reasoner import Reasoner
from gdl.rules import DOES, KEYWORDS, TRUE
from gdl.terms import Signature, most_general
from ggp_player.boards.board import Words, words_of
from ggp_player.boards.inferring.looks import COLOURS

_STEPS_IN_ALL, _SHARE_OF_A_RELATION = 80_000, 0.25
_MOST_NEIGHBOURS = 8


class Statics:
    """A relation that takes long to work out is passed over."""

    def __init__(self, rulesheet: Rulesheet, steps: int = _STEPS_IN_ALL) -> None:
        calls = call_graph(rulesheet.clauses)
        changing = {*KEYWORDS, *nx.ancestors(calls, TRUE), *nx.ancestors(calls, DOES)}
        defined = dict.fromkeys(clause.head.signature for clause in rulesheet.clauses)
        self._relations = dict.fromkeys(each for each in defined if each not in changing)
        self._facts = [head for head, body, _ in rulesheet.clauses if not body]
        self._reasoner, self._steps_left = Reasoner(rulesheet), steps
        self._steps_each, self._too_long = steps * _SHARE_OF_A_RELATION, set[Signature]()

    @property
    def is_spent(self) -> bool:
        return self._steps_left <= 0

    def defines(self, atom: Term) -> bool:
        """Whether an atom's relation is static."""
        return atom.signature in self._relations

    def answers(self, pattern: Term) -> list[Term]:
        if pattern.signature not in self._too_long:
            with self._allowance():
                return self._reasoner.answers(pattern)
            self._too_long.add(pattern.signature)
        return []

    def all_names(self, seen: Collection[Words]) -> set[Words]:
        """Return the smallest list of names in the rules that has all those seen."""
        lists = (set(self._instances(each)) for each in self._of_arity(1))
        fitting = (each for each in lists if each >= set(seen) and len(each) <= 2 * len(seen))
        return min(fitting, key=len, default=set(seen))

    def pairs(self, relation: str) -> list[Words]:
        return self._instances((relation, 2))

    def declared_fluents(self, signature: Signature) -> list[Words]:
        """Return what `base` lists of a relation, which may be too much or nothing."""
        atoms = self.answers(Term("base", [most_general(signature)]))
        return [words_of(atom.args[0]) for atom in atoms]

    def colours(self, spots: Collection[Words]) -> dict[Words, str]:
        """Find facts such as (colour a1 red), which give most spots a colour."""
        tables: dict[str, dict[Words, str]] = defaultdict(dict)
        for fact in self._facts:
            if (words := words_of(fact)) and words[-1] in COLOURS and words[:-1] in spots:
                tables[fact.functor][words[:-1]] = COLOURS[words[-1]]
        return next((each for each in tables.values() if 2 * len(each) > len(spots)), {})

    def coordinates(self, spots: Collection[Words]) -> dict[Words, Words] | None:
        """Find a relation that gives each spot a column and a row of its own."""
        width = len(next(iter(spots)))
        for signature in self._of_arity(width + 2):
            instances = self._instances(signature)
            places = {words[:width]: words[width:] for words in instances}
            if len(set(places.values())) == len(instances) and places.keys() >= set(spots):
                return places
        return None

    def graphs(self, spots: Collection[Words]) -> Iterator[nx.Graph]:
        """Yield each relation that joins most spots to a few others, by a direction or not."""
        width = len(next(iter(spots)))
        for name, arity in [*self._of_arity(2 * width), *self._of_arity(2 * width + 1)]:
            for direction in (width, 0, 2 * width) if arity > 2 * width else (None,):
                graph = self._graph(name, spots, direction)
                if len(graph.nodes & set(spots)) >= 0.9 * len(spots):
                    yield graph

    def _graph(self, name: str, spots: Collection[Words], direction: int | None) -> nx.Graph:
        graph, pending, asked = nx.Graph(), sorted(spots), set(spots)
        unknown = [Term(f"?{place}") for place in range(len(pending[0]))]
        with self._allowance():
            while pending and len(asked) <= 2 * len(spots):
                spot = pending.pop()
                args = [*map(Term, spot), *unknown]
                if direction is not None:
                    args.insert(direction, Term("?direction"))
                answers = map(words_of, self._reasoner.answers(Term(name, args)))
                others = {tuple(words[args.index(each)] for each in unknown) for words in answers}
                if len(others) > _MOST_NEIGHBOURS:
                    return nx.Graph()
                graph.add_edges_from((spot, other) for other in sorted(others - {spot}))
                pending += sorted(others - asked)
                asked |= others
            return nx.Graph() if pending else graph
        return nx.Graph()

    def _of_arity(self, arity: int) -> list[Signature]:
        return [each for each in self._relations if each[1] == arity and each[0] != "base"]

    def _instances(self, signature: Signature) -> list[Words]:
        return list(map(words_of, self.answers(most_general(signature))))

    @contextlib.contextmanager
    def _allowance(self) -> Iterator[None]:
        self._reasoner.steps_left = allowed = min(self._steps_each, self._steps_left)
        try:
            yield
        except EngineError:
            pass
        finally:
            self._steps_left -= int(allowed - self._reasoner.steps_left)
