"""Choose the order in which the legal moves of a large game are worked out.

Moves that share much should follow each other, or what they share waits outside the caches. In
chess, going by a move's target keeps a third as many wires live as going by its piece.
"""

from collections.abc import Callable

import numpy as np

from gdl.circuit.codegen.plan import Writes, plan_of
from gdl.circuit.codegen.tape import lay_out, slots_needed
from gdl.circuit.gates.graph import OFF
from gdl.circuit.gates.wiring import Netlist
from gdl.terms import Move

_FEW_WIRES = 8000
"""So many live wires fit the second cache."""
_MOST_ARGUMENTS = 6


def move_order(netlist: Netlist) -> Callable[[Move], list[str]] | None:
    """Return a key that sorts moves by their arguments from some place on, if wires are many."""
    moves, legal = max(zip(netlist.moves, netlist.legal, strict=True), key=lambda own: len(own[0]))
    inputs = dict.fromkeys([OFF, *netlist.true], 0)
    plan = plan_of(netlist.gates, inputs, legal, [1] * len(legal))

    def key_from(place: int) -> Callable[[Move], list[str]]:
        return lambda move: [each.key for each in (*move.args[place:], *move.args[:place])]

    def live_wires(key: Callable[[Move], list[str]]) -> int:
        order = sorted(range(len(moves)), key=lambda number: key(moves[number]))
        writes = Writes(*(column[np.array(order, np.int64)] for column in plan.writes))
        return slots_needed(lay_out(plan._replace(writes=writes), 2))

    if len(plan.nodes.kinds) < _FEW_WIRES or live_wires(lambda _: []) < _FEW_WIRES:
        return None
    arity = min(max(len(move.args) for move in moves), _MOST_ARGUMENTS)
    return min(map(key_from, range(arity)), key=live_wires, default=None)
