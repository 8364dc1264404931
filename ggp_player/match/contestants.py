"""Contestants: players as a referee sees them, be they remote, in a child process or in ours."""

import contextlib
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

import gdl
from gdl import Game
from gdl.language.converting import scrambled
from gdl.language.kif import abbreviate
from ggp_player.catalogue import opening_at
from ggp_player.errors import UsageError
from ggp_player.hidden.sight import News, Sight
from ggp_player.match.assignment import Assignment, SeatedPlayer
from ggp_player.match.clocks import PLAY_GRACE_SECONDS, Clocks
from ggp_player.match.failures import never_returned
from ggp_player.match.state import Cue
from ggp_player.match.workers.commands import Offer
from ggp_player.match.workers.supervisor import Supervisor
from ggp_player.players import Clock, Decision, PlayerSpec
from ggp_player.players.human import TakeBack
from ggp_player.players.user_code import describe_failure
from ggp_player.protocol import client, messages
from ggp_player.records.match_record import CONNECTION_ERROR, ILLEGAL_MOVE, TIMEOUT

_LEAVE_SECONDS = 2.0
_BUSY_CLOCKS, _BUSY_SECONDS = 4, 40.0
"""A match whose master was killed keeps a server busy for under this many clocks and seconds."""
_RETRY_SECONDS = 0.5
_POLL_SECONDS = 0.005
_INFORMAL_REMOTE_START_CLOCK = 10
_TOO_LATE = "no answer in time"


class FaultError(Exception):
    """A player was too late, crashed, could not be reached or broke the rules."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(reason)
        self.code = code
        """The fault as a match record writes it."""


class HungError(FaultError):
    """A user's code has not returned long after its clock ran out, so the match has no result."""

    def __init__(self, place: str) -> None:
        super().__init__(TIMEOUT, never_returned(place))


class Contestant(ABC):
    """One player in one match. Every method but `leave` may raise `FaultError`.

    A contestant need not be asked on every turn. Each cue holds all the moves so far, and
    the contestant catches up on those that it has not seen.
    """

    thinks_elsewhere = False
    """Whether the referee only waits for it, and so can ask it at the same time as others."""

    def start(self, cue: Cue) -> None:  # noqa: B027 - optional
        """Join the match, and use the start clock."""

    @abstractmethod
    def play(self, cue: Cue) -> Decision:
        """Return a move, which the referee then checks."""

    def skip(self, cue: Cue) -> None:  # noqa: B027 - optional
        """Let a turn pass whose moves the referee makes."""

    def leave(self, history: Sequence[News], *, is_over: bool) -> None:  # noqa: B027
        """Leave the match, either because the game is over or because it is broken off."""

    def interrupt(self) -> None:  # noqa: B027 - optional
        """Make a call that is waiting in another thread return soon."""


