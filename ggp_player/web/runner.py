"""The thread that keeps a session going. Only it uses the session's engines and players."""

import functools
import logging
import math
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import gdl
from gdl import JointMove, Move
from ggp_player.catalogue import opening_at
from ggp_player.errors import UsageError
from ggp_player.hidden.belief import Belief
from ggp_player.match.assignment import Assignment, assign, dice_seat
from ggp_player.match.clocks import Clocks
from ggp_player.match.contestants import Contestant, FaultError, informal_contestant
from ggp_player.match.referee import Referee
from ggp_player.match.state import Cue, Match, Position, position_of
from ggp_player.players import Decision, PlayerSpec
from ggp_player.players.base import as_decision
from ggp_player.players.games import GameCache
from ggp_player.players.resources import DEFAULT_MEGABYTES, plan_memory
from ggp_player.players.user_code import describe_failure
from ggp_player.plumbing.cores import available_cores
from ggp_player.records.match_record import MatchRecord
from ggp_player.view.log_writer import LogRequest
from ggp_player.web.advising import Advising
from ggp_player.web.contestants import DiscreetContestant, SeatProcess, UsersContestant
from ggp_player.web.levels import is_level
from ggp_player.web.preparation import load_kernels
from ggp_player.web.previews import NO_PREVIEWS, find_previews
from ggp_player.web.session import SECONDS_BETWEEN_THOUGHTS, START_CLOCKS, PlaySession

_logger = logging.getLogger(__name__)

_MEMORY = plan_memory(DEFAULT_MEGABYTES, searchers=2)
_CLOSE_SECONDS = 3.0
_BELIEF_SECONDS = 2.0
_LEAST_REPLY_SECONDS = 0.4
"""A person cannot follow a reply that comes with their own move."""
_LONGEST_LEVEL_SECONDS = 5.0
"""A level's count of playouts can take minutes in a slow game."""


