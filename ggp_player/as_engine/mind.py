"""The player behind a protocol. It thinks on a thread of its own, so that no reply waits for it."""

import concurrent.futures
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import gdl
from gdl import Move, Rulesheet, State
from ggp_player.as_engine.clocks import Allowance
from ggp_player.match.assignment import Assignment, SeatedPlayer
from ggp_player.players import Clock, PlayerSpec
from ggp_player.players.answering import AnsweringPlayer
from ggp_player.players.resources import plan_memory
from ggp_player.players.uct import UctPlayer
from ggp_player.plumbing.cores import available_cores
from ggp_player.search.warm_up import FOR_A_CLOCK, warm_up
from ggp_player.thinking.answer import Answer, MoveAnswer
from ggp_player.thinking.schedule import ANALYSE, ESTIMATE, MOVE, Limits

_POLL_SECONDS = 0.005
_GRACE_SECONDS = 0.02
"""For a player to conclude. After that its best move so far is taken."""
_FIRST_THOUGHT_SECONDS = 0.2
_FIRST_SPELL, _LONGEST_SPELL = 1.0, 30.0


class Settings(NamedTuple):
    spec: PlayerSpec
    start_clock: float
    play_clock: float
    """For a move that the client sets no limit to."""
    megabytes: int
    seed: int | None = None
    cores: int = available_cores()


@dataclass(frozen=True)
class Question:
    state: State
    seat: int
    moves: Sequence[Move]
    """Those that may be chosen."""
    allowance: Allowance = field(default_factory=Allowance)
    playouts: int | None = None
    values_each_move: bool = False
    lines: int = 1
    report_seconds: float = 0.5
    asked: float = field(default_factory=time.monotonic)


class Thought(NamedTuple):
    moves: list[MoveAnswer]
    """The best first."""
    playouts: int = 0


class Mind:
    def __init__(self, rulesheet: Rulesheet, settings: Settings) -> None:
        self._rulesheet, self.settings = rulesheet, settings
        self._game: gdl.Game | None = None
        self._seated: dict[int | None, SeatedPlayer] = {}
        """By their count of playouts. One that answers serves both sides, game after game."""
        self._is_ready = False
        self._thread = concurrent.futures.ThreadPoolExecutor(1)

    def get_ready(self) -> None:
        """Build the circuit, load the kernels and use the start clock, before any clock runs."""
        if self._is_ready:
            return
        spec, game = self.settings.spec, self._loaded()
        if spec.searches:
            warm_up(FOR_A_CLOCK)
        spec.warm_up()
        with spec.blamed():
            seated = self._seat(game.initial_state, 0, None)
            seated.player.prepare(Clock(time.monotonic() + self.settings.start_clock))
            if isinstance(seated.player, UctPlayer):  # The first search sets up its techniques.
                deadline = time.monotonic() + _FIRST_THOUGHT_SECONDS
                limits = Limits(ESTIMATE, deadline, lambda: time.monotonic() > deadline)
                seated.player.answer(game.initial_state, limits)
        self._is_ready = True

    def change(self, settings: Settings) -> None:
        if settings != self.settings:
            self._thread.submit(self._leave).result()
            self.settings, self._is_ready = settings, False

    def think(
        self,
        question: Question,
        is_stopped: Callable[[], bool] = lambda: False,
        report: Callable[[Thought], None] = lambda thought: None,
    ) -> Thought:
        """`report` is called on the caller's thread."""
        planned, latest = (question.asked + seconds for seconds in question.allowance)
        so_far: list[Thought] = []
        is_answered, next_report = False, question.asked + question.report_seconds

        def is_over() -> bool:
            return is_answered or is_stopped() or time.monotonic() >= planned

        def note(thought: Thought) -> None:
            so_far[:] = [thought]

        work = self._thread.submit(self._work, question, is_over, note)
        try:
            while not concurrent.futures.wait([work], _POLL_SECONDS).done:
                now = time.monotonic()
                planned = min(planned, now) if is_stopped() else planned
                if now >= latest - _POLL_SECONDS or (so_far and now >= planned + _GRACE_SECONDS):
                    work.cancel()
                    break
                if so_far and now >= next_report:
                    report(so_far[0])
                    next_report = now + question.report_seconds
            else:
                work.result()
        finally:
            is_answered = True
        return so_far[0] if so_far else Thought([MoveAnswer(move=question.moves[0])])

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._leave()
        if self._game:
            self._game.close()

    def _work(
        self, question: Question, is_over: Callable[[], bool], note: Callable[[Thought], None]
    ) -> None:
        """A search divides the time that it is given, so one without end goes in spells."""
        spec, deadline = self.settings.spec, question.asked + question.allowance.planned
        count = question.playouts if "iterations" in spec.options else None
        playouts, spell = 0, _FIRST_SPELL

        def pass_on(answer: Answer) -> None:
            if isinstance(player := seated.player, UctPlayer) and not answer.main_line:
                most = None if question.values_each_move else question.lines
                answer = player.thinker.answer(most, question.lines)
            if moves := [each for each in answer.moves if each.move in question.moves]:
                note(Thought(moves, playouts + answer.playouts))

        with spec.blamed():
            seated = self._seat(question.state, question.seat, count)
            goes_on = spec.is_timed and not count and isinstance(seated.player, UctPlayer)
            while True:
                until = deadline if deadline < math.inf else time.monotonic() + spell
                aim = ANALYSE if question.values_each_move else MOVE
                limits = Limits(aim, until if spec.is_timed else math.inf, is_over, pass_on)
                answer = seated.answer(question.state, limits, question.seat)
                pass_on(answer)
                if deadline < math.inf or answer.proven or not goes_on or is_over():
                    return
                playouts, spell = playouts + answer.playouts, min(2 * spell, _LONGEST_SPELL)

    def _loaded(self) -> gdl.Game:
        if self._game is None:
            self._game = gdl.load(self._rulesheet, self.settings.spec.engine or "auto")
        return self._game.best_engine(math.inf)

    def _seat(self, state: State, seat: int, count: int | None) -> SeatedPlayer:
        if (seated := self._seated.get(count)) and isinstance(seated.player, AnsweringPlayer):
            return seated
        for key in [key for key in self._seated if key == count or (key and count)]:
            self._seated.pop(key).leave()
        game, (spec, _, _, megabytes, seed, cores) = self._loaded(), self.settings
        if count:
            spec = replace(spec, options=spec.options | {"iterations": count})
        role, memory = game.roles[seat], plan_memory(megabytes)
        assignment = Assignment("", self._rulesheet.source, role, spec, memory, seed, cores=cores)
        self._seated[count] = SeatedPlayer(assignment, game, state)
        return self._seated[count]

    def _leave(self) -> None:
        while self._seated:
            self._seated.popitem()[1].leave()
