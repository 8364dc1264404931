"""What passes between a supervisor and a thinker. Deadlines are on `time.monotonic()`."""

from typing import NamedTuple

from gdl import JointMove, Role
from ggp_player.players import Decision, PlayerSpec
from ggp_player.players.memory import MemoryPlan
from ggp_player.view.log_writer import LogRequest


class WarmUp(NamedTuple):
    """Load the kernels; answered by `Warm`."""


class Assignment(NamedTuple):
    """All that a thinker needs to join a match; answered by the first `Position`."""

    rules: str
    source: str
    role: Role
    spec: PlayerSpec
    memory: MemoryPlan
    seed: int | None = None
    is_served: bool = False
    """Whether to think on the others' time, and to offer a legal move before the player does."""
    log: LogRequest | None = None
    waits_for_engine: bool = False
    cores: int = 1
    chance: bool = True


class Prepare(NamedTuple):
    """Use the start clock; answered by `Prepared`."""

    deadline: float


class Apply(NamedTuple):
    """Answered by a `Position`."""

    moves: JointMove


class Think(NamedTuple):
    """Answered by `Offer`s, until one is final or another order comes."""

    request: int
    deadline: float


class Leave(NamedTuple):
    """The match is over; answered by `Left`."""


class Warm(NamedTuple):
    pass


class Position(NamedTuple):
    engine: str
    state: str | None
    """As KIF; or None if the moves were only the last ones sent again, and so changed nothing."""
    scores: tuple[int, ...] | None
    """In a terminal state."""
    warning: str | None = None


class Prepared(NamedTuple):
    pass


class Offer(NamedTuple):
    request: int
    decision: Decision | None
    """None if the rules give the role no move."""
    is_final: bool
    is_fallback: bool = False
    """Whether it is just some legal move, rather than the player's choice."""


class Left(NamedTuple):
    pass


class Failed(NamedTuple):
    reason: str


Order = WarmUp | Assignment | Prepare | Apply | Think | Leave
Report = Warm | Position | Prepared | Offer | Left | Failed
