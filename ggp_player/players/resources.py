"""How much memory a player may use."""

import math
import os
from typing import NamedTuple

from gdl import BuildLimits
from gdl.circuit.limits import DEFAULT_LIMITS
from ggp_player.errors import UsageError

DEFAULT_MEGABYTES = 2048

_HOST_MEGABYTES = 200
"""The server or game master, with the fallback process and its Prolog."""
_PLAYER_MEGABYTES = 280
"""A player's process: Python, the kernels, the circuit and Prolog, before any tree."""
_FEWEST_FREE_MEGABYTES = 100

_TREE_SHARE = 0.75
_BUILD_SHARE = 0.9
"""These may add up to over 1: while the circuit is built the tree grows slowly, on Prolog."""


def share_the_gpu() -> None:
    """Have JAX take a GPU's memory as it needs it. By default, each process takes 75% at once."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


class MemoryPlan(NamedTuple):
    tree_bytes: int
    limits: BuildLimits


def plan_memory(megabytes: int, searchers: int = 1) -> MemoryPlan:
    """Return what each of `searchers` may use, so that all processes fit in `megabytes`."""
    searchers = max(searchers, 1)
    free = (megabytes - _HOST_MEGABYTES) // searchers - _PLAYER_MEGABYTES
    if free < _FEWEST_FREE_MEGABYTES:
        least = _HOST_MEGABYTES + searchers * (_PLAYER_MEGABYTES + _FEWEST_FREE_MEGABYTES)
        raise UsageError(f"{megabytes} MB of memory is too little; give --memory {least} or more")
    limits = DEFAULT_LIMITS._replace(megabytes=int(_BUILD_SHARE * free))
    return MemoryPlan(int(_TREE_SHARE * free) * 2**20, limits)


def memory_for_a_tree(megabytes: int) -> int:
    """Return the least memory in all that gives one searcher a tree of that size."""
    free = max(math.ceil(megabytes / _TREE_SHARE), _FEWEST_FREE_MEGABYTES)
    return _HOST_MEGABYTES + _PLAYER_MEGABYTES + free