class RemoteContestant(Contestant):
    """A player at an HTTP address, which speaks the GGP protocol."""

    thinks_elsewhere = True

    def __init__(
        self,
        assignment: Assignment,
        clocks: Clocks,
        match_id: str,
        *,
        waits_if_busy: bool = False,
        scrambles: bool = False,
    ) -> None:
        if assignment.start is not None:
            rules = opening_at(gdl.parse(assignment.rules), assignment.start).kif
            assignment = assignment._replace(rules=rules)
        is_short = assignment.spec.name.endswith(messages.SHORT_FORM)
        self._numbers_turns = not is_short and gdl.parse(assignment.rules).is_hidden
        self._their_names: dict[str, str] = {}
        if scrambles:
            rulesheet, self._their_names = scrambled(gdl.parse(assignment.rules), assignment.seed)
            role = assignment.role.respelled(self._their_names)
            assignment = assignment._replace(rules=rulesheet.kif, role=role)
            match_id = f"match.{match_id.rpartition('.')[2]}"  # Ours begins with the game's name.
        self._our_names = {theirs: ours for ours, theirs in self._their_names.items()}
        self._assignment, self._clocks, self._match_id = assignment, clocks, match_id
        self._waits_if_busy = waits_if_busy
        self._turns_asked = 0

    def start(self, cue: Cue) -> None:
        role, rules, self._turns_asked = self._assignment.role, self._assignment.rules, 0
        start = messages.Start(self._match_id, role, rules, *self._clocks)
        patience = _BUSY_CLOCKS * max(self._clocks) + _BUSY_SECONDS if self._waits_if_busy else 0
        give_up_at = time.monotonic() + patience
        while self._send(start, self._clocks.start).lower() == "busy":
            if time.monotonic() >= give_up_at:
                raise FaultError(CONNECTION_ERROR, "the player is busy with another match")
            time.sleep(_RETRY_SECONDS)

    def play(self, cue: Cue) -> Decision:
        reply = self._ask_until(cue.history, len(cue.history) + 1)
        if reply.lower() == "busy" and not any(
            gdl.Term("busy") in own for own in cue.position.legal
        ):
            raise FaultError(CONNECTION_ERROR, "the player no longer knows this match")
        try:
            return Decision(gdl.parse_term(reply).respelled(self._our_names))
        except gdl.GdlError:
            reply = abbreviate(reply)
            raise FaultError(f"{ILLEGAL_MOVE} {reply}", f"{reply!r} is not a move") from None

    def skip(self, cue: Cue) -> None:
        self._ask_until(cue.history, len(cue.history) + 1)

    def leave(self, history: Sequence[News], *, is_over: bool) -> None:
        with contextlib.suppress(FaultError):
            if is_over:
                self._ask_until(history, len(history))
                self._send(self._news(messages.Stop, history), _LEAVE_SECONDS)
            else:
                self._send(messages.Abort(self._match_id), _LEAVE_SECONDS)

    def _ask_until(self, history: Sequence[News], turns: int) -> str:
        """Send PLAY for each of the first `turns` turns not yet sent, and return the last reply.

        The protocol cannot report a move without asking for the next one, so a player that is
        behind is asked for moves that have been made already.
        """
        reply = ""
        while self._turns_asked < turns:
            play = self._news(messages.Play, history[: self._turns_asked])
            self._turns_asked += 1
            reply = self._send(play, self._clocks.play + PLAY_GRACE_SECONDS)
        return reply

    def _news(
        self, kind: type[messages.Play | messages.Stop], history: Sequence[News]
    ) -> messages.Message:
        """Return the message that reports the last turn."""
        last, names = history[-1] if history else None, self._their_names
        terms = last.percepts if isinstance(last, Sight) else last
        told = None if terms is None else tuple(term.respelled(names) for term in terms)
        if not self._numbers_turns:
            return kind(self._match_id, told)
        own = last.move if isinstance(last, Sight) else None
        return kind(self._match_id, told or None, len(history), own and own.respelled(names))

    def _send(self, message: messages.Message, seconds: float) -> str:
        try:
            return client.send(self._assignment.spec.name, message, seconds)
        except TimeoutError:
            raise FaultError(TIMEOUT, _TOO_LATE) from None
        except ConnectionError as error:
            raise FaultError(CONNECTION_ERROR, str(error)) from None


class SupervisedContestant(Contestant):
    """A local player in a process of its own, so that its clock can be enforced.

    On `equal_terms` it thinks while no other does, and its clock waits for its engine to be built.
    A user's code that is late is then waited for, and is hung if it takes `patience` more seconds.
    """

    def __init__(
        self,
        assignment: Assignment,
        clocks: Clocks,
        supervisor: Supervisor,
        *,
        equal_terms: bool,
        patience: float,
    ) -> None:
        self._assignment, self._clocks, self._supervisor = assignment, clocks, supervisor
        self._equal_terms, self._patience = equal_terms, patience
        self.thinks_elsewhere = not equal_terms
        self._engine_failure: str | None = None
        self._is_interrupted = False

    def start(self, cue: Cue) -> None:
        self._supervisor.take_time()  # It was hurried, if a person has just taken a move back.
        self._is_interrupted = False
        assignment = self._assignment._replace(waits_for_engine=self._equal_terms)
        is_own_class = self._equal_terms and assignment.spec.player_class
        if is_own_class:  # A stand-in has the engine built, so that the class is timed alone.
            stand_in = PlayerSpec("random", {"engine": assignment.spec.engine})
            self._supervisor.join(assignment._replace(spec=stand_in, log=None))
            self._supervisor.wait_until_joined()
        self._supervisor.join(assignment)
        if self._equal_terms and not is_own_class:
            self._supervisor.wait_until_joined()
        self._wait_for("__init__", lambda: bool(self._supervisor.player.engine), self._clocks.start)
        self._catch_up(cue.history)
        self._supervisor.prepare(self._start_the_clock(self._clocks.start))
        self._wait_for("prepare", lambda: self._supervisor.player.is_prepared)

    def play(self, cue: Cue) -> Decision:
        if self._engine_failure:
            raise FaultError(CONNECTION_ERROR, self._engine_failure)
        self._supervisor.revive()
        deadline = self._start_the_clock(self._clocks.play)
        self._catch_up(cue.history)
        earlier = self._supervisor.player.offer
        offer = self._supervisor.think(deadline)
        if self._assignment.spec.is_outside:
            self._wait_for_the_engine(earlier)
        # An earlier offer would do, but it would hide the crash.
        if failure := self._supervisor.player.failure:
            raise FaultError(CONNECTION_ERROR, failure)
        if not offer or not offer.decision:
            self._wait_for("a move", lambda: self._supervisor.player.overdue_since == math.inf)
            raise FaultError(TIMEOUT, _TOO_LATE)
        return offer.decision

    def skip(self, cue: Cue) -> None:
        self._catch_up(cue.history)

    def leave(self, history: Sequence[News], *, is_over: bool) -> None:
        if is_over:
            self._catch_up(history)
        self._supervisor.stop()

    def interrupt(self) -> None:
        self._is_interrupted = True
        self._supervisor.hurry()

    def _catch_up(self, history: Sequence[News]) -> None:
        for moves in history[len(self._supervisor.history) :]:
            self._supervisor.apply(moves)

    def _wait_for(self, place: str, has_returned: Callable[[], bool], clock: float = 0.0) -> None:
        if self._equal_terms and self._assignment.spec.code_hashes:
            give_up_at = time.monotonic() + clock + self._patience
            while not (has_returned() or self._supervisor.player.failure):
                if time.monotonic() > give_up_at:
                    raise HungError(place)
                time.sleep(_POLL_SECONDS)

    def _wait_for_the_engine(self, earlier: Offer | None) -> None:
        """Its player tells a late engine from a hung one. One that fails makes no further move."""
        player = self._supervisor.player
        while player.offer is earlier and not (player.failure or self._is_interrupted):
            time.sleep(_POLL_SECONDS)
        self._engine_failure = player.failure

    def _start_the_clock(self, seconds: float) -> float:
        if self._equal_terms:
            self._supervisor.wait_until_joined()
        return time.monotonic() + seconds


