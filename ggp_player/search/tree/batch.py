"""The record of one round: the paths that its descents took from the root.

A round's descents travel together, and part where they choose different moves. Each path is stored
as a shorter path and one more move, with the number of descents that took it. So the top of the
tree is visited once a round, however many descents pass through it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference

_USUAL_DEPTH = 64
_DEPTH_OF_ONE = 1024
"""Descents end early if their round runs out of paths."""


@by_reference
class Batch(NamedTuple):
    nodes: NDArray[np.int32]
    """[paths] Where each ends: NONE for a leaf, until that is attached. The roots come first."""
    parents: NDArray[np.int32]
    """[paths] The path one move shorter. A node has several parents, so it cannot tell."""
    arms: NDArray[np.int32]
    """[paths, roles] The joint move from there, as offsets from that node's first arm."""
    first_arms: NDArray[np.int32]
    """[paths] That first arm, so that `back_up` can ask for it early."""
    descents: NDArray[np.int32]
    """[paths]"""
    gains: NDArray[np.float64]
    """[paths, roles] The goals that are on their way up."""

    leaf_paths: NDArray[np.int32]
    """[size] Each leaf is one descent. The next three are what `expand` needs for them."""
    leaf_parents: NDArray[np.int32]
    leaf_moves: NDArray[np.int32]
    spares: NDArray[np.int32]
    """[size] This batch's part of `Tree.pool`."""


def new_batch(spares: NDArray[np.int32], roles: int) -> Batch:
    def numbers(*shape: int) -> NDArray[np.int32]:
        return np.zeros(shape, np.int32)

    size = len(spares)
    paths = size * _USUAL_DEPTH + _DEPTH_OF_ONE
    return Batch(
        nodes=numbers(paths),
        parents=numbers(paths),
        arms=numbers(paths, roles),
        first_arms=numbers(paths),
        descents=numbers(paths),
        gains=np.zeros((paths, roles)),
        leaf_paths=numbers(size),
        leaf_parents=numbers(size),
        leaf_moves=numbers(size, roles),
        spares=spares,
    )
