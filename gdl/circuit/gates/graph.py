"""A Boolean circuit of AND and XOR gates, in which equal gates are one gate."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import chain

import numpy as np

from gdl.loops import Numbers, loop

Signal = int
"""Twice the number of a node, plus 1 if its value is inverted. Node 0 is constant."""

OFF: Signal = 0
ON: Signal = 1

INPUT, AND, XOR = range(3)


def node_of(signal: Signal) -> int:
    return signal >> 1


def is_inverted(signal: Signal) -> int:
    return signal & 1


def invert(signal: Signal) -> Signal:
    return signal ^ 1


class Gates:
    """Builds gates, folding constants. A gate's number is higher than those of its inputs."""

    def __init__(self) -> None:
        self.nodes: list[tuple[int, Signal, Signal]] = [(INPUT, OFF, OFF)]
        """The kind and the two inputs of each node. An XOR's inputs are never inverted."""
        self._flat = array("q")
        self._known: dict[tuple[int, Signal, Signal], Signal] = {}

    def new_input(self) -> Signal:
        self.nodes.append((INPUT, OFF, OFF))
        return 2 * len(self.nodes) - 2

    def both(self, left: Signal, right: Signal) -> Signal:
        if left > right:
            left, right = right, left
        if left <= ON:
            return right if left == ON else OFF
        if left ^ right <= 1:  # The same node twice.
            return right if left == right else OFF
        return self._gate((AND, left, right))

    def either(self, left: Signal, right: Signal) -> Signal:
        return invert(self.both(invert(left), invert(right)))

    def differ(self, left: Signal, right: Signal) -> Signal:
        inversion = is_inverted(left ^ right)
        left, right = sorted((left & ~1, right & ~1))
        if left == right:
            return inversion
        return (right if left == OFF else self._gate((XOR, left, right))) ^ inversion

    def select(self, condition: Signal, if_on: Signal, if_off: Signal) -> Signal:
        return self.differ(if_off, self.both(condition, self.differ(if_on, if_off)))

    def all_of(self, signals: Iterable[Signal]) -> Signal:
        level = sorted(set(signals) - {ON})
        if level and level[0] == OFF:
            return OFF
        # A tree of threes, since one instruction of the tape takes three inputs.
        while len(level) > 3:
            level = [self.all_of(level[start : start + 3]) for start in range(0, len(level), 3)]
        return reduce(self.both, level) if level else ON

    def any_of(self, signals: Iterable[Signal]) -> Signal:
        return invert(self.all_of(map(invert, signals)))

    def cone(self, outputs: Iterable[Signal]) -> list[int]:
        """Return the gates that `outputs` depend on, inputs first."""
        return self._cone(outputs).tolist()  # type: ignore[no-any-return]

    def as_array(self) -> Numbers:
        """Return `nodes` as [nodes, 3]. Keep no view of it while gates are being added."""
        self._flat.extend(chain.from_iterable(self.nodes[len(self._flat) // 3 :]))
        return np.frombuffer(self._flat, np.int64).reshape(-1, 3)

    def _cone(self, outputs: Iterable[Signal], changed: Iterable[int] | None = None) -> Numbers:
        """With `changed` nodes, return only the gates that also depend on one of those."""
        nodes, roots = self.as_array(), np.fromiter(outputs, np.int64) >> 1
        nodes = nodes[: roots.max(initial=0) + 1]
        is_changed = np.full(len(self.nodes), changed is None)
        is_changed[list(changed or ())] = True
        return _cone(*nodes.T, roots, is_changed[: len(nodes)])

    def substitute(
        self, outputs: Sequence[Signal], replacements: Mapping[Signal, Signal]
    ) -> list[Signal]:
        """Return `outputs` as they would be with other signals in place of some inputs."""
        images = {node_of(old): new for old, new in replacements.items()}

        def image(signal: Signal) -> Signal:
            return images.get(signal >> 1, signal & ~1) ^ (signal & 1)

        for node in self._cone(outputs, images).tolist():
            kind, left, right = self.nodes[node]
            build = self.both if kind == AND else self.differ
            images[node] = build(image(left), image(right))
        return [image(signal) for signal in outputs]

    def _gate(self, gate: tuple[int, Signal, Signal]) -> Signal:
        signal = self._known.get(gate)
        if signal is None:
            signal = self._known[gate] = 2 * len(self.nodes)
            self.nodes.append(gate)
        return signal


@loop
def _cone(
    kinds: Numbers, lefts: Numbers, rights: Numbers, roots: Numbers, is_changed: Numbers
) -> Numbers:
    is_needed = [False] * len(kinds)
    for node in roots:
        is_needed[node] = True
    for node in range(len(kinds) - 1, 0, -1):
        if is_needed[node]:
            is_needed[lefts[node] >> 1] = is_needed[rights[node] >> 1] = True
    cone, count = [0] * len(kinds), 0
    for node in range(len(kinds)):
        is_gate = is_needed[node] and kinds[node] != INPUT
        if is_gate and (is_changed[lefts[node] >> 1] or is_changed[rights[node] >> 1]):
            is_changed[node], cone[count], count = True, node, count + 1
    return np.asarray(cone[:count], np.int64)


def conjuncts(gates: Gates, signal: Signal, *, leaves_only: bool = False) -> list[Signal]:
    """Return the signals that `signal` is the AND of, at any depth."""
    found: dict[Signal, bool] = {}
    pending = [signal]
    while pending:
        if (each := pending.pop()) not in found:
            kind, *operands = gates.nodes[node_of(each)]
            is_leaf = found[each] = kind != AND or bool(is_inverted(each))
            pending += [] if is_leaf else operands
    return [each for each, is_leaf in found.items() if each > ON and (is_leaf or not leaves_only)]
