"""Tapes as machine code for x86 processors.

LLVM's code generator takes far too long on a block of 100,000 operations, and even its assembler
takes seconds. So `operations`, `ternary`, `registers` and `x86` do that work, in this order.
"""

import contextlib
import ctypes
import mmap
import os
from collections.abc import Sequence
from typing import NamedTuple

import llvmlite.binding as llvm
import numpy as np

from gdl.circuit.codegen import registers, ternary, x86
from gdl.circuit.codegen.operations import lower
from gdl.circuit.codegen.tape import FIRST, Tape
from gdl.errors import EngineError

_ALIGNMENT = 64
_HUGE_PAGE_BYTES = 2**21
_STRETCH, _MOST_SLOTS_IN_CACHE = 200, 1000
"""AVX2 takes a wire in two halves. Where wires outgrow the first cache, the halves take turns every
so many instructions, so that each wire and each instruction is fetched once."""


class Processor(NamedTuple):
    feature: str
    registers: int
    """That can hold values."""


AVX512 = Processor("avx512f", 32)
AVX2 = Processor("avx2", 15)


def this_processor() -> Processor | None:
    """Return the widest instructions that run here. What holds numba back holds these back too."""
    if os.environ.get("NUMBA_CPU_NAME") == "generic" or os.environ.get("NUMBA_ENABLE_AVX") == "0":
        return None
    if not llvm.get_process_triple().startswith("x86_64"):
        return None
    features = llvm.get_host_cpu_features()
    if features.get(AVX512.feature) and "+avx512f" in os.environ.get(
        "NUMBA_CPU_FEATURES", "+avx512f"
    ):
        return AVX512
    return AVX2 if features.get(AVX2.feature) else None


class Assembled(NamedTuple):
    code: bytes
    """The offset of each tape's function in 64 bits, and then the functions."""
    slots_needed: int


def assemble(tapes: Sequence[Tape], first_scratch: int, processor: Processor) -> Assembled:
    """A tape's function takes the address of the first wire, and that of the end of its lanes."""
    offsets, slots = np.zeros(len(tapes), np.int64), first_scratch
    code = bytearray(offsets.nbytes)
    for number, tape in enumerate(tapes):
        code += bytes(-len(code) % _ALIGNMENT)
        offsets[number], operations = len(code), lower(tape, first_scratch)
        if processor == AVX512:
            operations = ternary.merged(operations, first_scratch)
        stretch = _STRETCH * (processor == AVX2 and _slots_used(tape) > _MOST_SLOTS_IN_CACHE)
        found = registers.allocate(operations, first_scratch, processor.registers, stretch)
        code += x86.for_avx512(found) if processor == AVX512 else x86.for_avx2(found, first_scratch)
        slots = max(slots, -int(found.places.min(initial=0)))
    code[: offsets.nbytes] = offsets.tobytes()
    return Assembled(bytes(code), slots)


def _slots_used(tape: Tape) -> int:
    return int(np.count_nonzero(np.bincount(tape[:, FIRST:].ravel())))


class Library:
    """Assembled code in memory. Its functions last for as long as this does."""

    def __init__(self, code: bytes) -> None:
        self._code = code
        self._memory = mmap.mmap(-1, len(code) + 2 * _HUGE_PAGE_BYTES, mmap.MAP_PRIVATE)
        origin = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        skipped = -origin % _HUGE_PAGE_BYTES
        self._start = origin + skipped
        if len(code) > _HUGE_PAGE_BYTES // 8 and hasattr(mmap, "MADV_HUGEPAGE"):
            with contextlib.suppress(OSError):
                self._memory.madvise(mmap.MADV_HUGEPAGE)
        self._memory[skipped : skipped + len(code)] = code
        extent = ctypes.c_void_p(origin), ctypes.c_size_t(len(self._memory))
        if ctypes.CDLL(None).mprotect(*extent, mmap.PROT_READ | mmap.PROT_EXEC):
            raise EngineError("this system does not let a circuit run as machine code")

    def address(self, tape_number: int) -> int:
        """Return where a tape's function lies."""
        return self._start + int(np.frombuffer(self._code, np.int64, tape_number + 1)[-1])
