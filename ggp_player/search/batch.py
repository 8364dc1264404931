"""The record of one round.

A round's descents travel together, and part where they choose different moves. A *stop* is a node
with the descents that reached it by one path, so the top of the tree is visited once a round.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_USUAL_DEPTH = 64
_DEPTH_OF_ONE = 1024
"""Descents end early if their round runs out of stops."""


class Batch(NamedTuple):
    nodes: NDArray[np.int32]
    """[stops] The root comes first, and each stop after its parent. A leaf has NONE at first."""
    parents: NDArray[np.int32]
    """[stops] The stop before. A node has several parents, so the way back must be recorded."""
    arms: NDArray[np.int32]
    """[stops, roles] The joint move from there, as offsets from that node's first arm."""
    first_arms: NDArray[np.int32]
    """[stops] That first arm, so that `back_up` can ask for it early."""
    descents: NDArray[np.int32]
    """[stops]"""
    chances: NDArray[np.float64]
    """[stops, roles] With which each role drew its move, where it matched regrets."""
    gains: NDArray[np.float64]
    """[stops, roles] The goals that are on their way up."""

    leaf_stops: NDArray[np.int32]
    """[size] Each leaf is one descent. The next three are what `expand` needs for them."""
    leaf_parents: NDArray[np.int32]
    leaf_moves: NDArray[np.int32]
    spares: NDArray[np.int32]
    """[size] This batch's part of `Tree.pool`."""
    open_leaves: NDArray[np.int32]
    """[size] The handles of the leaves that need an evaluator, in order."""


def new_batch(spares: NDArray[np.int32], roles: int) -> Batch:
    def numbers(*shape: int) -> NDArray[np.int32]:
        return np.zeros(shape, np.int32)

    size = len(spares)
    stops = size * _USUAL_DEPTH + _DEPTH_OF_ONE
    return Batch(
        nodes=numbers(stops),
        parents=numbers(stops),
        arms=numbers(stops, roles),
        first_arms=numbers(stops),
        descents=numbers(stops),
        chances=np.zeros((stops, roles)),
        gains=np.zeros((stops, roles)),
        leaf_stops=numbers(size),
        leaf_parents=numbers(size),
        leaf_moves=numbers(size, roles),
        spares=spares,
        open_leaves=numbers(size),
    )
