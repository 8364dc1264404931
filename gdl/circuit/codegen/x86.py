"""Encode instructions for AVX-512 and AVX2, as Intel's manual describes their prefixes.

Each instruction gets a row with all the bytes that it might have, and those that it lacks are
then left out.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.codegen.operations import BEGIN, END, SECOND_MASK, STORE, THIRD_MASK
from gdl.circuit.codegen.registers import LOAD, REPEAT, Instructions
from gdl.loops import Numbers

SLOT_BYTES = 64

_NOT = SECOND_MASK ^ 0xFF
_XOR, _TERNARY = 0xEF, 0x25
_OPCODES = np.full(REPEAT + 1, _TERNARY)
_OPCODES[[LOAD, STORE]] = 0x6F, 0x7F
_OPCODES[[SECOND_MASK & THIRD_MASK, _NOT & THIRD_MASK]] = 0xDB, 0xDF
_OPCODES[[SECOND_MASK | THIRD_MASK, SECOND_MASK ^ THIRD_MASK]] = 0xEB, _XOR

_RDI = 7
"""The address of the wires arrives here. The caller expects no vector register to be kept."""
_SPARE_BASES = np.array([0, 1, 2, 6, 8, 9, 10, 11])
"""Nor any of these: rax, rcx, rdx, rsi and r8 to r11."""
_PAGE_SLOTS = 256
"""With AVX-512, so many slots around a base register take one byte to name, and others four."""
_LEAST_PAGE_USES = 4

_LONG_TAPE, _PREFETCH_EVERY = 25_000, 13
_PREFETCH = bytes.fromhex("0f181500100000")  # prefetcht1 [rip + 4096]
"""A long tape comes from the last cache, and a Xeon asks for it too late by itself.

