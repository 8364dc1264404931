"""What a search tells whoever watches it. Nodes are named by serial numbers from 1."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gdl import JointMove

NO_PARENT = 0


class Created(NamedTuple):
    """A new node; or, if the node is already known, one more edge to it."""

    node: int
    parent: int
    moves: JointMove


class Updated(NamedTuple):
    node: int
    value: float
    """The goal that the searching role expects there."""
    visits: int


class Proven(Updated):
    """The value is what best play gives."""


class Deleted(NamedTuple):
    node: int


class Moved(NamedTuple):
    """The match has reached this node."""

    node: int
    moves: JointMove


Event = Created | Updated | Deleted | Moved

DEFAULT_NODES_PER_MOVE = 400


class Watcher(NamedTuple):
    """A search makes a million nodes a second, so by default only the most visited are told of."""

    receive: Callable[[Sequence[Event]], None]
    nodes_per_move: int | None = DEFAULT_NODES_PER_MOVE
    """None tells of every node and every change."""
