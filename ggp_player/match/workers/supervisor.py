"""The supervisor runs a player in a child process, and has an answer by every deadline.

The *player process* searches, and keeps offering its best move. A server also has a *fallback
process*, which only follows the match and offers a legal move in case the first gives none.
Either is replaced if it dies or hangs.
"""

import itertools
import logging
import math
import threading
import time
from collections.abc import Callable

from gdl.prolog.installation import has_prolog
from ggp_player.errors import UsageError
from ggp_player.hidden.sight import News
from ggp_player.match.assignment import Assignment
from ggp_player.match.clocks import thinking_deadline
from ggp_player.match.workers import commands, fallback
from ggp_player.match.workers.process import PlayerProcess
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.view.log_writer import mark_end

_logger = logging.getLogger(__name__)

_HUNG_SECONDS = 3.0
"""The silence past a deadline after which a process is replaced. Each time that happens in a
match this doubles, so that rules which are only slow get their answer in the end."""

_JOIN_SECONDS = 150.0
"""Enough to compile the kernels and then build a circuit up to its cap."""

_SLOW_SECONDS = {None: _JOIN_SECONDS, "prolog": 20.0, fallback.ENGINE: 20.0}
"""Silence that is no sign of a hang, by engine. One Prolog query can take seconds, and a restart
would throw away the circuit that is being built meanwhile."""

_LEAVE_SECONDS = 0.5
_HEALTH_CHECK_SECONDS = 0.3
_NOTICE_SECONDS = 4.0


