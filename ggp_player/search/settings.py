"""What a search can be told, and what it has to say. Neither needs a kernel to be imported."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from gdl import Move


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """`None` leaves a choice to the search, which makes it from counts and never from a clock."""

    exploration: float = 40.0
    jitter: bool = True
    """Vary `exploration` at random where several roles choose at once."""
    batch: int | None = None
    """Leaves a round."""
    leaf_playouts: int | None = None
    transpositions: bool = True
    reuse: bool = True
    """Keep what is known below the move that was played."""
    final_move: Literal["visits", "value"] = "visits"
    nodes: int | None = None
    """The size of the pool, if it should be smaller than `memory_bytes` allows."""
    memory_bytes: int = 2**30
    playouts_per_move: int | None = None
    """The budget, where it is a count. A small one gets small batches and a small pool."""
    threads: int = 1
    """They share one tree. Prolog, a count of playouts and a user's own code get only one."""

    chance: bool = True
    """Take the role `random` to move uniformly, unless it is our own."""

    solver: bool = False
    """Pass proven results up the tree, and stop when the root has one."""
    mixed: bool | None = False
    """Where several roles choose at once, match regrets, and draw the move that is played. With
    `None` the tree uses UCB1, and regrets are matched on the root's matrix, where that is known."""

    root_mass: float = 1.0
    """With a guide: search only the likeliest moves at the root, whose priors add up to this."""

    # The rest need the circuit.
    take_wins: bool | None = False
    """Playouts take a win in one."""
    avoid_losses: bool | None = False
    """That, and they allow none if they can help it."""
    mast: bool | None = False
    """Playouts favour the moves that have done well anywhere."""
    grave: bool | None = False
    """A move with few visits is judged by the playouts that made it later."""
    grave_reference: int = 100
    """The descents that a node needs for its own such figures to be used. With 0 this is RAVE."""
    material: bool | None = False
    """Where two roles take each other's pieces, back a count of those up by minimax too."""
    learn: bool | None = False
    """Where two take turns and no pieces are counted, back up an evaluation fitted to playouts."""
    cutoff: int = 0
    """Playouts end after this many turns, in an evaluation that is learned first. 0 is never."""


class MoveStatistics(NamedTuple):
    move: Move
    visits: int
    value: float | None
    """The mean goal of the role that makes the move, or None if it was never tried."""


class Solution(NamedTuple):
    """How a game ends with best play."""

    goals: tuple[float, ...]
    turns: int
