"""Turn the bodies of one ground atom into few gates."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain, combinations

from gdl.circuit.gates.graph import OFF, ON, Gates, Signal, invert

Body = frozenset[Signal]

_Mask = int
"""Some of one role's moves, with a bit for each."""


def factor(gates: Gates, bodies: Collection[Body]) -> Signal:
    """Return the OR of the bodies, taking out the signals that they share."""
    if len(bodies) <= 1:
        return _all_of(gates, *bodies) if bodies else OFF
    if not all(bodies):
        return ON
    uses = Counter(chain.from_iterable(bodies))
    if len(uses) == uses.total():
        return gates.any_of([_all_of(gates, body) for body in bodies])
    rank = {signal: (count, signal) for signal, count in uses.items()}
    groups = defaultdict(list)
    for body in bodies:
        groups[max(body, key=rank.__getitem__)].append(body)
    terms = []
    for group in groups.values():
        if len(group) == 1:
            terms.append(_all_of(gates, group[0]))
            continue
        shared = Body.intersection(*group)
        rest = factor(gates, [body - shared for body in group])
        terms.append(gates.both(_all_of(gates, shared), rest))
    return gates.any_of(terms)


def _all_of(gates: Gates, body: Body) -> Signal:
    """Most bodies are this short, and need none of the sorting that long ones get."""
    if len(body) == 1:
        return min(body)
    return gates.both(*body) if len(body) == 2 else gates.all_of(body)


class MoveMerger:
    """Uses the fact that each role makes exactly one move.

    "Any move but these few" is then NOT(any of these few), so a frame rule takes a few gates
    instead of one for each move. The signals that it makes are sets of moves, and merge in turn.
    """

    def __init__(self, gates: Gates, moves_by_role: Sequence[Sequence[Signal]]) -> None:
        self._gates = gates
        self._moves = moves_by_role
        self._role_of = {move: role for role, moves in enumerate(self._moves) for move in moves}
        self._place = {move: place for moves in self._moves for place, move in enumerate(moves)}
        self._unions: dict[Signal, _Mask] = {}
        self._sets = set(self._role_of)
        self._unshared_cost: dict[Signal, int] = {}
        """The gates behind each set that no union uses yet, and that may so never be needed."""
        self._known: dict[tuple[int, _Mask], Signal] = {}

    def merge(self, bodies: Collection[Body]) -> set[Body]:
        """Join the bodies that differ only in which move one role makes."""
        if all(map(self._sets.isdisjoint, bodies)):
            return set(bodies)
        merged = set()
        moves_with: dict[tuple[Body, int], set[Signal]] = defaultdict(set)
        for body in bodies:
            moves = body & self._sets
            if not moves:
                merged.add(body)
            elif len(moves) == 1 or not self._conflict(moves):
                move = max(moves)
                moves_with[body - {move}, self._role_of[move]].add(move)
        for (rest, role), alternatives in moves_with.items():
            merged.add((rest | {self._any_move(role, alternatives)}) - {ON})
        return merged

    def needs_a_move(self, body: Body) -> bool:
        return not self._sets.isdisjoint(body)

    def _conflict(self, sets: Body) -> bool:
        """Say whether one role would have to make two moves."""
        return any(
            self._role_of[one] == self._role_of[other]
            and not self._members(one) & self._members(other)
            for one, other in combinations(sets, 2)
        )

    def _any_move(self, role: int, sets: set[Signal]) -> Signal:
        if len(sets) == 1 and len(self._moves[role]) > 1:
            return min(sets)
        moves = self._union(role, sets)
        if (role, moves) not in self._known:
            signal = self._known[role, moves] = self._cheapest_union(role, sets, moves)
            if signal != ON:
                self._sets.add(signal)
                self._unions[signal] = moves
                self._role_of[signal] = role
        return self._known[role, moves]

    def _union(self, role: int, sets: set[Signal]) -> _Mask:
        # Setting a bit of an integer copies it, and a role may have 100,000 moves.
        singles = bytearray(len(self._moves[role]) // 8 + 1)
        moves = 0
        for signal in sets:
            if (place := self._place.get(signal)) is None:
                moves |= self._unions[signal]
            else:
                singles[place // 8] |= 1 << place % 8
        return moves | int.from_bytes(singles, "little")

    def _members(self, signal: Signal) -> _Mask:
        return self._unions.get(signal) or 1 << self._place[signal]

    def _cheapest_union(self, role: int, sets: set[Signal], moves: _Mask) -> Signal:
        cost = sum(self._unshared_cost.get(each, 1) for each in sets)
        if 2 * moves.bit_count() > len(self._moves[role]):
            others = moves ^ ((1 << len(self._moves[role])) - 1)
            if (role, others) in self._known:
                return invert(self._known[role, others])
            if others.bit_count() < cost:
                places = (bit.start() for bit in re.finditer("1", f"{others:b}"[::-1]))
                signal = invert(self._gates.any_of(self._moves[role][place] for place in places))
                self._unshared_cost[signal] = others.bit_count()
                return signal
        for each in sets:
            self._unshared_cost.pop(each, None)
        signal = self._gates.any_of(sets)
        self._unshared_cost[signal] = cost
        return signal
