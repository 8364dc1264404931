"""What every player is given, and what it must do."""

import functools
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from gdl import Game, JointMove, Move, Role, State, parse_term
from ggp_player.hidden.sight import Sight
from ggp_player.search.events import Watcher
from ggp_player.search.settings import MoveStatistics

if TYPE_CHECKING:
    from ggp_player.hidden.belief import Belief


class Decision(NamedTuple):
    """A move, and what is known of how it was found."""

    move: Move
    engine: str | None = None
    playouts: int = 0
    nodes: int = 0
    confidence: float | None = None
    """The goal that the player expects, from 0 to 100."""
    best_moves: tuple[MoveStatistics, ...] = ()
    is_proven: bool = False
    """Whether `confidence` is what best play gives."""
    activity: str = ""
    """How the move was found, in plain words such as "playing out"."""


@dataclass(frozen=True)
class Seat:
    """A player's place in one match."""

    game: Game
    role: Role
    seed: int | None = None
    memory_bytes: int = 2**30
    """For the player's own use, the engine aside."""
    watcher: Watcher | None = None
    """What receives the events of a search, for the search log."""
    state: State | None = None
    """Where play begins, if not in the initial state."""
    cores: int = 1
    """How many the player may keep busy."""
    chance: bool = True
    """Whether the role `random`, if there is one, moves uniformly. If not, somebody plays it."""
    keeps: bool = False
    """Whether what is learned may serve later matches. Not so where they must be independent."""
    line: Sequence[JointMove] = ()
    """The moves that led to `state`, as far as they are known."""

    @functools.cached_property
    def belief(self) -> "Belief":
        """In a game of hidden information, the states that fit what this role has seen."""
        from ggp_player.hidden.belief import Belief

        seed = None if self.seed is None else abs(self.seed)
        return Belief(self.game, self.game.role_index(self.role), seed)


@dataclass(frozen=True)
class Clock:
    """The time for one piece of thinking."""

    deadline: float = math.inf
    """On `time.monotonic()`, with the safety margin already taken off."""
    interrupted: Callable[[], bool] = lambda: False
    """Whether the match has moved on, so that an answer is no longer wanted."""
    offer: Callable[[Decision], None] = lambda decision: None
    """Call this with the best move so far. It is played if no later one comes in time."""

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


class Player(ABC):
    """Plays one role through one match. Only `choose` needs to be written."""

    def __init__(self, seat: Seat) -> None:
        self.seat = seat
        self.game = seat.game
        self.role = seat.role

    @abstractmethod
    def choose(self, state: State, clock: Clock) -> Move | Decision:
        """Return a legal move for `self.role` before `clock.deadline`.

        In a game of hidden information `state` is only a guess, drawn from `self.seat.belief`.
        """

    def prepare(self, clock: Clock) -> None:  # noqa: B027 - optional
        """Use the start clock."""

    def observe(self, moves: JointMove) -> None:  # noqa: B027 - optional
        """Learn what was played, which need not be what this player chose."""

    def perceive(self, sight: Sight) -> None:  # noqa: B027 - optional
        """In a game of hidden information, this is called in place of `observe`."""

    def ponder(self, clock: Clock) -> None:  # noqa: B027 - optional
        """Think on the others' time, until `clock.interrupted()`."""


def as_decision(choice: Move | str | Decision, game: Game) -> Decision:
    """Accept whatever `Player.choose` may return: moves as text, and numpy's numbers too."""
    decision = choice if isinstance(choice, Decision) else Decision(_move(choice))
    return Decision(
        _move(decision.move),
        str(decision.engine or game.engine),
        int(decision.playouts),
        int(decision.nodes),
        _goal(decision.confidence),
        tuple(MoveStatistics(_move(m), int(n), _goal(v)) for m, n, v in decision.best_moves),
        bool(decision.is_proven),
        str(decision.activity),
    )


def _move(move: object) -> Move:
    if not isinstance(move, Move | str):
        raise TypeError(f"a player must choose a move, not {move!r}")
    return parse_term(move) if isinstance(move, str) else move


def _goal(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
