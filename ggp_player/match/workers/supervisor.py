"""Runs a player in processes of its own, and has an answer by every deadline.

The *thinker* searches and keeps offering its best move. The *follower*, where there is one, only
tracks the match on Prolog and offers a legal move, in case the thinker gives none.
"""

import itertools
import logging
import math
import shutil
import threading
import time
from collections.abc import Callable

from gdl import JointMove
from ggp_player.errors import UsageError
from ggp_player.match.clocks import thinking_deadline
from ggp_player.match.workers import orders
from ggp_player.match.workers.link import ThinkerLink
from ggp_player.players import parse_spec
from ggp_player.view.log_writer import mark_end

_logger = logging.getLogger(__name__)

_HUNG_SECONDS = 3.0
"""The silence past a deadline after which a process is replaced. Each time that happens in a
match this doubles, so that rules which are only slow get their answer in the end."""

_JOIN_SECONDS = 150.0
"""Enough to compile the kernels and then build a circuit up to its cap."""

_SLOW_SECONDS = {None: _JOIN_SECONDS, "prolog": 20.0}
"""Silence that is no sign of a hang, by engine. One Prolog query can take seconds, and a restart
would throw away the circuit that is being built meanwhile."""

_LEAVE_SECONDS = 0.5
_HEALTH_CHECK_SECONDS = 0.3
_NOTICE_SECONDS = 4.0


