"""The thread that keeps a table going. It alone uses the table's engines and computer players."""

import contextlib
import random
import threading
import time
from collections.abc import Callable
from pathlib import Path

import gdl
from gdl import Game, Move
from gdl.simulator import DEFAULT_STEP_LIMIT
from ggp_player.errors import UsageError
from ggp_player.match.computers import Computer, LocalComputer, RemoteComputer
from ggp_player.match.master import MatchSettings, is_left_to_chance, new_record
from ggp_player.match.record import describe_search
from ggp_player.match.workers.orders import Assignment
from ggp_player.players import Clock, Decision, PlayerSpec
from ggp_player.players.base import as_decision
from ggp_player.players.cores import available_cores
from ggp_player.players.games import GameShelf
from ggp_player.players.memory import DEFAULT_MEGABYTES, plan_memory
from ggp_player.players.user_code import describe_failure
from ggp_player.view.log_writer import LogRequest
from ggp_player.web.match import Match
from ggp_player.web.positions import Position, position_of
from ggp_player.web.seats import HUMAN, adviser_for
from ggp_player.web.table import Table

START_CLOCKS = 2
"""A computer gets this many moves' time to start."""

_MEMORY = plan_memory(DEFAULT_MEGABYTES, searchers=2)
_SECONDS_BETWEEN_THOUGHTS = 0.25
_CLOSE_SECONDS = 3.0
_LEAST_HINT_SECONDS = 1.0
_HINT_PATIENCE_SECONDS = 5.0
"""For the circuit to be built, since a hint from Prolog is worth little."""


