"""Recursion among ground atoms: find the cycles, and build the gates of their least fixpoint.

A cycle in which no body needs two of the cycle's own atoms, such as reachability, is a linear
system over AND and OR, so Gaussian elimination solves it. On a board of n cells that takes about
n^1.5 gates, where unrolling takes n^2.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from gdl.circuit.gates.graph import OFF, Gates, Signal

_DONE = -1


def components(
    roots: Iterable[int], successors: Callable[[int], Sequence[int]]
) -> Iterator[tuple[list[int], bool]]:
    """Yield each component below `roots` after all that it leads to, and whether it has a cycle.

    This is Gabow's path-based search. networkx needs the whole graph first, which for a million
    ground rules takes longer than building their gates.
    """
    places: dict[int, int] = {}
    open_nodes: list[int] = []
    starts: list[int] = []  # The places in `open_nodes` at which a component may begin.
    revisited = set()
    path = [(_DONE, iter(roots))]
    while path:
        for node in path[-1][1]:
            if node not in places:
                places[node] = len(open_nodes)
                open_nodes.append(node)
                starts.append(places[node])
                path.append((places[node], iter(successors(node))))
                break
            if places[node] != _DONE:
                revisited.add(node)
                while starts[-1] > places[node]:
                    starts.pop()
        else:
            place, _ = path.pop()
            if starts and starts[-1] == place:
                members = open_nodes[starts.pop() :]
                del open_nodes[place:]
                places.update(dict.fromkeys(members, _DONE))
                yield members, members[0] in revisited


class Equation(NamedTuple):
    """An atom holds if `base` is on, or if another atom holds and the link to it is on."""

    base: Signal
    links: dict[int, Signal]


def solve(gates: Gates, equations: dict[int, Equation]) -> dict[int, Signal]:
    """Return each atom's signal. Consumes `equations`."""
    readers: dict[int, set[int]] = defaultdict(set)
    for atom, equation in equations.items():
        # An atom is no reason for itself.
        equation.links.pop(atom, None)
        for other in equation.links:
            readers[other].add(atom)

    def new_links(atom: int) -> int:
        return len(readers[atom]) * len(equations[atom].links)

    eliminated = []
    while equations:
        atom = min(equations, key=new_links)
        equation = equations.pop(atom)
        eliminated.append((atom, equation))
        for reader in sorted(readers[atom]):
            equations[reader] = _substitute(gates, equations[reader], atom, equation)
            equations[reader].links.pop(reader, None)
        for other in equation.links:
            readers[other] |= readers[atom]
            readers[other] -= {atom, other}

    signals: dict[int, Signal] = {}
    for atom, (base, links) in reversed(eliminated):
        ways = [gates.both(link, signals[other]) for other, link in links.items()]
        signals[atom] = gates.any_of([base, *ways])
    return signals


def _substitute(gates: Gates, equation: Equation, atom: int, definition: Equation) -> Equation:
    links = dict(equation.links)
    through = links.pop(atom)
    for other, link in definition.links.items():
        links[other] = gates.either(links.get(other, OFF), gates.both(through, link))
    return Equation(gates.either(equation.base, gates.both(through, definition.base)), links)
