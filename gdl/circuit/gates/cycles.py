"""The least fixpoint of a cycle in which no body needs two of the cycle's own atoms.

Reachability is such a cycle. It is a linear system over AND and OR, so Gaussian elimination solves
it. On a board of n cells that takes about n^1.5 gates, where unrolling takes n^2.
"""

from collections import defaultdict
from typing import NamedTuple

from gdl.circuit.gates.graph import OFF, Gates, Signal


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
