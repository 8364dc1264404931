"""A runner's jobs that only advise: a hint, the analysis of a position, and a review."""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from gdl import Game, JointMove, State
from ggp_player.analysis.adviser import Adviser, role_to_move
from ggp_player.analysis.analysing import DEFAULT_SECONDS as ANALYSIS_SECONDS
from ggp_player.analysis.analysing import default_player
from ggp_player.analysis.reviewing import DEFAULT_SECONDS, Reviewer
from ggp_player.players import parse_spec
from ggp_player.thinking.answer import Answer
from ggp_player.thinking.schedule import ANALYSE, Limits, wait_for_circuit
from ggp_player.web.levels import levels
from ggp_player.web.preparation import load_kernels
from ggp_player.web.session import SECONDS_BETWEEN_THOUGHTS, PlaySession

_DEEPER = 4
"""Each look at a game takes so many times as long as the last that was finished."""
_LEAST_HINT_SECONDS = 1.0
_PATIENCE_SECONDS = 5.0
"""How long to wait for the circuit to be built, since an answer from Prolog is worth little."""


class Advising(contextlib.ExitStack):
    """Its advisers go on from one question to the next, until `close`."""

    def __init__(self, session: PlaySession, game: Game, next_job: Callable[[], object]) -> None:
        super().__init__()
        self._session, self._game, self._next_job = session, game, next_job
        self._advisers: dict[tuple[str, str], Adviser] = {}
        """By spec and engine."""
        self._reviewer: Reviewer | None = None
        self._review_seconds = DEFAULT_SECONDS

    def find_hint(self) -> None:
        session = self._session
        with session.changed:
            seats, stamp = session.awaited, session.stamp
            line, state = list(session.match.history), session.match.position.state
        hint = None
        if seats:
            load_kernels(session.report)
            session.report("Looking for a hint")
            seconds = max(session.match.record.play_clock, _LEAST_HINT_SECONDS)
            limits = Limits(
                ANALYSE, interrupted=lambda: not session.wants_hint or session.is_closed
            )
            strongest = levels(self._game.rulesheet)[-1].spec
            hint = self._answer(strongest, line, state, seats[0], seconds, limits)
        with session.changed:
            if session.wants_hint and not session.is_outdated(stamp):
                session.hint, session.wants_hint = hint, False
            session.report("")

    def analyse(self) -> None:
        """It gives way to anything else that there is to do."""
        session, next_thought = self._session, 0.0
        with session.changed:
            if (turn := session.turn_to_analyse) is None:
                return
            stamp, line = session.stamp, session.match.history[:turn]
            position = session.match.positions[turn]
            state, people = position.state, session.humans_asked(position)

        def interrupted() -> bool:
            with session.changed:
                is_wanted = session.turn_to_analyse == turn and self._next_job() == self.analyse
                return session.is_outdated(stamp) or not is_wanted

        def show(answer: Answer) -> None:
            nonlocal next_thought
            with session.changed:
                if time.monotonic() >= next_thought and not interrupted():
                    next_thought = time.monotonic() + SECONDS_BETWEEN_THOUGHTS
                    session.analyses[turn] = answer
                    session.notify()

        load_kernels(lambda progress: None)
        seat = people[0] if people else role_to_move(self._game, state)
        limits = Limits(ANALYSE, interrupted=interrupted, report=show)
        spec = default_player(self._game.rulesheet)
        answer = self._answer(spec, line, state, seat, ANALYSIS_SECONDS, limits)
        with session.changed:
            if interrupted():
                session.analyses.pop(turn, None)
            else:
                session.analyses[turn], session.turn_to_analyse = answer, None
            session.notify()

    def review(self) -> None:
        session = self._session
        with session.changed:
            stamp, line = session.stamp, list(session.match.history)
        load_kernels(session.report)
        session.report("Reviewing")
        if not (self._reviewer and session.review):
            self._reviewer = Reviewer(session.presenter, self._game, line, parse_spec("uct"))
            self._review_seconds = DEFAULT_SECONDS

        def interrupted() -> bool:
            return session.is_outdated(stamp) or not session.wants_review

        for so_far in self._reviewer.work(self._review_seconds, interrupted):
            with session.changed:
                if session.is_outdated(stamp):
                    break
                session.review = so_far
                session.notify()
        self._review_seconds *= 1 if interrupted() else _DEEPER
        with session.changed:
            session.wants_review = False
            session.report("")

    def _answer(
        self,
        spec: str,
        line: Sequence[JointMove],
        state: State,
        seat: int,
        seconds: float,
        limits: Limits,
    ) -> Answer:
        wait_for_circuit(self._game, limits.at_most(_PATIENCE_SECONDS))
        game = self._game.best_engine()
        if (key := (spec, game.engine)) not in self._advisers:
            self._advisers[key] = self.enter_context(Adviser(game, parse_spec(spec), seed=None))
            self.callback(self._advisers.pop, key)
        limits = replace(limits, deadline=time.monotonic() + seconds)
        return self._advisers[key].answer(state, seat, limits, line)