class Supervisor:
    """Hosts one match at a time. `hurry` may be called from any thread, the rest from one."""

    def __init__(self, *, with_follower: bool = False, memory_bytes: float = math.inf) -> None:
        self.incidents: list[str] = []
        """Each restart in this match, with its cause."""
        self._memory_bytes = memory_bytes
        self._news = threading.Event()
        self._hurried = threading.Event()
        self._assignment: orders.Assignment | None = None
        self._history: list[JointMove] = []
        self._requests = itertools.count()
        self._patience = _HUNG_SECONDS
        self.thinker = self._new_link(is_thinker=True)
        has_prolog = shutil.which("swipl") is not None
        self.follower = self._new_link(is_thinker=False) if with_follower and has_prolog else None

    @property
    def links(self) -> list[ThinkerLink]:
        return [link for link in (self.thinker, self.follower) if link]

    @property
    def positions(self) -> list[orders.Position]:
        """The match as far as either process has followed it."""
        return max((link.positions for link in self.links), key=len)

    def wait_until_warm(self) -> None:
        """Block until the kernels are compiled, which takes long only the first time."""

        def is_settled() -> bool:
            return self.thinker.is_warm or bool(self.thinker.failure)

        if not self._wait(is_settled, time.monotonic() + _NOTICE_SECONDS):
            _logger.info("Compiling the kernels. They are cached, so this happens only once.")
            self._wait(is_settled, math.inf)
        if self.thinker.failure:
            raise UsageError(f"the player cannot start: {self.thinker.failure}")

    def join(self, assignment: orders.Assignment) -> None:
        """Begin a match. This does not wait."""
        self._assignment = None
        self.revive()
        self._assignment, self._history, self.incidents = assignment, [], []
        self._patience = _HUNG_SECONDS
        for link in self.links:
            self._catch_up(link)

    def wait_until_joined(self) -> None:
        """Block while the thinker builds its game, be it at the start or after a restart."""
        deadline = time.monotonic() + _JOIN_SECONDS
        self._wait(lambda: bool(self.thinker.engine or self.thinker.failure), deadline)

    def prepare(self, deadline: float) -> None:
        """Think until `deadline`. Raises `UsageError` if the match cannot be played."""
        thinker = self.thinker
        thinker.send(orders.Prepare(thinking_deadline(time.monotonic(), deadline)))
        if not self._wait(lambda: thinker.is_prepared or bool(thinker.failure), deadline):
            thinker.overdue_since = deadline
        if thinker.failure and not thinker.is_lost and thinker.engine is None:
            if follower := self.follower:
                self._wait(lambda: bool(follower.engine or follower.failure), deadline)
            if not follower or follower.failure:
                raise UsageError(thinker.failure)

    def apply(self, moves: JointMove) -> None:
        self._history.append(moves)
        for link in self.links:
            link.send(orders.Apply(moves))

    def think(self, deadline: float) -> orders.Offer | None:
        """Return the best offer made by `deadline`, or None if there is none."""
        request = next(self._requests)
        for link in self.links:
            link.send(orders.Think(request, thinking_deadline(time.monotonic(), deadline)))
        self._wait(lambda: self.thinker.has_answered(request), deadline)
        # Even a reply that is being hurried must be legal, if that can be had in time.
        self._wait(
            lambda: (
                any(link.offer_for(request) for link in self.links)
                or all(link.failure for link in self.links)
            ),
            deadline,
            can_hurry=False,
        )
        for link in self.links:
            if not link.has_answered(request):
                link.overdue_since = min(link.overdue_since, deadline)
        spare = self.follower.offer_for(request) if self.follower else None
        return self.thinker.offer_for(request) or (spare and spare._replace(is_fallback=True))

    def stop(self) -> list[orders.Position]:
        """Leave the match, and return its positions. A process that lingers is replaced."""
        log, self._assignment = self._assignment and self._assignment.log, None
        for link in self.links:
            link.send(orders.Leave())
        deadline = time.monotonic() + _LEAVE_SECONDS
        self._wait(
            lambda: all(link.has_left or link.is_lost for link in self.links),
            deadline,
            can_hurry=False,
        )
        for link in self.links:
            if not link.has_left:
                link.give_up("it was still busy when the match ended")
        positions, log_is_open = self.positions, bool(self.thinker.failure)
        self.revive()
        if log and log_is_open:
            mark_end(log.path)
        return positions

    def check_health(self) -> None:
        """Given a memory setting, give up on frozen processes, and on the largest if over it."""
        if self._memory_bytes < math.inf:
            used = {link: link.examine() for link in self.links}
            if sum(used.values()) > self._memory_bytes:
                max(used, key=used.__getitem__).give_up("it has outgrown the memory setting")

    def revive(self) -> None:
        """Replace what has failed or hung, and bring it up to date."""
        for link in self.links:
            allowed = max(self._patience, _SLOW_SECONDS.get(link.engine, 0.0))
            if self._assignment and link.seconds_silent > allowed:
                link.give_up("it does not answer")
                self._patience *= 2
        if self.thinker.failure:
            self.thinker = self._restarted(self.thinker, "thinker")
            self._catch_up(self.thinker)
        if self.follower and self.follower.failure:
            self.follower = self._restarted(self.follower, "follower")
            self._catch_up(self.follower)

    def hurry(self) -> None:
        """Make the call that is waiting now answer with what it has."""
        self._hurried.set()
        self._news.set()

    def take_time(self) -> None:
        """Undo `hurry`."""
        self._hurried.clear()

    def close(self) -> None:
        for link in self.links:
            link.close()

    def _new_link(self, is_thinker: bool) -> ThinkerLink:
        link = ThinkerLink(self._news.set)
        if is_thinker:
            link.send(orders.WarmUp())
        return link

    def _restarted(self, link: ThinkerLink, name: str) -> ThinkerLink:
        incident = f"the {name} is restarted: {link.failure}"
        if self._assignment and incident not in self.incidents:
            self.incidents.append(incident)
            _logger.warning("%s", incident)
        if not link.is_lost:
            link.failure = None
            return link
        link.close()
        return self._new_link(is_thinker=link is self.thinker)

    def _catch_up(self, link: ThinkerLink) -> None:
        if self._assignment is None:
            return
        if link is self.follower:
            link.send(self._assignment._replace(spec=parse_spec("random"), log=None))
        else:
            link.send(self._assignment)
            if log := self._assignment.log:
                self._assignment = self._assignment._replace(log=log._replace(append=True))
        for moves in self._history:
            link.send(orders.Apply(moves))

    def _wait(self, is_done: Callable[[], bool], deadline: float, can_hurry: bool = True) -> bool:
        next_check = time.monotonic() + _HEALTH_CHECK_SECONDS
        while True:
            self._news.clear()
            if next_check <= time.monotonic() < deadline - _HEALTH_CHECK_SECONDS:
                self.check_health()
                next_check = time.monotonic() + _HEALTH_CHECK_SECONDS
            remaining = deadline - time.monotonic()
            if is_done() or remaining <= 0 or (can_hurry and self._hurried.is_set()):
                return is_done()
            self._news.wait(min(remaining, _HEALTH_CHECK_SECONDS))
