"""Gates that pick one legal move uniformly at random, in every lane at once."""

from collections.abc import Sequence
from typing import NamedTuple

from gdl.circuit.gates.arithmetic import Number, add, count_on, gather, is_less, scale, subtract
from gdl.circuit.gates.graph import OFF, ON, Gates, Signal, invert

SPARE_RANDOM_BITS = 16
"""Beyond the width of the count. With 8, the odds of tic-tac-toe visibly shift."""

_RANDOM_WIRE_COST = 12
"""Filling a wire with random bits costs as much as this many gates."""
MOST_TRIES = 8


class _Subtotal(NamedTuple):
    """A node of the adder tree: how many moves are legal in a run of rows."""

    total: Number
    rows: range
    most: int
    halves: "tuple[_Subtotal, _Subtotal] | None"


class UniformChoice:
    """The gates that pick one role's move, with the same odds for each legal one.

    They count the legal moves, draw an index below the count, and walk down a tree to that move.
    Many moves are laid out in rows. The walk finds a row, and all rows share the gates that then
    find the column, which takes 9 gates a move where one tall tree takes 13.
    """

    def __init__(self, gates: Gates, legal: Sequence[Signal], tries: int | None = None) -> None:
        """With `tries`, the index is drawn by rejection: cheaply, but not in every lane."""
        self._gates = gates
        length = _row_length(len(legal))
        self._rows = [list(legal[at : at + length]) for at in range(0, len(legal), length)] or [[]]
        self._root = _count(gates, self._rows, range(len(self._rows)))
        self.any_legal = gates.any_of(self._root.total)
        self.random_inputs: list[Signal] = []
        self._index, self.drawn = self._reject(tries) if tries else (self._scale(), self.any_legal)

    def chosen(self, lanes: Signal) -> list[Signal]:
        """Return one signal for each move. One is on in each of `lanes`, which must be `drawn`."""
        gates = self._gates
        in_row, index = _walk_down(gates, self._root, self._index, lanes)
        if len(self._rows[0]) == 1:
            return in_row
        columns = [[legal] for legal in gather(gates, self._rows, in_row)]
        if not columns:
            return []
        in_column, _ = _walk_down(gates, _count(gates, columns, range(len(columns))), index, ON)
        return [
            gates.both(here, column)
            for row, here in zip(self._rows, in_row, strict=True)
            for column in in_column[: len(row)]
        ]

    def _random(self, bits: int) -> Number:
        number = [self._gates.new_input() for _ in range(bits)]
        self.random_inputs += number
        return number

    def _scale(self) -> Number:
        count = self._root.total
        return scale(self._gates, self._random(len(count) + SPARE_RANDOM_BITS), count)

    def _reject(self, tries: int) -> tuple[Number, Signal]:
        """Draw as many bits as each lane's count needs, and keep a draw that is under the count."""
        gates, count = self._gates, self._root.total
        needed = [
            is_less(gates, [OFF] * place + [ON], count)
            for place in range(max(self._root.most - 1, 0).bit_length())
        ]
        index: Number = []
        drawn = OFF
        for _ in range(tries):
            draw = list(map(gates.both, needed, self._random(len(needed))))
            index = list(map(gates.select, [drawn] * len(draw), index, draw)) or draw
            drawn = gates.either(drawn, is_less(gates, draw, count))
        return index + [OFF] * (len(count) - len(index)), drawn


def cheapest_tries(move_counts: Sequence[int], other_gates: int, steps_lost: int) -> int | None:
    """Return the `tries` that make a turn cheapest, if a lane with no draw loses `steps_lost`."""
    widths = [count.bit_length() for count in move_counts]

    def cost(tries: int | None) -> float:
        if tries is None:
            per_bit = [7 * width + _RANDOM_WIRE_COST for width in widths]
            return other_gates + sum(
                (width + SPARE_RANDOM_BITS) * each
                for width, each in zip(widths, per_bit, strict=True)
            )
        # A try fails with a chance that lies evenly between 0 and a half.
        success = (1 - 0.5**tries / (tries + 1)) ** len(widths)
        steps = 1 + steps_lost * (1 / success - 1)
        return float((other_gates + tries * sum(widths) * (8 + _RANDOM_WIRE_COST)) * steps)

    return min([*range(1, MOST_TRIES + 1), None], key=cost)


def _row_length(moves: int) -> int:
    """Return one less than a power of two, which fills the adders, near the square root."""
    return 1 if moves < 32 else int(2 ** min((moves.bit_length() + 1) // 2, 6)) - 1


def _count(gates: Gates, all_rows: Sequence[Sequence[Signal]], rows: range) -> _Subtotal:
    if len(rows) == 1:
        row = all_rows[rows[0]]
        return _Subtotal(count_on(gates, row), rows, len(row), None)
    middle = len(rows) // 2
    left, right = _count(gates, all_rows, rows[:middle]), _count(gates, all_rows, rows[middle:])
    most = left.most + right.most
    total = add(gates, left.total, right.total)
    return _Subtotal(total[: most.bit_length()], rows, most, (left, right))


def _walk_down(
    gates: Gates, root: _Subtotal, index: Number, lanes: Signal
) -> tuple[list[Signal], Number]:
    """Return whether each row holds the legal move with that index, and its index in the row.

    A lane is at one node of each level, so the level shares one subtraction: it gathers the left
    count of that node, and goes right, less that count, unless the index is under it.
    """
    leaves = {}
    widest_leaf = 0
    level = [(root, lanes)]
    while True:
        for subtotal, here in level:
            if not subtotal.halves:
                leaves[subtotal.rows[0]] = here
                widest_leaf = max(widest_leaf, subtotal.most)
        forks = [(subtotal.halves, here) for subtotal, here in level if subtotal.halves]
        if not forks:
            return [leaves[row] for row in root.rows], index
        left_count = gather(gates, [left.total for (left, _), _ in forks], [h for _, h in forks])
        remainder, goes_right = subtract(gates, index, left_count)
        most = max(widest_leaf, *(half.most for halves, _ in forks for half in halves))
        index = [
            gates.select(goes_right, remainder[bit], index[bit])
            for bit in range((most - 1).bit_length())
        ]
        level = [
            (half, gates.both(here, taken))
            for halves, here in forks
            for half, taken in zip(halves, (invert(goes_right), goes_right), strict=True)
        ]
