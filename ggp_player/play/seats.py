"""Which players a page or a record may name, and how the computer's seats are played."""

import math
import time
from collections.abc import Iterable, Sequence
from typing import Protocol

from gdl import Game, JointMove, State
from ggp_player.errors import UsageError
from ggp_player.players import Clock, Decision, PlayerSpec, parse_spec
from ggp_player.players.data_files import bundled_data_names
from ggp_player.players.spec import split_name, split_settings
from ggp_player.protocol.contestants import Briefing, RemoteContestant
from ggp_player.protocol.orders import Assignment
from ggp_player.protocol.seating import SeatedPlayer

HUMAN = parse_spec("human")

_KEYS_THAT_NAME_FILES = ("weights",)
_REMOTE_START_CLOCK = 10


class GuestList:
    """A page may name any built-in player, but only those files that the command line did."""

    def __init__(self, trusted: Iterable[str]) -> None:
        self.trusted = list(map(parse_spec, trusted))
        for spec in self.trusted:
            spec.check_code()

    def admit(self, text: str) -> PlayerSpec:
        for spec in self.trusted:
            if text.strip() in (str(spec), spec.label):
                return spec
        name, settings = split_name(text)
        values = split_settings(text, settings)
        files = {values[key] for key in _KEYS_THAT_NAME_FILES if key in values}
        names_code = ".py" in text and not name.lower().startswith("http://")
        if names_code or files - {"none", *bundled_data_names()}:
            raise UsageError(
                f"{name}: a page cannot name your own files; start `ggp play` with that --player"
            )
        return parse_spec(text)

    def admit_from_record(self, text: str) -> PlayerSpec:
        """A record is anybody's file, so it brings in no remote player either."""
        try:
            spec = self.admit(text)
        except UsageError:
            return HUMAN
        return HUMAN if spec.is_remote and spec not in self.trusted else spec


class Computer(Protocol):
    def decide(self, history: Sequence[JointMove], state: State, clock: Clock) -> Decision: ...

    def leave(self, history: Sequence[JointMove], *, is_over: bool) -> None: ...


class LocalComputer:
    def __init__(
        self, assignment: Assignment, game: Game, state: State, turn: int, start: Clock
    ) -> None:
        self._is_timed = assignment.spec.is_timed
        self._followed = turn
        self._seated = SeatedPlayer(assignment, game, state)
        self._seated.player.prepare(self._own(start))

    def decide(self, history: Sequence[JointMove], state: State, clock: Clock) -> Decision:
        began = time.monotonic()
        self._follow(history)
        clock = Clock(clock.deadline + time.monotonic() - began, clock.interrupted, clock.offer)
        return self._seated.choose(state, self._own(clock))

    def leave(self, history: Sequence[JointMove], *, is_over: bool) -> None:
        if is_over:
            self._follow(history)
        self._seated.leave(is_over=is_over)

    def _follow(self, history: Sequence[JointMove]) -> None:
        for moves in history[self._followed :]:
            self._seated.observe(moves)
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