class Supervisor:
    """Hosts one match at a time. `hurry` may be called from any thread, the rest from one."""

    def __init__(
        self,
        spec: PlayerSpec | None = None,
        *,
        with_fallback: bool = False,
        memory_bytes: float = math.inf,
    ) -> None:
        """`spec` is the player of all its matches, if that is known."""
        self.incidents: list[str] = []
        """Each restart in this match, with its cause."""
        self.history: list[News] = []
        self._memory_bytes = memory_bytes
        self._news = threading.Event()
        self._hurried = threading.Event()
        self._assignment: Assignment | None = None
        self._is_hidden = False
        self._requests = itertools.count()
        self._patience = _HUNG_SECONDS
        self._spec = spec
        self.player = self._new_process(warms_up=True)
        self.fallback = self._new_process(warms_up=False) if with_fallback else None

    @property
    def processes(self) -> list[PlayerProcess]:
        return [process for process in (self.player, self.fallback) if process]

    @property
    def states(self) -> list[commands.StateReport]:
        """The match as far as either process has followed it."""
        return max((process.states for process in self.processes), key=len)

    def wait_until_warm(self) -> None:
        """Block until the kernels are compiled, which takes long only the first time."""
        self.take_time()  # The last match may have been broken off in a hurry.

        def is_settled() -> bool:
            return self.player.is_warm or bool(self.player.failure)

        if not self._wait(is_settled, time.monotonic() + _NOTICE_SECONDS):
            _logger.info("Compiling the kernels. They are cached, so this happens only once.")
            self._wait(is_settled, math.inf)
        if self.player.failure:
            raise UsageError(f"the player cannot start: {self.player.failure}")

    def join(self, assignment: Assignment, *, is_hidden: bool = False) -> None:
        """Begin a match. This does not wait. Only the fallback minds whether it `is_hidden`."""
        self._assignment, self._is_hidden = None, is_hidden
        self.revive()
        self._assignment, self.history, self.incidents = assignment, [], []
        self._patience = _HUNG_SECONDS
        for process in self.processes:
            self._catch_up(process)

    def wait_until_joined(self) -> None:
        """Block while the player builds its game, be it at the start or after a restart."""
        deadline = time.monotonic() + _JOIN_SECONDS
        self._wait(lambda: bool(self.player.engine or self.player.failure), deadline)

    def prepare(self, deadline: float) -> None:
        """Think until `deadline`. Raises `UsageError` if the match cannot be played."""
        player = self.player
        player.send(commands.Prepare(thinking_deadline(deadline)))
        if not self._wait(lambda: player.is_prepared or bool(player.failure), deadline):
            player.overdue_since = deadline
        if player.failure and not player.is_lost and player.engine is None:
            if spare := self.fallback:
                self._wait(lambda: bool(spare.engine or spare.failure), deadline)
            if not spare or spare.failure:
                raise UsageError(player.failure)

    def apply(self, moves: News) -> None:
        self.history.append(moves)
        for process in self.processes:
            process.send(commands.Apply(moves))

    def think(
        self, deadline: float, will_do: Callable[[commands.Offer], bool] = lambda offer: False
    ) -> commands.Offer | None:
        """Return the best offer made by `deadline`, or None if there is none.

        One that `will_do` is returned at once, and the player is left to think on.
        """
        request = next(self._requests)

        def best() -> commands.Offer | None:
            spare = self.fallback.offer_for(request) if self.fallback else None
            return self.player.offer_for(request) or (spare and spare._replace(is_fallback=True))

        def is_settled() -> bool:
            return self.player.has_answered(request) or bool((offer := best()) and will_do(offer))

        for process in self.processes:
            process.send(commands.Think(request, thinking_deadline(deadline)))
        self._wait(is_settled, deadline)
        # Even a reply that is being hurried must be legal, if that can be had in time.
        self._wait(
            lambda: bool(best()) or all(process.failure for process in self.processes),
            deadline,
            can_hurry=False,
        )
        for process in self.processes:
            if not process.has_answered(request):
                process.overdue_since = min(process.overdue_since, deadline)
        return best()

    def stop(self) -> list[commands.StateReport]:
        """Leave the match, and return its states. A process that lingers is replaced."""
        log, self._assignment = self._assignment and self._assignment.log, None
        for process in self.processes:
            process.send(commands.Signal.LEAVE)
        deadline = time.monotonic() + _LEAVE_SECONDS
        self._wait(
            lambda: all(process.has_left or process.is_lost for process in self.processes),
            deadline,
            can_hurry=False,
        )
        for process in self.processes:
            if not process.has_left:
                process.give_up("it was still busy when the match ended")
        states, log_is_open = self.states, bool(self.player.failure)
        self.revive()
        if log and log_is_open:
            mark_end(log.path)
        return states

    def check_health(self) -> None:
        """Give up on frozen processes, and on the largest if together they exceed the memory.

        A supervisor with no memory limit checks nothing.
        """
        if self._memory_bytes < math.inf:
            used = {process: process.examine() for process in self.processes}
            if sum(used.values()) > self._memory_bytes:
                max(used, key=used.__getitem__).give_up("it has outgrown the memory setting")

    def revive(self) -> None:
        """Replace what has failed or hung, and bring it up to date."""
        for process in self.processes:
            allowed = max(self._patience, _SLOW_SECONDS.get(process.engine, 0.0))
            if process is self.player and self._assignment and self._assignment.spec.is_outside:
                allowed = max(allowed, _JOIN_SECONDS)  # It names a hung engine itself.
            if self._assignment and process.seconds_silent > allowed:
                process.give_up("it does not answer")
                self._patience *= 2
        if self.player.failure:
            self.player = self._restarted(self.player, "player")
            self._catch_up(self.player)
        if self.fallback and self.fallback.failure:
            self.fallback = self._restarted(self.fallback, "fallback")
            self._catch_up(self.fallback)

    def hurry(self) -> None:
        """Make the call that is waiting now answer with what it has."""
        self._hurried.set()
        self._news.set()

    def take_time(self) -> None:
        """Undo `hurry`."""
        self._hurried.clear()

    def close(self) -> None:
        for process in self.processes:
            process.close()

    def _restarted(self, process: PlayerProcess, name: str) -> PlayerProcess:
        incident = f"the {name} process is restarted: {process.failure}"
        if self._assignment and incident not in self.incidents:
            self.incidents.append(incident)
            _logger.warning("%s", incident)
        if not process.is_lost:
            process.failure = None
            return process
        process.close()
        return self._new_process(warms_up=process is self.player)

    def _new_process(self, *, warms_up: bool) -> PlayerProcess:
        process = PlayerProcess(self._news.set)
        if warms_up:
            process.send(commands.WarmUp(self._spec))
        return process

    def _catch_up(self, process: PlayerProcess) -> None:
        if self._assignment is None:
            return
        if process is self.fallback and self._is_hidden and has_prolog():
            # Late in a long game, a belief finds a state that fits where the reasoner does not.
            process.send(self._assignment._replace(spec=parse_spec("random"), log=None))
        elif process is self.fallback:
            process.send(commands.Follow(self._assignment))
        else:
            process.send(self._assignment)
            if log := self._assignment.log:
                self._assignment = self._assignment._replace(log=log._replace(append=True))
        for moves in self.history:
            process.send(commands.Apply(moves))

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