class Dealer:
    def __init__(self, table: Table, shelf: GameShelf, log_folder: Path) -> None:
        self.table = table
        self._shelf, self._log_folder = shelf, log_folder
        self._game = shelf.get(table.match.rulesheet, "auto")
        self._computers: dict[int, Computer] = {}
        self._epoch: int | None = None
        """In which the computers were seated."""
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        with self.table.changed:
            self.table.is_closed = True
            self.table.announce()
        self._thread.join(_CLOSE_SECONDS)
        self._shelf.close()

    def _run(self) -> None:
        table = self.table
        while True:
            with table.changed:
                job = table.changed.wait_for(self._next_job)
            try:
                if job is None or table.is_closed:
                    self._unseat(is_over=False)
                    return
                job()
            except (Exception, SystemExit) as error:
                self._halt(error)

    def _next_job(self) -> Callable[[], None] | None:
        table, position = self.table, self.table.match.position
        if table.is_closed or table.wants_hint:
            return self._advise
        if table.awaited and table.gains is None:
            return self._preview
        if position.goals is not None and self._epoch is not None:
            return lambda: self._unseat(is_over=True)
        if table.is_paused:
            return None
        if not position.is_playable:
            has_more = position.goals and len(table.series.results) + 1 < table.series.games
            return self._begin_next_game if has_more else None
        if self._epoch != table.epoch:
            return self._seat_computers
        return None if table.awaited else self._play_turn

    def _halt(self, error: BaseException) -> None:
        """A failure pauses the match, which can go on with the same players or with others."""
        is_plain = isinstance(error, gdl.GdlError | UsageError | OSError)
        cause = (str(error) or "no answer in time") if is_plain else describe_failure(error)
        with self.table.changed:
            self.table.notice = f"{self.table.activity or 'Play'} stopped: {cause}"
            self.table.is_paused, self.table.wants_hint, self.table.gains = True, False, {}
            self.table.epoch += 1
            self._report("")

    def _report(self, activity: str) -> None:
        with self.table.changed:
            self.table.activity = activity
            self.table.announce()

    def _snapshot(self) -> tuple[str, Position, list[gdl.JointMove]]:
        with self.table.changed:
            return self.table.stamp, self.table.match.position, list(self.table.match.history)

    def _is_outdated(self, stamp: str) -> bool:
        return self.table.stamp != stamp or self.table.is_closed

    def _unseat(self, *, is_over: bool) -> None:
        computers, self._computers, self._epoch = self._computers, {}, None
        for computer in computers.values():
            with contextlib.suppress(OSError):
                computer.leave(self._snapshot()[2], is_over=is_over)

    def _seat_computers(self) -> None:
        self._unseat(is_over=False)
        table = self.table
        with table.changed:
            epoch, specs, (stamp, position, history) = table.epoch, table.specs, self._snapshot()
        record = table.match.record
        seeds = random.Random(f"{record.seed} {len(history)}")
        logged = next((seat for seat, spec in enumerate(specs) if spec.searches), None)
        for seat, spec in enumerate(specs):
            if spec == HUMAN:
                continue
            self._report(f"Seating {record.roles[seat]}")
            assignment = self._assignment(seat, spec, seeds.getrandbits(63))
            if seat == logged:
                table.log = self._log_folder / f"{record.match_id}.log"
                log = LogRequest(table.log, append=table.log.exists())
                assignment = assignment._replace(log=log)
            if spec.is_remote:
                self._computers[seat] = RemoteComputer(
                    assignment, self._game, f"{record.match_id}.{epoch}", record.play_clock
                )
            else:
                start = Clock(
                    time.monotonic() + START_CLOCKS * record.play_clock,
                    lambda: self._is_outdated(stamp) or bool(table.chosen) or table.wants_hint,
                )
                self._computers[seat] = LocalComputer(
                    assignment, self._engine_for(spec), position.state, len(history), start
                )
        self._epoch = epoch
        self._report("")

    def _engine_for(self, spec: PlayerSpec) -> Game:
        return self._shelf.get(self._game.rulesheet, spec.engine or "auto")

    def _assignment(self, seat: int, spec: PlayerSpec, seed: int | None) -> Assignment:
        rulesheet = self._game.rulesheet
        return Assignment(
            rulesheet.kif,
            rulesheet.source,
            rulesheet.roles[seat],
            spec,
            _MEMORY,
            seed,
            cores=available_cores(),
            chance=is_left_to_chance(rulesheet, self.table.specs),
        )

    def _play_turn(self) -> None:
        table = self.table
        with table.changed:
            chosen, (stamp, position, history) = dict(table.chosen), self._snapshot()
            if table.awaited or self._epoch != table.epoch:
                return
        if len(history) >= DEFAULT_STEP_LIMIT:
            raise UsageError(f"the game has not ended in {DEFAULT_STEP_LIMIT:,} turns")
        moves, searches = [], []
        for seat, legal in enumerate(position.legal):
            began, decision = time.monotonic(), None
            if len(legal) > 1 and seat in self._computers:
                self._report(f"Thinking for {table.match.record.roles[seat]}")
                deadline, share = began + table.match.record.play_clock, self._sharer(seat, stamp)
                clock = Clock(deadline, lambda: self._is_outdated(stamp), share)
                decision = self._computers[seat].decide(history, position.state, clock)
            moves.append(decision.move if decision else chosen.get(seat, legal[0]))
            searches.append(describe_search(decision, time.monotonic() - began))
        joint_move = self._game.joint_move(position.state, moves)
        after = position_of(self._game, self._game.next_state(position.state, joint_move))
        with table.changed:
            self._report("")
            if not self._is_outdated(stamp):
                table.match.add_turn(joint_move, after, searches)
                table.begin_turn()

    def _sharer(self, seat: int, stamp: str) -> Callable[[Decision], None]:
        next_time = time.monotonic() + _SECONDS_BETWEEN_THOUGHTS

        def share(decision: Decision) -> None:
            nonlocal next_time
            with self.table.changed:
                if time.monotonic() >= next_time and not self._is_outdated(stamp):
                    next_time = time.monotonic() + _SECONDS_BETWEEN_THOUGHTS
                    self.table.thought = seat, as_decision(decision, self._game)
                    self.table.announce()

        return share

    def _advise(self) -> None:
        table = self.table
        with table.changed:
            seats, (stamp, position, _) = table.awaited, self._snapshot()
        hint = None
        if seats:
            self._report("Looking for a hint")
            assignment = self._assignment(seats[0], adviser_for(self._game.rulesheet), None)
            engine = self._game.best_engine(_HINT_PATIENCE_SECONDS)
            adviser = LocalComputer(assignment, engine, position.state, 0, Clock(0.0))
            deadline = time.monotonic() + max(table.match.record.play_clock, _LEAST_HINT_SECONDS)
            clock = Clock(deadline, lambda: not table.wants_hint or table.is_closed)
            hint = adviser.decide([], position.state, clock)
        with table.changed:
            if table.wants_hint and not self._is_outdated(stamp):
                table.hint, table.wants_hint = hint, False
            self._report("")

    def _preview(self) -> None:
        table, match = self.table, self.table.match
        with table.changed:
            seats, (stamp, position, _) = table.awaited, self._snapshot()
        gains: dict[Move, float] = {}
        before = match.presentation.scores(match.rulesheet, position.state)
        if seats and before and (table.board or {}).get("previews"):
            seat, moves = seats[0], [own[0] for own in position.legal]
            for move in position.legal[seat]:
                moves[seat] = move
                state = self._game.next_state(position.state, moves)
                after = match.presentation.scores(match.rulesheet, state) or before
                gains[move] = after[seat] - before[seat]
        with table.changed:
            if not self._is_outdated(stamp):
                table.gains = gains
                table.announce()

    def _begin_next_game(self) -> None:
        table, last = self.table, self.table.match
        settings = MatchSettings(
            start_clock=last.record.start_clock,
            play_clock=last.record.play_clock,
            seed=(last.record.seed or 0) + 1,
        )
        record = new_record(last.rulesheet, table.specs, settings)
        match = Match(record, self._game, last.presentation)
        if table.log:
            table.log.unlink(missing_ok=True)
        with table.changed:
            if last.record.is_completed:
                table.series.results.append(last.result)
                table.match = match
                table.begin_turn(afresh=True)
