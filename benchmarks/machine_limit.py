"""The most gates that one core can work out: independent operations that never leave registers."""

import time

import numba
import numpy as np

from gdl.circuit.codegen import native
from gdl.circuit.codegen.tape import XOR_THIRD
from gdl.circuit.runtime.vector import VECTOR_WORDS, aligned_zeros, call
from gdl.circuit.runtime.wires import Words

_CHAINS = 12
_GATES = 1200
"""Few enough for the processor to keep them decoded."""
_RUNS = 20_000


@numba.njit  # type: ignore[untyped-decorator]
def _repeat(address: int, wires: Words) -> None:
    for _ in range(_RUNS):
        call(address, wires, VECTOR_WORDS)


def gates_per_second() -> float:
    processor = native.this_processor()
    if processor is None:
        return float("nan")
    chains = range(_CHAINS, 2 * _CHAINS)
    rows = [(XOR_THIRD, 0, 0, slot - _CHAINS, slot) for slot in chains]
    for gate in range(_GATES):
        slot, other = chains[gate % _CHAINS], chains[(gate + 1) % _CHAINS]
        rows.append((XOR_THIRD, slot, slot, other, slot))
    rows += [(0, slot, slot, slot, slot - _CHAINS) for slot in chains]
    assembled = native.assemble([np.array(rows, np.uint32)], _CHAINS, processor)
    library = native.Library(assembled.code)
    wires, seconds = aligned_zeros(3 * _CHAINS * VECTOR_WORDS), []
    for _ in range(20):
        started = time.perf_counter()
        _repeat(library.address(0), wires)
        seconds.append(time.perf_counter() - started)
    return _RUNS * _GATES / min(seconds)
