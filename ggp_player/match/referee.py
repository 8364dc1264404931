"""The match loop: ask the players for moves, judge their answers, and apply the rules.

`ggp match`, experiments and teachers call `Referee.run`. The browser must be able to pause and to
undo, so it takes the same steps one at a time: `start`, `play_turn` and `dismiss`.
"""

import functools
import random
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait

from gdl import Game, JointMove, Move
from gdl.language.kif import abbreviate
from gdl.simulator import DEFAULT_STEP_LIMIT
from ggp_player.errors import UsageError
from ggp_player.match.contestants import Contestant, FaultError, HungError, RemoteContestant
from ggp_player.match.failures import DESERTED, is_absent
from ggp_player.match.state import Cue, Match, PlayedTurn, Position, Reply, percepts_of, position_of
from ggp_player.players import Decision
from ggp_player.players.human import TakeBack
from ggp_player.records.match_record import CONNECTION_ERROR, ILLEGAL_MOVE, MatchRecord

_OPENING_TRIES = 20
_INTERRUPT_SECONDS = 0.5

TurnObserver = Callable[[MatchRecord, Sequence[Reply]], None]
"""A function that is called each time a turn has been added to the record."""

MoveOverride = Callable[[Position, JointMove], JointMove]
"""A function that is given the players' joint move, and returns the one to play."""

_Request = Callable[[Cue], Decision | None]
"""A contestant's `start`, `play` or `skip`."""


class CannotContinueError(UsageError):
    """The game is not over, but no further turn can be played."""