An EPYC with AVX2 does not, and is slowed by a fifth, so only AVX-512 code has these.
"""

_ONES = 15
_AVX2_PROLOGUE = bytes.fromhex("c4410576ff 4889f8")  # vpcmpeqd ymm15, ymm15, ymm15; mov rax, rdi
_JUMP, _JUMP_IF_ANY = bytes.fromhex("e9"), bytes.fromhex("0f85")
_NEXT_HALF = bytes.fromhex("4883c720 4839f7 0f82")  # add rdi, 32; cmp rdi, rsi; jb
_BACK_TO_START = bytes.fromhex("4889c7")  # mov rdi, rax
_RETURN = bytes.fromhex("c5f877c3")  # vzeroupper; ret


def for_avx512(code: Instructions) -> bytes:
    tables, targets, sources, places = code
    in_memory, opcodes = places < 0, _OPCODES[tables]
    pages, rests = np.divmod(np.where(in_memory, -1 - places, 0), _PAGE_SLOTS)
    page_bases, prologue = _bases(pages[in_memory])
    is_near = page_bases[pages] != _RDI
    bases = np.where(in_memory, page_bases[pages], places)
    offsets = np.where(is_near, rests - _PAGE_SLOTS // 2, (-1 - places) * SLOT_BYTES)
    is_ternary, is_far = opcodes == _TERNARY, in_memory & ~is_near
    extensions = (targets & 8) << 4 | (bases & 16) << 2 | (bases & 8) << 2 | targets & 16
    return prologue + _function(
        code,
        _test_for_avx512,
        *_prefetches(len(tables)),
        (0x62, True),
        (extensions ^ 0xF0 | np.where(is_ternary, 3, 1), True),
        (0x85 | (~sources & 15) << 3, True),
        (0x40 | (~sources & 16) >> 1, True),
        (opcodes, True),
        (np.where(in_memory, 1 + is_far, 3) << 6 | (targets & 7) << 3 | bases & 7, True),
        (offsets, in_memory),
        *((offsets >> shift, is_far) for shift in (8, 16, 24)),
        (tables, is_ternary),
    )


def _prefetches(count: int) -> list[tuple[int, NDArray[np.bool_]]]:
    """Return the columns that put a prefetch before some instructions of a long tape."""
    has_one = (np.arange(count) % _PREFETCH_EVERY == 0) & (count > _LONG_TAPE)
    return [(byte, has_one) for byte in _PREFETCH]


def _bases(pages: Numbers) -> tuple[Numbers, bytes]:
    """Return the base register of each page, and the code that points the spare ones there."""
    uses = np.bincount(pages, minlength=1)
    bases, code = np.full(len(uses), _RDI), b""
    busiest = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses >= _LEAST_PAGE_USES)]
    for page, base in zip(busiest.tolist(), _SPARE_BASES.tolist(), strict=False):
        bases[page], middle = base, (page * _PAGE_SLOTS + _PAGE_SLOTS // 2) * SLOT_BYTES
        code += bytes([0x48 | (base & 8) >> 1, 0x8D, 0x80 | (base & 7) << 3 | _RDI])  # lea
        code += middle.to_bytes(4, "little")
    return bases, code


def for_avx2(code: Instructions, first_scratch: int) -> bytes:
    """Each stretch runs on one half of the wires, and then on the other while it is in the cache.

    The last register holds all ones, so that NOT can be an XOR.
    """
    code = Instructions(*map(np.append, code, (REPEAT, 0, 0, 0)))
    tables, targets, sources, places = code
    opcodes = np.where(tables == _NOT, _XOR, _OPCODES[tables])
    places = np.where(tables == _NOT, _ONES, places)
    in_memory, slots, is_long = places < 0, -1 - places, places >= 8
    offsets = SLOT_BYTES * slots
    if REPEAT not in tables[:-1]:  # Scratch then lasts for one half, so it can be packed.
        offsets -= SLOT_BYTES // 2 * np.maximum(slots - first_scratch, 0)
    high_target, source_bits = (~targets & 8) << 4, (~sources & 15) << 3 | 0x05
    return _AVX2_PROLOGUE + _function(
        code,
        _test_for_avx2,
        (np.where(is_long, 0xC4, 0xC5), True),
        (high_target | 0x41, is_long),
        (np.where(is_long, 0, high_target) | source_bits, True),
        (opcodes, True),
        (np.where(in_memory, 0x80 | _RDI, 0xC0 | places & 7) | (targets & 7) << 3, True),
        *((offsets >> shift, in_memory) for shift in (0, 8, 16, 24)),
    )


def _test_for_avx512(register: int) -> bytes:
    """vptestmq k1, register, register; kortestw k1, k1"""
    extensions, source = (register & 24) << 2 ^ 0xF2, 0x85 | (~register & 15) << 3
    test = 0x62, extensions, source, 0x40 | (~register & 16) >> 1, 0x27, 0xC8 | register & 7
    return bytes(test) + bytes.fromhex("c5f898c9")


def _test_for_avx2(register: int) -> bytes:
    """vptest register, register"""
    low = register & 7
    return bytes([0xC4, 0x42 if register & 8 else 0xE2, 0x7D, 0x17, 0xC0 | low << 3 | low])


def _function(
    code: Instructions,
    test: Callable[[int], bytes],
    *columns: tuple[Numbers | int, NDArray[np.bool_] | bool],
) -> bytes:
    """Each column is one byte of every instruction, and whether the instruction has it.

    Blocks go behind the rest, so that the processor does not fetch those that it skips.
    """
    shape = len(columns), len(code.tables)
    table, is_kept = np.empty(shape, np.uint8), np.empty(shape, np.bool_)
    for number, (values, has_it) in enumerate(columns):
        table[number], is_kept[number] = values & 0xFF, has_it
    marks = np.flatnonzero(np.isin(code.tables, (BEGIN, END, REPEAT)))
    is_kept[:, marks] = False
    text, offsets = table.T[is_kept.T].tobytes(), is_kept.sum(axis=0).cumsum()

    always, jumps, done, stretch = bytearray(), [], 0, 0
    for mark in marks:
        before, done = text[done : offsets[mark]], offsets[mark]
        if code.tables[mark] == BEGIN:
            always += before + test(int(code.targets[mark])) + _JUMP_IF_ANY + _distance(0)
        elif code.tables[mark] == END:
            jumps.append((len(always), before))
        else:
            always += before + _NEXT_HALF
            always += _distance(stretch - len(always) - 4) + _BACK_TO_START
            stretch = len(always)
    always += text[done:] + _RETURN
    for origin, block in jumps:
        always[origin - 4 : origin] = _distance(len(always) - origin)
        always += block + _JUMP
        always += _distance(origin - len(always) - 4)
    return bytes(always)


def _distance(length: int) -> bytes:
    return length.to_bytes(4, "little", signed=True)
