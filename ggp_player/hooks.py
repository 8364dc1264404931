"""What a user's numba function needs in order to read terms.

A term reaches such a function as a row of integers: its symbols from left to right, padded with
`BLANK`. So `(cell 2 3 x)` is `[symbol("cell"), 2, 3, symbol("x"), BLANK, ...]`.
"""

import functools
import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gdl import Term
from gdl.game import goal_value

TERM_WIDTH = 12
"""Symbols past this many are left out."""

BLANK = -(2**62)

Rows = NDArray[np.int64]
"""[terms, TERM_WIDTH]"""


@functools.cache
def symbol(name: str) -> int:
    """Return an integer's own value, and for any other name a number far below zero."""
    value = goal_value(Term(name))
    if value is not None:
        return value
    return -(2**40) - int.from_bytes(hashlib.sha256(name.lower().encode()).digest()[:7])


def encode(term: Term) -> list[int]:
    symbols = [symbol(part.name) for part in term.subterms()]
    return (symbols + [BLANK] * TERM_WIDTH)[:TERM_WIDTH]


def encode_all(terms: Iterable[Term]) -> Rows:
    return np.array(list(map(encode, terms)), np.int64).reshape(-1, TERM_WIDTH)
