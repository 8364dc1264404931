"""Local and remote players that are asked for moves with no referee, and can join a match late."""

import math
import time
from collections.abc import Sequence
from typing import Protocol

from gdl import Game, JointMove, State
from ggp_player.match.contestants import Briefing, RemoteContestant
from ggp_player.match.workers.orders import Assignment
from ggp_player.match.workers.seating import SeatedPlayer
from ggp_player.players import Clock, Decision

_REMOTE_START_CLOCK = 10


class Computer(Protocol):
    def decide(self, history: Sequence[JointMove], state: State, clock: Clock) -> Decision: ...

    def leave(self, history: Sequence[JointMove], *, is_over: bool) -> None: ...


class LocalComputer:
    def __init__(
        self, assignment: Assignment, game: Game, state: State, turn: int, start: Clock
    ) -> None:
        self._is_timed = assignment.spec.is_timed
        self._followed = turn
        self.seated = SeatedPlayer(assignment, game, state)
        self.seated.player.prepare(self._own(start))

    def decide(self, history: Sequence[JointMove], state: State, clock: Clock) -> Decision:
        began = time.monotonic()
        self._follow(history)
        clock = Clock(clock.deadline + time.monotonic() - began, clock.interrupted, clock.offer)
        return self.seated.choose(state, self._own(clock))

    def leave(self, history: Sequence[JointMove], *, is_over: bool) -> None:
        if is_over:
            self._follow(history)
        self.seated.leave(is_over=is_over)

    def _follow(self, history: Sequence[JointMove]) -> None:
        for moves in history[self._followed :]:
            self.seated.observe(moves)
        self._followed = len(history)

    def _own(self, clock: Clock) -> Clock:
        return clock if self._is_timed else Clock(math.inf, clock.interrupted, clock.offer)


class RemoteComputer:
    """The protocol has no undo, so the match is started anew, and its moves so far are sent."""

    def __init__(self, assignment: Assignment, game: Game, match_id: str, seconds: float) -> None:
        clocks = _REMOTE_START_CLOCK, math.ceil(seconds)
        self._remote = RemoteContestant(Briefing(match_id, game.rulesheet, assignment, *clocks))
        self._remote.start()
        self._asked = 0

    def decide(self, history: Sequence[JointMove], state: State, clock: Clock) -> Decision:
        self._skip_to(history, len(history))
        self._asked += 1
        return self._remote.play(history[-1] if history else None, state)

    def leave(self, history: Sequence[JointMove], *, is_over: bool) -> None:
        if is_over and history:
            self._skip_to(history, len(history))
            self._remote.stop(history[-1])
        else:
            self._remote.abort()

    def _skip_to(self, history: Sequence[JointMove], turn: int) -> None:
        while self._asked < turn:
            self._remote.skip(history[self._asked - 1] if self._asked else None)
            self._asked += 1
