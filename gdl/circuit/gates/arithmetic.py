"""Unsigned integers in gates."""

from collections.abc import Sequence
from itertools import zip_longest

from gdl.circuit.gates.graph import OFF, ON, Gates, Signal, invert

Number = list[Signal]
"""An unsigned integer, lowest bit first."""


def add(gates: Gates, left: Number, right: Number, carry: Signal = OFF) -> Number:
    total = []
    for one, other in zip_longest(left, right, fillvalue=OFF):
        odd = gates.differ(one, other)
        total.append(gates.differ(odd, carry))
        carry = gates.differ(gates.both(one, other), gates.both(odd, carry))
    return [*total, carry]


def subtract(gates: Gates, left: Number, right: Number) -> tuple[Number, Signal]:
    """Return the difference, and whether `right` fitted into `left`."""
    padded = right + [OFF] * (len(left) - len(right))
    *difference, fits = add(gates, left, [invert(bit) for bit in padded], ON)
    return difference, fits


def is_less(gates: Gates, left: Number, right: Number) -> Signal:
    less = OFF
    for one, other in zip_longest(left, right, fillvalue=OFF):
        less = gates.select(gates.differ(one, other), other, less)
    return less


def count_on(gates: Gates, signals: Sequence[Signal]) -> Number:
    """Count the signals that are on. One of them rides on each adder's carry, at no cost."""
    if len(signals) <= 1:
        return list(signals)
    half = 2 ** (len(signals).bit_length() - 1) - 1
    left, right = count_on(gates, signals[:half]), count_on(gates, signals[half:-1])
    return add(gates, left, right, signals[-1])[: len(signals).bit_length()]


def scale(gates: Gates, fraction: Number, count: Number) -> Number:
    """Return `(fraction * count) >> len(fraction)`, by shifting and adding."""
    product = [OFF] * len(count)
    for bit in fraction:
        product = add(gates, product, [gates.both(bit, digit) for digit in count])[1:]
    return product


def gather(gates: Gates, numbers: Sequence[Number], picked: Sequence[Signal]) -> Number:
    """Return the number whose signal in `picked` is on. At most one may be."""
    masked = [
        [gates.both(here, bit) for bit in number]
        for number, here in zip(numbers, picked, strict=True)
    ]
    return [gates.any_of(bits) for bits in zip_longest(*masked, fillvalue=OFF)]
