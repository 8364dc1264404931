"""Leave alone the fluents that nothing changes, in any lane.

    next(f) = (f AND NOT cleared) OR (set AND ...)

Where `cleared` and `set` are seldom on and serve many fluents, each becomes the guard of a block
that changes those fluents in their slots. These blocks come last, the clearing ones first.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdl.circuit.codegen.plan import READY, Plan, Writes, in_blocks, joined, unguarded, with_nodes
from gdl.circuit.gates.graph import AND, INPUT, OFF, ON, Signal
from gdl.loops import Numbers

_LEAST_QUIET = 0.3
"""On average, among the guards of a fluent."""
_FEWEST_FLUENTS = 12
"""That share a guard. A smaller block does not repay its test."""
_MOST_PARTS = 4


class _Change(NamedTuple):
    sets: bool
    guard: Signal
    condition: Signal
    """Besides the guard."""


def with_updates_in_place(plan: Plan, quiet: Numbers) -> Plan:
    nodes, writes = plan
    finder = _Finder(plan, quiet)
    fluents = {slot: node for node, slot in enumerate(nodes.slots[nodes.kinds == INPUT].tolist())}
    found = {
        slot: changes
        for signal, slot in zip(writes.signals.tolist(), writes.targets.tolist(), strict=True)
        if slot in fluents and (changes := finder.changes(2 * fluents[slot], signal))
    }
    uses = Counter((change.sets, change.guard) for own in found.values() for change in own)
    found = {
        slot: own
        for slot, own in found.items()
        if all(uses[change.sets, change.guard] >= _FEWEST_FLUENTS for change in own)
    }
    # What a change reads must not be changed in place before it.
    changing = {fluents[slot] for slot in found}
    rows = [
        (slot, *change)
        for slot, changes in found.items()
        if changing.isdisjoint(signal >> 1 for change in changes for signal in change[1:])
        for change in changes
    ]
    if not rows:
        return plan
    slots, sets, guards, conditions = np.array(rows, np.int64).T
    nodes, old = with_nodes(nodes, INPUT, OFF, OFF, slots)
    nodes, both = with_nodes(nodes, AND, guards, conditions, 0)
    happens = np.where(conditions == ON, guards, both)
    nodes, new = with_nodes(nodes, AND, old ^ sets, happens ^ 1, 0)
    plain = Writes(*(each[~np.isin(writes.targets, slots)] for each in writes))
    ready = unguarded(np.union1d(guards, conditions), READY)
    return Plan(nodes, joined(ready, plain, in_blocks(guards, sets, new ^ sets, slots, 1)))


class _Finder:
    def __init__(self, plan: Plan, quiet: Numbers) -> None:
        self._kinds, self._lefts, self._rights, _ = plan.nodes
        self._quiet, self._readers = quiet, plan.survey()[0]

    def changes(self, fluent: Signal, following: Signal) -> list[_Change]:
        """Return none unless the fluent's next value has the form above."""
        changes, is_kept = [], False
        for term in (each ^ 1 for each in self._parts(following ^ 1)):
            if not is_kept and fluent in (parts := list(self._parts(term))):
                changes += [_Change(False, each ^ 1, ON) for each in parts if each != fluent]
                is_kept = True
            elif self._is_and(term):
                pair = int(self._lefts[term >> 1]), int(self._rights[term >> 1])
                changes.append(_Change(True, *sorted(pair, key=lambda each: -self._quiet[each])))
            else:
                changes.append(_Change(True, term, ON))
            if len(changes) > _MOST_PARTS:
                return []
        quiet = sum(self._quiet[each.guard] for each in changes)
        return changes if is_kept and quiet >= _LEAST_QUIET * len(changes) else []

    def _is_and(self, signal: Signal) -> bool:
        is_unshared = self._readers[signal >> 1] == 1
        return bool(not signal & 1 and self._kinds[signal >> 1] == AND and is_unshared)

    def _parts(self, signal: Signal) -> Iterator[Signal]:
        """Yield the signals that this one is the AND of, as far as nothing else shares that."""
        pending = [signal]
        while pending:
            if self._is_and(each := pending.pop()):
                pending += int(self._lefts[each >> 1]), int(self._rights[each >> 1])
            else:
                yield each
