"""A Boolean circuit of AND and XOR gates, in which equal gates are one gate."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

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
        needed = bytearray(len(self.nodes))
        for signal in outputs:
            needed[signal >> 1] = True
        cone = []
        node = len(needed)
        while (node := needed.rfind(True, 0, node)) > 0:
            kind, left, right = self.nodes[node]
            if kind != INPUT:
                cone.append(node)
                needed[left >> 1] = needed[right >> 1] = True
        return cone[::-1]

    def substitute(
        self, outputs: Sequence[Signal], replacements: Mapping[Signal, Signal]
    ) -> list[Signal]:
        """Return `outputs` as they would be with other signals in place of some inputs."""
        images = {node_of(old): new for old, new in replacements.items()}

        def image(signal: Signal) -> Signal:
            return images.get(signal >> 1, signal & ~1) ^ (signal & 1)

        for node in self.cone(outputs):
            kind, left, right = self.nodes[node]
            if left >> 1 in images or right >> 1 in images:
                build = self.both if kind == AND else self.differ
                images[node] = build(image(left), image(right))
        return [image(signal) for signal in outputs]

    def _gate(self, gate: tuple[int, Signal, Signal]) -> Signal:
        signal = self._known.get(gate)
        if signal is None:
            signal = self._known[gate] = 2 * len(self.nodes)
            self.nodes.append(gate)
        return signal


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
