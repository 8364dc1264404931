"""Find the sides of a board that each player must join or reach, from the rules for its goals."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import networkx as nx

from gdl import Rulesheet, Term
from gdl.rules import GOAL
from gdl.simulator import BEST_GOAL
from gdl.terms import Binding, Signature, integer, matched
from ggp_player.boards.board import Board, Edge
from ggp_player.boards.inferring.features.tracing import Body, GoalTracer
from ggp_player.boards.inferring.statics import Statics

Side = tuple[str, ...]
"""The keys of its spots, in order."""

_FEWEST_SPOTS_OF_A_SIDE = 3
_STEPS = 20_000


def find_edges(rulesheet: Rulesheet, board: Board) -> list[Edge]:
    """A side that counts for several players, as in noughts and crosses, is nobody's."""
    claims: dict[Side, set[str]] = defaultdict(set)
    statics = Statics(rulesheet, _STEPS)
    finder = _Finder(rulesheet, statics, board)
    points = (integer(head.args[1]) for head, _, _ in rulesheet.clauses if head.signature == GOAL)
    most = Term(str(max(filter(None, points), default=BEST_GOAL)))
    for role in rulesheet.roles:
        for body in finder.tracer.definitions(Term(GOAL[0], [role, most])):
            for piece, side in finder.claims(body):
                claims[side].add(piece)
    if statics.is_spent or any(len(pieces) > 1 for pieces in claims.values()):
        return []
    return [(min(own), [board.spots[key][:2] for key in side]) for side, own in claims.items()]


class _Finder:
    def __init__(self, rulesheet: Rulesheet, statics: Statics, board: Board) -> None:
        self._board, self._statics = board, statics
        self.tracer = GoalTracer(rulesheet, self._statics, board.layers[0].relation)
        self._width, self._sides = len(board.layers[0].places), list(_sides_of(board))
        self._spots = {key: Term("", map(Term, key.split())) for key in board.spots}
        self._pieces = board.looks.keys() - {word for key in board.spots for word in key.split()}
        self._starts = self._where_spots_are_named()

    def claims(self, goal: Body) -> Iterator[tuple[str, Side]]:
        """A rule speaks for the piece that it names, or else for the whole goal's one piece."""
        bodies = list(self.tracer.bodies(goal))
        named = [
            {term.key for term in self._changing_terms(body)} & self._pieces for body in bodies
        ]
        for body, own in zip(bodies, named, strict=True):
            if len(pieces := own or set().union(*named)) == 1:
                yield from itertools.product(pieces, self._sides_in(body))

    def _sides_in(self, body: Body) -> Iterator[Side]:
        """Yield the sides to which a rule confines some spot."""
        tests = [atom for atom, is_positive in body if is_positive and self._statics.defines(atom)]
        for term in self._changing_terms(body):
            for start in self._starts.get(term.signature, ()):
                spot = Term("", term.args[start : start + self._width])
                variables = set(spot.variables())
                own = [test for test in tests if variables.intersection(test.variables())]
                if not variables or (len(variables) == self._width and not own):
                    continue
                region = self._region(spot, own)
                sides = [side for side in self._sides if region.issuperset(side)]
                if len(sides) < len(self._sides) and region == set().union(*sides):
                    yield from sides

    def _region(self, spot: Term, tests: Sequence[Term]) -> set[str]:
        """Return the keys that a spot with variables can stand for."""
        ways = {key: matched(spot, each) for key, each in self._spots.items()}
        region = {key: way for key, way in ways.items() if way is not None}
        for test in tests:
            shared = sorted(set(test.variables()) & set(spot.variables()))
            answers = (matched(test, each) or {} for each in self._statics.answers(test))
            allowed = {_values(each, shared) for each in answers}
            region = {key: way for key, way in region.items() if _values(way, shared) in allowed}
        return set(region)

    def _changing_terms(self, body: Body) -> Iterator[Term]:
        for atom, is_positive in body:
            if is_positive and not self._statics.defines(atom):
                yield from atom.subterms()

    def _where_spots_are_named(self) -> dict[Signature, list[int]]:
        """Arguments name a spot if some rule passes them to or from others that do."""
        main = self._board.layers[0]
        seed = ((main.relation, main.arity), main.places[0])
        passes = nx.empty_graph([seed])
        for number, (head, body, _) in enumerate(itertools.chain(*self.tracer.rules.values())):
            for term in itertools.chain(head.subterms(), self._changing_terms(body)):
                for start in range(len(term.args) - self._width + 1):
                    run = term.args[start : start + self._width]
                    if any(each.is_variable for each in run):
                        passes.add_edge((term.signature, start), (number, run))
        starts = defaultdict(list)
        for kind, start in nx.node_connected_component(passes, seed):
            if isinstance(start, int):
                starts[kind].append(start)
        return {kind: sorted(own) for kind, own in starts.items()}


def _values(binding: Binding, variables: Sequence[Term]) -> tuple[Term, ...]:
    return tuple(binding[each] for each in variables)


def _sides_of(board: Board) -> Iterator[Side]:
    """Yield the outermost spots in each direction in which squares or hexagons can form a line."""
    for degrees in range(0, 360, 30):
        across, down = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        reach = {key: round(s.x * across + s.y * down, 3) for key, s in board.spots.items()}
        furthest = max(reach.values())
        side = [key for key, each in reach.items() if math.isclose(each, furthest, abs_tol=0.01)]
        if len(side) >= _FEWEST_SPOTS_OF_A_SIDE:
            yield tuple(sorted(side, key=lambda key: board.spots[key][:2]))
