"""The ways in which a game master can seat a player."""

import contextlib
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import gdl
from gdl import JointMove, State
from gdl.language.kif import abbreviate
from ggp_player.errors import UsageError
from ggp_player.match.clocks import PLAY_GRACE_SECONDS
from ggp_player.match.workers.orders import Assignment
from ggp_player.match.workers.seating import SeatedPlayer
from ggp_player.match.workers.supervisor import Supervisor
from ggp_player.players import Clock, Decision
from ggp_player.players.games import GameShelf
from ggp_player.players.user_code import describe_failure
from ggp_player.protocol import client, messages

_FAREWELL_SECONDS = 2.0
_BUSY_CLOCKS, _BUSY_SECONDS = 4, 40.0
_RETRY_SECONDS = 0.5


class Briefing(NamedTuple):
    match_id: str
    rulesheet: gdl.Rulesheet
    assignment: Assignment
    start_clock: float
    play_clock: float


class NotAMoveError(Exception):
    """A reply cannot be read as a move. The argument is the reply."""


class Contestant(ABC):
    """One seat in one match. `start` and `play` raise `TimeoutError` or `ConnectionError`."""

    thinks_elsewhere = True
    """Whether the game master only waits for it, so that it can be asked along with others."""

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def play(self, last_moves: JointMove | None, state: State) -> Decision: ...

    @abstractmethod
    def skip(self, last_moves: JointMove | None) -> None:
        """Let a turn pass whose moves the game master makes."""

    @abstractmethod
    def stop(self, last_moves: JointMove | None) -> None: ...

    def abort(self) -> None:
        self.stop(None)

    def interrupt(self) -> None:  # noqa: B027 - only some can be
        """Make a call that is waiting in another thread return soon."""


class RemoteContestant(Contestant):
    def __init__(self, briefing: Briefing, waits_if_busy: bool = False) -> None:
        super().__init__(briefing)
        self._waits_if_busy = waits_if_busy

    def start(self) -> None:
        match_id, rulesheet, assignment, start_clock, play_clock = self.briefing
        start = messages.Start(match_id, assignment.role, rulesheet.kif, start_clock, play_clock)
        # A match that was killed keeps the player busy until it expires.
        patience = _BUSY_CLOCKS * max(start_clock, play_clock) + _BUSY_SECONDS
        give_up_at = time.monotonic() + (patience if self._waits_if_busy else 0)
        while self._send(start, start_clock).lower() == "busy":
            if time.monotonic() >= give_up_at:
                raise ConnectionError("the player is busy with another match")
            time.sleep(_RETRY_SECONDS)

    def play(self, last_moves: JointMove | None, state: State) -> Decision:
        message = messages.Play(self.briefing.match_id, last_moves)
        reply = self._send(message, self.briefing.play_clock + PLAY_GRACE_SECONDS)
        try:
            return Decision(gdl.parse_term(reply))
        except gdl.GdlError:
            raise NotAMoveError(abbreviate(reply)) from None

    def skip(self, last_moves: JointMove | None) -> None:
        """The protocol has no way to say so: the player is asked, and then overruled."""
        with contextlib.suppress(NotAMoveError):
            self.play(last_moves, frozenset())

    def stop(self, last_moves: JointMove | None) -> None:
        with contextlib.suppress(OSError):
            self._send(messages.Stop(self.briefing.match_id, last_moves), _FAREWELL_SECONDS)

    def abort(self) -> None:
        with contextlib.suppress(OSError):
            self._send(messages.Abort(self.briefing.match_id), _FAREWELL_SECONDS)

    def _send(self, message: messages.Message, seconds: float) -> str:
        return client.send(self.briefing.assignment.spec.name, message, seconds)


class SupervisedContestant(Contestant):
    """A local player under a clock, in a process of its own so that the clock can be enforced."""

    def __init__(self, briefing: Briefing, supervisor: Supervisor, equal_terms: bool) -> None:
        super().__init__(briefing)
        self._supervisor = supervisor
        self._equal_terms = equal_terms
        self.thinks_elsewhere = not equal_terms

    def start(self) -> None:
        self._supervisor.take_time()
        self._supervisor.join(self.briefing.assignment._replace(waits_for_engine=self._equal_terms))
        self._supervisor.prepare(self._start_the_clock(self.briefing.start_clock))

    def play(self, last_moves: JointMove | None, state: State) -> Decision:
        self._supervisor.revive()
        deadline = self._start_the_clock(self.briefing.play_clock)
        self.skip(last_moves)
        offer = self._supervisor.think(deadline)
        failure = self._supervisor.thinker.failure
        # An earlier offer would do, but it would hide the crash.
        if failure or not offer or not offer.decision:
            raise ConnectionError(failure) if failure else TimeoutError
        return offer.decision

    def skip(self, last_moves: JointMove | None) -> None:
        if last_moves:
            self._supervisor.apply(last_moves)

    def stop(self, last_moves: JointMove | None) -> None:
        self.skip(last_moves)
        self._supervisor.stop()

    def interrupt(self) -> None:
        self._supervisor.hurry()

    def _start_the_clock(self, seconds: float) -> float:
        if self._equal_terms:
            self._supervisor.wait_until_joined()
        return time.monotonic() + seconds


class InProcessContestant(Contestant):
    """A local player under no clock, which shares the game master's engines."""

    thinks_elsewhere = False

    def __init__(self, briefing: Briefing, shelf: GameShelf) -> None:
        super().__init__(briefing)
        self._shelf = shelf
        self._seated: SeatedPlayer | None = None
        self._failure = "the match has not begun"

    def start(self) -> None:
        assignment = self.briefing.assignment
        engine, limits = assignment.spec.engine, assignment.memory.limits
        game = self._shelf.get(self.briefing.rulesheet, engine, limits)
        with self._crash_ends_its_match():
            self._seated = SeatedPlayer(assignment, game)
            self._seated.player.prepare(Clock(math.inf))

    def play(self, last_moves: JointMove | None, state: State) -> Decision:
        self.skip(last_moves)
        if self._seated is None:
            raise ConnectionError(self._failure)
        with self._crash_ends_its_match():
            return self._seated.choose(state, Clock(math.inf))

    def skip(self, last_moves: JointMove | None) -> None:
        if self._seated and last_moves:
            with self._crash_ends_its_match():
                self._seated.observe(last_moves)

    def stop(self, last_moves: JointMove | None) -> None:
        with contextlib.suppress(ConnectionError):
            self.skip(last_moves)
        self._leave()

    def _leave(self) -> None:
        if self._seated:
            self._seated.leave()
        self._seated = None

    @contextlib.contextmanager
    def _crash_ends_its_match(self) -> Iterator[None]:
        try:
            yield
        except UsageError:
            raise
        except Exception as error:
            self._failure = describe_failure(error)
            self._leave()
            raise ConnectionError(self._failure) from error