class InProcessContestant(Contestant):
    """A local player in the referee's own process. It is trusted to keep to its clock, if any.

    `load_game` gives the game on the player's engine. If the match `may_resume` after it is
    broken off, the search log is not marked as ended then.
    """

    def __init__(
        self,
        assignment: Assignment,
        clocks: Clocks,
        load_game: Callable[[], Game],
        *,
        may_resume: bool = False,
    ) -> None:
        self._assignment, self._clocks, self._load_game = assignment, clocks, load_game
        self._may_resume = may_resume
        self.seated: SeatedPlayer | None = None
        self._failure: str | None = None
        self._turns_seen = 0

    def start(self, cue: Cue) -> None:
        game, state = self._load_game(), cue.position.state
        # A person may take back moves from before this start, and so is told of them all.
        needs_all = self._assignment.spec.is_human or game.rulesheet.is_hidden
        needs_all = needs_all or not self._may_resume  # It is told of an opening move by move.
        self._turns_seen = 0 if needs_all else len(cue.history)
        with self._crash_as_fault():
            first_state = state if cue.history and not needs_all else None
            self.seated = SeatedPlayer(self._assignment, game, first_state, cue.history)
        if not self._may_resume:
            self._catch_up(cue.history)
        with self._crash_as_fault():
            self.seated.player.prepare(self._clock(self._clocks.start, cue))

    def play(self, cue: Cue) -> Decision:
        if self._failure or not self.seated:
            raise FaultError(CONNECTION_ERROR, self._failure or "the match has not begun")
        self._catch_up(cue.history)
        with self._crash_as_fault():
            clock = self._clock(self._clocks.play, cue)
            return self.seated.choose(cue.position.state, clock)

    def skip(self, cue: Cue) -> None:
        self._catch_up(cue.history)

    def leave(self, history: Sequence[News], *, is_over: bool) -> None:
        if is_over:
            with contextlib.suppress(FaultError):
                self._catch_up(history)
        if self.seated:
            self.seated.leave(is_over=is_over or not self._may_resume)
        self.seated = None

    def _catch_up(self, history: Sequence[News]) -> None:
        unseen, self._turns_seen = history[self._turns_seen :], len(history)
        if self.seated and not self._failure:
            with self._crash_as_fault():
                for moves in unseen:
                    self.seated.observe(moves)

    def _clock(self, seconds: float, cue: Cue) -> Clock:
        deadline = time.monotonic() + seconds if self._assignment.spec.is_timed else math.inf
        return Clock(deadline, cue.interrupted, cue.offer)

    @contextlib.contextmanager
    def _crash_as_fault(self) -> Iterator[None]:
        """A player that has crashed is in no known state, so it makes no further move."""
        try:
            yield
        except (UsageError, TakeBack):
            raise
        except Exception as error:
            self._failure = describe_failure(error)
            raise FaultError(CONNECTION_ERROR, self._failure) from error


def informal_contestant(
    assignment: Assignment, clocks: Clocks, match_id: str, load_game: Callable[[], Game]
) -> Contestant:
    """Return the contestant for an informal match, in which no local clock is enforced."""
    if assignment.spec.is_remote:
        whole_seconds = Clocks(_INFORMAL_REMOTE_START_CLOCK, math.ceil(clocks.play))
        return RemoteContestant(assignment, whole_seconds, match_id)
    return InProcessContestant(assignment, clocks, load_game, may_resume=True)
