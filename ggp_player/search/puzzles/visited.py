"""The states that a search has seen, by hash."""

import numpy as np
from numpy.typing import NDArray

from gdl.jit import allocating_kernel

_Hashes = NDArray[np.uint64]
_EMPTY = 0
_FEWEST_PLACES = 1024


class Visited:
    def __init__(self) -> None:
        self.count = 0
        self._table: _Hashes = np.zeros(_FEWEST_PLACES, np.uint64)

    def add(self, hashes: _Hashes) -> NDArray[np.bool_]:
        """Return which of these are new. Of equal ones, the first is."""
        if 2 * (needed := self.count + len(hashes)) > len(self._table):
            old = self._table[self._table != _EMPTY]
            self._table = np.zeros(4 << needed.bit_length() - 1, np.uint64)
            _insert(self._table, old)
        is_new = _insert(self._table, np.maximum(hashes, np.uint64(_EMPTY + 1)))
        self.count += int(is_new.sum())
        return is_new


@allocating_kernel
def _insert(table: _Hashes, hashes: _Hashes) -> NDArray[np.bool_]:
    is_new = np.empty(len(hashes), np.bool_)
    for row in range(len(hashes)):
        place = np.int64(hashes[row] & np.uint64(len(table) - 1))
        while table[place] != _EMPTY and table[place] != hashes[row]:
            place = (place + 1) & (len(table) - 1)
        is_new[row] = table[place] == _EMPTY
        table[place] = hashes[row]
    return is_new


@allocating_kernel
def sum_by_state(counts: NDArray[np.int32], numbers: NDArray[np.int32], terms: _Hashes) -> _Hashes:
    """Add up, modulo 2**64, the `terms` of the fluents that `fluent_numbers` has listed."""
    sums, listed = np.zeros(len(counts), np.uint64), 0
    for row in range(len(counts)):
        for number in numbers[listed : listed + counts[row]]:
            sums[row] += terms[number]
        listed += counts[row]
    return sums