class SessionRunner:
    """Waits until the session needs slow work, such as a turn or a hint, and does it.

    The work is done without the session's lock, so the page may undo meanwhile. A result is
    therefore kept only if the session's `stamp` is still the one that the work began with.
    """

    def __init__(self, session: PlaySession, cache: GameCache, log_folder: Path) -> None:
        self.session = session
        self._cache, self._log_folder = cache, log_folder
        self._game = cache.get(session.match.rulesheet, "auto")
        self._referee: Referee | None = None
        self._belief: Belief | None = None
        self._epoch: int | None = None
        """The session's epoch when the players were started; None until they have been."""
        self._chosen: dict[int, Move] = {}
        """The people's moves for the turn that is being played."""
        self._position = session.match.position
        """The one in which that turn is played."""
        self._advising = Advising(session, self._game, self._next_job)
        self._processes: dict[int, SeatProcess] = defaultdict(SeatProcess)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        with self.session.changed:
            self.session.is_closed = True
            self.session.notify()
        self._thread.join(_CLOSE_SECONDS)
        self._cache.close()

    def _run(self) -> None:
        session = self.session
        while True:
            with session.changed:
                job, epoch = session.changed.wait_for(self._next_job), session.epoch
            try:
                if job is None or session.is_closed:
                    self._dismiss_players(is_over=False)
                    return
                job()
            except (Exception, SystemExit) as error:
                self._pause_after(error, epoch)

    def _next_job(self) -> Callable[[], None] | None:
        session, position = self.session, self.session.match.position
        if session.is_closed or session.wants_hint:
            return self._advising.find_hint
        if session.seat_in_fog is not None and len(session.known) <= len(session.match.history):
            return self._find_known
        if session.awaited and session.previews is None:
            return self._find_previews
        if position.goals is not None and self._epoch is not None:
            return lambda: self._dismiss_players(is_over=True)
        if session.wants_review:
            return self._advising.review
        when_idle = None if session.turn_to_analyse is None else self._advising.analyse
        if session.is_paused:
            return when_idle
        if not position.is_playable:
            has_more = position.goals and session.series and session.series.has_more
            has_seen_the_end = session.wants_next_game or not session.has_people
            return self._begin_next_game if has_more and has_seen_the_end else when_idle
        if self._epoch != session.epoch:
            return self._start_players
        return when_idle if session.awaited else self._play_turn

    def _pause_after(self, error: BaseException, epoch: int) -> None:
        """A failure pauses the match, which can go on with the same players or with others."""
        session = self.session
        is_plain = isinstance(error, FaultError | gdl.GdlError | UsageError | OSError)
        cause = str(error) if is_plain else describe_failure(error)
        with session.changed:
            if session.epoch != epoch or session.is_closed:  # Those players are gone already.
                session.report("")
                return
            session.notice = f"{session.activity or 'Play'} stopped: {cause}"
            if session.seat_in_fog is not None:
                _logger.warning("%s", session.notice)
                session.notice = (
                    "Play stopped. The cause may be a secret, so it is in the terminal."
                )
                session.known += [frozenset()] * (len(session.match.positions) - len(session.known))
            session.is_paused, session.wants_hint, session.wants_review = True, False, False
            session.previews, session.turn_to_analyse = NO_PREVIEWS, None
            session.epoch += 1
            session.report("")

    def _snapshot(self) -> tuple[str, Cue]:
        with self.session.changed:
            return self.session.stamp, self.session.match.cue()

    def _dismiss_players(self, *, is_over: bool) -> None:
        referee, self._referee, self._epoch = self._referee, None, None
        self._advising.close()
        if referee:
            referee.dismiss(self._snapshot()[1], is_over=is_over)
        series = self.session.series
        if self.session.is_closed or (is_over and not (series and series.has_more)):
            for process in self._processes.values():
                process.close()

    def _start_players(self) -> None:
        """Neither a search nor the protocol can undo, so each epoch has players of its own."""
        self._dismiss_players(is_over=False)
        session, record = self.session, self.session.match.record
        with session.changed:
            epoch, specs, (stamp, cue) = session.epoch, session.specs, self._snapshot()
        if any(spec.searches for spec in specs):
            load_kernels(session.report)
        seeds = random.Random(f"{record.seed} {len(cue.history)}")
        clocks = Clocks(START_CLOCKS * record.play_clock, record.play_clock)
        logged = next((seat for seat, spec in enumerate(specs) if spec.searches), None)
        contestants, dice = {}, dice_seat(self._game.rulesheet, specs)
        for seat, spec in enumerate(specs):
            if spec.is_human or seat == dice or (spec.is_random and self._game.rulesheet.is_hidden):
                continue
            assignment = self._assignment(specs, seat, seeds.getrandbits(63))
            if seat == logged:
                session.log = log = self._log_folder / f"{record.match_id}.log"
                board = session.match.presentation.text or "{}"
                assignment = assignment._replace(
                    log=LogRequest(log, append=log.exists(), board=board)
                )
            match_id = f"{record.match_id}.{epoch}"
            contestants[seat] = self._contestant(seat, assignment, clocks, match_id)

        def on_asked(seat: int) -> None:
            session.report(f"Preparing {record.roles[seat]}")

        def interrupted() -> bool:
            return session.is_outdated(stamp) or bool(session.chosen) or session.wants_hint

        self._referee = Referee(
            self._game,
            contestants,
            seed=record.seed or 0,
            informal=True,
            override=self._add_chosen,
            dice_seat=dice,
        )
        self._referee.start(cue._replace(on_asked=on_asked, interrupted=interrupted))
        self._epoch = epoch
        session.report("")

    def _contestant(
        self, seat: int, assignment: Assignment, clocks: Clocks, match_id: str
    ) -> Contestant:
        spec = assignment.spec
        if spec.code_hashes:
            return UsersContestant(assignment, clocks, self._processes[seat])
        load = functools.partial(self._cache.get, self._game.rulesheet, spec.engine or "auto")
        contestant = informal_contestant(assignment, clocks, match_id, load)
        if spec.is_remote:
            return DiscreetContestant(contestant, spec.name, lambda: self._position.legal[seat])
        return contestant

    def _assignment(self, specs: list[PlayerSpec], seat: int, seed: int | None) -> Assignment:
        assignment = assign(self._game.rulesheet, specs, seat, _MEMORY, seed)
        return assignment._replace(cores=available_cores(), start=self.session.match.own_start)

    def _add_chosen(self, position: Position, moves: JointMove) -> JointMove:
        """People are not contestants, since they have chosen before the referee asks anybody."""
        return tuple(self._chosen.get(seat, move) for seat, move in enumerate(moves))

    def _play_turn(self) -> None:
        session = self.session
        with session.changed:
            if session.awaited or self._epoch != session.epoch or not self._referee:
                return
            self._chosen, (stamp, cue) = dict(session.chosen), self._snapshot()
            pace = min(_LEAST_REPLY_SECONDS, session.match.record.play_clock) * session.has_people
        self._position, thinking, next_thought, began = cue.position, 0, 0.0, -math.inf

        def on_asked(seat: int) -> None:
            nonlocal thinking, next_thought, began
            thinking, began = seat, time.monotonic()
            next_thought = began + SECONDS_BETWEEN_THOUGHTS
            session.report(f"Thinking for {self._game.roles[seat]}", seat)

        def interrupted() -> bool:
            is_overdue = time.monotonic() > began + _LONGEST_LEVEL_SECONDS
            return session.is_outdated(stamp) or (is_overdue and is_level(session.specs[thinking]))

        def show_thought(decision: Decision) -> None:
            nonlocal next_thought
            with session.changed:
                if time.monotonic() >= next_thought and not session.is_outdated(stamp):
                    next_thought = time.monotonic() + SECONDS_BETWEEN_THOUGHTS
                    session.thought = thinking, as_decision(decision, self._game)
                    session.notify()

        turn = self._referee.play_turn(
            cue._replace(on_asked=on_asked, interrupted=interrupted, offer=show_thought)
        )
        with session.changed:
            pause = max(began + pace - time.monotonic(), 0)
            session.changed.wait_for(lambda: session.is_outdated(stamp), pause)
            session.report("")
            if not session.is_outdated(stamp):
                session.match.add_turn(turn)
                session.begin_turn()

    def _find_known(self) -> None:
        """Work out the person's view of one more turn, from that person's sights alone."""
        session = self.session
        with session.changed:
            seat, stamp, turn = session.seat_in_fog, session.stamp, len(session.known)
            sights = [] if seat is None else session.match.sights(seat)[:turn]
        belief = self._belief
        if not belief or belief.role != seat or belief.sights != sights[: len(belief.sights)]:
            belief = self._belief = Belief(self._game, seat or 0, seed=0)
        belief.sights[:] = sights
        belief.update(time.monotonic() + _BELIEF_SECONDS)
        with session.changed:
            if not session.is_outdated(stamp) and turn == len(session.known):
                session.known.append(belief.known())
                session.notify()

    def _find_previews(self) -> None:
        session, match = self.session, self.session.match
        with session.changed:
            seats, stamp, position = session.awaited, session.stamp, match.position
            board = session.presenter.board
        if not seats:
            return
        seat, legal = seats[0], position.legal[seats[0]]
        if session.seat_in_fog is not None and self._belief:
            position = position_of(self._game, self._belief.guess())
            legal = tuple(move for move in legal if move in position.legal[seat])
        previews = find_previews(self._game, match.presentation, board, position, seat, legal)
        with session.changed:
            if not self.session.is_outdated(stamp) and session.awaited == seats:
                session.previews = previews
                session.notify()

    def _begin_next_game(self) -> None:
        session, last = self.session, self.session.match
        clocks, seed = (last.record.start_clock, last.record.play_clock), last.record.seed or 0
        rules = opening_at(last.rulesheet, last.own_start)
        record = MatchRecord.begin(rules, session.specs, *clocks, seed + 1)
        match = Match(self._game, record, last.presentation, state=last.own_start)
        for moves in last.history[: last.record.opening_turns]:
            match.follow(self._game, moves, is_opening=True)
        if session.log:
            session.log.unlink(missing_ok=True)
        with session.changed:
            session.match, record.players = match, list(map(str, session.specs))
            session.begin_turn(afresh=True)