class Referee:
    """Runs a match among `contestants`, which are keyed by the index of their role.

    The rules for faults are those of ggp-base: an answer that is late, missing or illegal is
    recorded, and a random legal move takes its place. A role without a contestant moves at random
    too, unless `override` gives it a move. But `run` gives no result to a match in which a remote
    player is absent, or a user's code is hung.

    An `informal` match has nothing at stake, as when a person plays in the browser. Its players
    are asked one at a time and only when they have a choice, and a fault raises `FaultError`.

    The moves of a `dice_seat` follow from the seed and the turn, so that an undo cannot roll anew.
    """

    def __init__(
        self,
        game: Game,
        contestants: Mapping[int, Contestant],
        *,
        seed: int = 0,
        opening_turns: int = 0,
        turn_limit: int = DEFAULT_STEP_LIMIT,
        informal: bool = False,
        override: MoveOverride = lambda position, moves: moves,
        dice_seat: int | None = None,
        variation: int = 0,
    ) -> None:
        self._seed, self._dice_seat = seed, dice_seat
        self._game, self._contestants = game, contestants
        self._random = random.Random(seed + 2 * variation)
        self._opening_random = random.Random(seed + 1)
        self.deserter: int | None = None
        """The seat whose player is absent or hung."""
        self._opening_turns_left, self._turn_limit = opening_turns, turn_limit
        self._is_informal, self._override = informal, override
        self._futures: dict[int, Future[Reply]] = {}
        """The latest answers of the players that think elsewhere, by seat."""

    def run(
        self,
        match: Match,
        on_turn: TurnObserver = lambda record, answers: None,
        on_asked: Callable[[int], None] = lambda seat: None,
    ) -> None:
        """Play to the end. If that is cut short, the record still holds what was played."""
        given = len(match.history)
        try:
            match.note_start(self.start(match.cue()._replace(on_asked=on_asked)))
            self._check_presence(match.record, given)
            while match.position.goals is None:
                try:
                    turn = self.play_turn(match.cue()._replace(on_asked=on_asked))
                except TakeBack as wish:
                    self._take_back(match, wish.turns)
                    given = min(given, len(match.history))
                    continue
                match.add_turn(turn)
                on_turn(match.record, turn.answers)
                self._check_presence(match.record, given)
        except CannotContinueError as reason:
            match.warn(f"the match is abandoned: {reason}")
        finally:
            match.record.is_aborted = not match.record.is_completed
            self.dismiss(match.cue(), is_over=match.record.is_completed)

    def start(self, cue: Cue) -> list[Reply]:
        """Have the players join the match, which may be under way, and use the start clock."""
        calls = {seat: each.start for seat, each in self._contestants.items()}
        return self._ask(calls, cue)

    def play_turn(self, cue: Cue) -> PlayedTurn:
        """Return the next turn, for the caller to add to its `Match`."""
        position = cue.position
        self._check_can_continue(cue)
        opening = self._opening_move(position)
        calls = {
            seat: each.skip if opening else each.play
            for seat, each in self._contestants.items()
            if len(position.legal[seat]) > 1 or not self._is_informal
        }
        answers = self._ask(calls, cue)
        if self._dice_seat is not None:
            dice = random.Random(f"{self._seed} {len(cue.history)}")
            roll = Decision(dice.choice(position.legal[self._dice_seat]))
            answers[self._dice_seat] = answers[self._dice_seat]._replace(decision=roll)
        moves = tuple(map(self._move_to_play, answers, position.legal))
        moves = opening or self._override(position, moves)
        after = position_of(self._game, self._game.next_state(position.state, moves))
        percepts = percepts_of(self._game, position.state, moves)
        return PlayedTurn(moves, after, answers, opening is not None, percepts)

    def dismiss(self, cue: Cue, *, is_over: bool) -> None:
        """Tell the players that the game is over, or else that the match is broken off."""
        for seat, future in self._futures.items():
            if not future.done():
                self._contestants[seat].interrupt()
                wait([future], _INTERRUPT_SECONDS)
        for seat, contestant in self._contestants.items():
            contestant.leave(cue.as_seen_by(seat, self._game).history, is_over=is_over)

    def _take_back(self, match: Match, turns: int) -> None:
        """Neither a search nor the protocol can undo, so the players start again."""
        self.dismiss(match.cue(), is_over=False)
        match.go_back_to(len(match.history) - turns)
        self.start(match.cue())

    def _check_presence(self, record: MatchRecord, given_turns: int) -> None:
        """Random moves must not earn a result, for the player or against it."""
        asked = [record.errors[0], *record.errors[1 + given_turns :]]
        for seat, contestant in self._contestants.items():
            if isinstance(contestant, RemoteContestant) and is_absent(
                [row[seat] for row in asked], has_ended=record.is_completed
            ):
                self.deserter = seat
        if self.deserter is not None:
            record.is_completed, record.goals, record.scores = False, None, None
            raise CannotContinueError(f"the player of {record.roles[self.deserter]} {DESERTED}")

    def _check_can_continue(self, cue: Cue) -> None:
        if len(cue.history) >= self._turn_limit:
            raise CannotContinueError(f"the game has not ended in {self._turn_limit:,} turns")
        for role, legal in zip(self._game.roles, cue.position.legal, strict=True):
            if not legal:
                raise CannotContinueError(f"the rules give {role} no legal move")

    def _opening_move(self, position: Position) -> JointMove | None:
        """Return a random joint move while the opening lasts. It stops short of ending the game."""
        for _ in range(_OPENING_TRIES if self._opening_turns_left > 0 else 0):
            moves = tuple(map(self._opening_random.choice, position.legal))
            if not self._game.is_terminal(self._game.next_state(position.state, moves)):
                self._opening_turns_left -= 1
                return moves
        self._opening_turns_left = 0
        return None

    def _move_to_play(self, answer: Reply, legal: Sequence[Move]) -> Move:
        if answer.decision and not answer.error:
            return legal[legal.index(answer.decision.move)]  # Spelled as the rules spell it.
        return self._random.choice(legal)

    def _ask(self, calls: Mapping[int, _Request], cue: Cue) -> list[Reply]:
        """Return an answer for each role. Players that think elsewhere do so at the same time."""
        seats, futures = range(len(self._game.roles)), self._futures
        futures.clear()
        for seat, call in calls.items():
            if self._contestants[seat].thinks_elsewhere and not self._is_informal:
                futures[seat] = _in_thread(functools.partial(self._answer, seat, call, cue))
        here = [seat for seat in seats if seat not in futures]
        answers = {seat: self._answer(seat, calls.get(seat), cue) for seat in here}
        return [futures[seat].result() if seat in futures else answers[seat] for seat in seats]

    def _answer(self, seat: int, call: _Request | None, cue: Cue) -> Reply:
        """Give one player its cue, and judge what comes back."""
        legal = cue.position.legal[seat]
        asked, decision, error, cause = time.monotonic(), None, "", ""
        try:
            if call:
                cue.on_asked(seat)
                decision = call(cue.as_seen_by(seat, self._game))
            if decision and decision.move not in legal:
                move, choices = abbreviate(decision.move), abbreviate(", ".join(map(str, legal)))
                reason = f"{move} is not legal for {self._game.roles[seat]}; legal moves: {choices}"
                raise FaultError(f"{ILLEGAL_MOVE} {move}", reason)
        except FaultError as fault:
            # The reason would give the state away, and a wrong guess at it is no cause to stop.
            is_misled = self._game.rulesheet.is_hidden and fault.code.startswith(ILLEGAL_MOVE)
            if self._is_informal and not is_misled:
                raise
            if isinstance(fault, HungError):
                self.deserter = seat
            has_cause = fault.code == CONNECTION_ERROR or seat == self.deserter
            error, cause = fault.code, str(fault) if has_cause else ""
        return Reply(decision, time.monotonic() - asked, error, cause, had_choice=len(legal) > 1)


def _in_thread(work: Callable[[], Reply]) -> Future[Reply]:
    """An executor would do this, but its threads keep the program from exiting on Ctrl-C."""
    future: Future[Reply] = Future()

    def fulfil() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=fulfil, daemon=True).start()
    return future
