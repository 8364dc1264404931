"""Gates that say which moves would win at once."""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence

from gdl.circuit.gates.graph import AND, OFF, ON, Gates, Signal, conjuncts, invert, node_of

_MOST_VISITS = 150_000
"""Gates that may be worked out again for all the moves together: a quarter of a second."""
_TRIAL_MOVES = 16


def winning_moves(
    gates: Gates,
    won: Signal,
    terminal: Signal,
    following: Mapping[Signal, Signal],
    moves: Sequence[Signal],
    most_visits: int,
) -> list[Signal] | None:
    """Return, for each move, whether `won` holds after it; or None if that is too costly.

    `following` maps each fluent to its next value. The answers hold where `terminal` does not, so
    whatever would have ended the game already is folded away: only lines through the move remain.
    """
    if len(gates.cone([won])) > _MOST_VISITS:
        return None
    (won_next,) = gates.substitute([won], following)
    effects = _Effects(gates, won_next, moves, conjuncts(gates, invert(terminal)))
    wins, most_visits = [], min(most_visits, _MOST_VISITS)
    for done, move in enumerate(moves, start=1):
        wins.append(effects.output_if(move))
        if effects.visits > most_visits * max(done, _TRIAL_MOVES) / max(len(moves), _TRIAL_MOVES):
            return None
    return wins


def only_wins(
    gates: Gates, legal: Sequence[Signal], wins: Sequence[Signal]
) -> tuple[Signal, list[Signal]]:
    """Return whether a role can win, and the moves that are left if it then does."""
    can_win = gates.any_of(map(gates.both, legal, wins))
    allowed = (gates.either(win, invert(can_win)) for win in wins)
    return can_win, list(map(gates.both, legal, allowed))


class _Effects:
    """Works a signal out once with no move made, and for each move only where that differs."""

    def __init__(
        self, gates: Gates, output: Signal, moves: Sequence[Signal], known: Sequence[Signal]
    ) -> None:
        self.visits = 0
        self._gates = gates
        self._output = output
        self._constants = dict.fromkeys(known, ON) | dict.fromkeys(map(invert, known), OFF)
        self._readers = defaultdict(list)
        self._unmoved = dict.fromkeys(map(node_of, moves), OFF)
        for node in gates.cone([output]):
            for operand in gates.nodes[node][1:]:
                self._readers[node_of(operand)].append(node)
            self._unmoved[node] = self._rebuilt(node, {})

    def output_if(self, move: Signal) -> Signal:
        changed = {node_of(move): ON}
        pending = sorted(self._readers[node_of(move)])
        last = None
        while pending:
            if (node := heapq.heappop(pending)) == last:
                continue
            last = node
            self.visits += 1
            if (signal := self._rebuilt(node, changed)) != self._unmoved[node]:
                changed[node] = signal
                for reader in self._readers[node]:
                    heapq.heappush(pending, reader)
        return self._image(self._output, changed)

    def _image(self, signal: Signal, changed: dict[int, Signal]) -> Signal:
        node = signal >> 1
        return changed.get(node, self._unmoved.get(node, signal & ~1)) ^ (signal & 1)

    def _rebuilt(self, node: int, changed: dict[int, Signal]) -> Signal:
        kind, left, right = self._gates.nodes[node]
        build = self._gates.both if kind == AND else self._gates.differ
        signal = build(self._image(left, changed), self._image(right, changed))
        return self._constants.get(signal, signal)
