"""Tapes as machine code for x86 processors, assembled and loaded by LLVM.

LLVM's own code generator takes far too long on a block of 100,000 operations, so `registers` does
that work, and LLVM only encodes the result.
"""

import functools
import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from gdl.circuit.codegen import registers
from gdl.circuit.codegen.tape import Tape

SPARE_SLOTS = 2
"""Of scratch, beyond what a tape needs: half of an instruction may have to be put aside too."""

_SLOT_BYTES = 64


class Processor(NamedTuple):
    feature: str
    words: int
    """Of 64 bits, in a register."""
    register_name: str
    register_count: int
    """The last one holds all ones."""
    suffix: str
    move: str
    fill_with_ones: str


AVX512 = Processor("avx512f", 8, "zmm", 32, "q", "vmovdqa64", "vpternlogq zmm31, zmm0, zmm0, 255")
AVX2 = Processor("avx2", 4, "ymm", 16, "", "vmovdqa", "vpcmpeqd ymm15, ymm15, ymm15")

_MNEMONICS = {
    registers.AND: "vpand",
    registers.AND_NOT: "vpandn",
    registers.OR: "vpor",
    registers.XOR: "vpxor",
}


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


def assemble(tapes: Mapping[int, Tape], first_scratch: int, processor: Processor) -> bytes:
    """Return an object file with a function for each of these numbered tapes.

    A function takes the address of the wires, and works on one register's worth of each.
    """
    functions = []
    for number, tape in tapes.items():
        text = "\\0A".join(assembly(tape, first_scratch, processor))
        # The address arrives in rdi, and the caller expects no vector register to be kept.
        functions.append(
            f"define void @tape{number}() naked nounwind {{\n"
            f'call void asm sideeffect inteldialect "{text}", ""()\nunreachable\n}}'
        )
    module = llvm.parse_assembly("\n".join(functions))
    return bytes(_target_machine(f"+{processor.feature}").emit_object(module))


def assembly(tape: Tape, first_scratch: int, processor: Processor) -> Iterator[str]:
    """Yield the lines of a tape's function, in Intel's syntax."""
    vectors = [f"{processor.register_name}{n}" for n in range(processor.register_count)]
    mnemonics = {kind: name + processor.suffix for kind, name in _MNEMONICS.items()}
    unused_bytes = _SLOT_BYTES - 8 * processor.words

    @functools.cache
    def name(place: registers.Place) -> str:
        if place >= 0:
            return vectors[place]
        slot = -1 - place
        # Scratch lasts for one call, so it is packed to fill the cache lines.
        return f"[rdi + {_SLOT_BYTES * slot - unused_bytes * max(slot - first_scratch, 0)}]"

    yield processor.fill_with_ones
    for kind, target, left, right in registers.allocate(tape, first_scratch, len(vectors) - 1):
        if kind == registers.LOAD:
            yield f"{processor.move} {name(target)}, {name(right)}"
        elif kind == registers.STORE:
            yield f"{processor.move} {name(target)}, {name(left)}"
        elif kind == registers.NOT:
            yield f"{mnemonics[registers.XOR]} {name(target)}, {name(left)}, {vectors[-1]}"
        else:
            yield f"{mnemonics[kind]} {name(target)}, {name(left)}, {name(right)}"
    yield "vzeroupper"
    yield "ret"


class Library:
    """An object file in memory. Its functions last for as long as this does."""

    def __init__(self, code: bytes) -> None:
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine(""))
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def address(self, tape_number: int) -> int:
        """Return where a tape's function lies, or 0 if it has none."""
        return int(self._engine.get_function_address(f"tape{tape_number}"))


def _target_machine(features: str) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(features=features, opt=0, jit=True)
