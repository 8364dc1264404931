"""Run one match by the rules: ask for moves, judge them, and write the record."""

import functools
import logging
import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from gdl import Game, GoalError, JointMove, Move, Role, State
from gdl.language.kif import abbreviate
from gdl.simulator import DEFAULT_STEP_LIMIT
from ggp_player.match.contestants import Contestant, NotAMoveError
from ggp_player.match.record import (
    CONNECTION_ERROR,
    ILLEGAL_MOVE,
    TIMEOUT,
    MatchRecord,
    describe_search,
)
from ggp_player.players import Decision

_logger = logging.getLogger(__name__)

_OPENING_TRIES = 20


class Answer(NamedTuple):
    decision: Decision | None
    seconds: float
    error: str = ""
    """As in a match record."""
    cause: str = ""
    had_choice: bool = False
    """Whether more than one move was legal."""


TurnObserver = Callable[[MatchRecord, Sequence[Answer]], None]
"""Is called when a turn has been added to the record."""


class Referee:
    def __init__(
        self,
        game: Game,
        contestants: Sequence[Contestant],
        record: MatchRecord,
        seed: int,
        opening_turns: int = 0,
        turn_limit: int = DEFAULT_STEP_LIMIT,
    ) -> None:
        self._game = game
        self._contestants = contestants
        self._record = record
        self._random = random.Random(seed)
        self._opening_random = random.Random(seed + 1)
        self._opening_turns, self._turn_limit = opening_turns, turn_limit
        self._causes: set[tuple[Role, str]] = set()
        self._waiting: list[tuple[Contestant, threading.Thread]] = []

    def run(self, on_turn: TurnObserver) -> None:
        """Play to the end. If that is cut short, the record still holds what was played."""
        try:
            last_moves = self._play(on_turn)
        finally:
            self._record.is_aborted = not self._record.is_completed
            if self._record.is_aborted:
                self._abort()
        if self._record.is_completed:
            for contestant in self._contestants:
                contestant.stop(last_moves)

    def _play(self, on_turn: TurnObserver) -> JointMove | None:
        game, record = self._game, self._record
        state, moves = game.initial_state, None
        record.add_state(state)
        starts = self._ask([contestant.start for contestant in self._contestants])
        record.start_seconds = [round(answer.seconds, 4) for answer in starts]
        self._note_errors(starts)
        while not game.is_terminal(state):
            if fault := self._why_play_cannot_go_on(state):
                self._warn(f"the match is abandoned: {fault}")
                return moves
            moves, answers = self._turn(state, moves)
            state = game.next_state(state, moves)
            self._note_errors(answers)
            record.moves.append(list(map(str, moves)))
            record.searches.append([describe_search(*answer[:2]) for answer in answers])
            record.add_state(state)
            on_turn(record, answers)
        try:
            record.goals = list(game.goals(state))
        except GoalError as fault:
            self._warn(f"{fault}; no goal counts as 0, and of several the lowest counts")
            record.goals = list(game.scores(state))
        record.is_completed = True
        return moves

    def _turn(self, state: State, last: JointMove | None) -> tuple[JointMove, Sequence[Answer]]:
        legal = self._game.all_legal_moves(state)
        is_opening = len(self._record.moves) == self._record.opening_turns < self._opening_turns
        if is_opening and (moves := self._opening_move(state)):
            self._record.opening_turns += 1
            answers = self._ask([functools.partial(each.skip, last) for each in self._contestants])
            return moves, [self._judge(*each)[1] for each in zip(answers, legal, strict=True)]
        answers = self._ask(
            [functools.partial(each.play, last, state) for each in self._contestants]
        )
        judged = list(map(self._judge, answers, legal))
        return tuple(move for move, _ in judged), [answer for _, answer in judged]

    def _opening_move(self, state: State) -> JointMove | None:
        """An opening never ends the game: it stops short if no other move can be found."""
        for _ in range(_OPENING_TRIES):
            moves = tuple(map(self._opening_random.choice, self._game.all_legal_moves(state)))
            if not self._game.is_terminal(self._game.next_state(state, moves)):
                return moves
        return None

    def _why_play_cannot_go_on(self, state: State) -> str | None:
        if len(self._record.moves) >= self._turn_limit:
            return f"it has not ended in {self._turn_limit:,} turns"
        for role, legal in zip(self._game.roles, self._game.all_legal_moves(state), strict=True):
            if not legal:
                return f"the rules give {role} no legal move"
        return None

    def _judge(self, answer: Answer, legal: Sequence[Move]) -> tuple[Move, Answer]:
        """Return the move to play: as ggp-base does, a random one in place of a bad answer."""
        answer = answer._replace(had_choice=len(legal) > 1)
        if answer.decision and answer.decision.move in legal:
            return legal[legal.index(answer.decision.move)], answer
        if answer.decision:
            answer = answer._replace(error=f"{ILLEGAL_MOVE} {abbreviate(answer.decision.move)}")
        return self._random.choice(legal), answer

    def _ask(self, questions: Sequence[Callable[[], Any]]) -> list[Answer]:
        """Put a question to each contestant, all at once where they think elsewhere."""
        futures: dict[int, Future[Answer]] = {}
        self._waiting = []
        for seat, contestant in enumerate(self._contestants):
            if contestant.thinks_elsewhere:
                futures[seat] = Future()
                work = (questions[seat], futures[seat])
                thread = threading.Thread(target=_answer_into, args=work, daemon=True)
                self._waiting.append((contestant, thread))
                thread.start()
        here = {seat: _answer(each) for seat, each in enumerate(questions) if seat not in futures}
        return [here.get(seat) or futures[seat].result() for seat in range(len(questions))]

    def _note_errors(self, answers: Sequence[Answer]) -> None:
        turn = len(self._record.errors)
        self._record.errors.append([answer.error for answer in answers])
        for role, answer in zip(self._game.roles, answers, strict=True):
            if answer.cause and (role, answer.cause) not in self._causes:
                self._causes.add((role, answer.cause))
                self._warn(f"{f'turn {turn}' if turn else 'start'}: {role}: {answer.cause}")

    def _warn(self, warning: str) -> None:
        self._record.warnings.append(warning)
        _logger.warning("%s", warning)

    def _abort(self) -> None:
        for contestant, thread in self._waiting:
            contestant.interrupt()
            thread.join(timeout=0.5)
        for contestant in self._contestants:
            contestant.abort()


def _answer(question: Callable[[], Any]) -> Answer:
    asked = time.monotonic()
    try:
        decision = question()
    except TimeoutError:
        return Answer(None, time.monotonic() - asked, TIMEOUT)
    except ConnectionError as error:
        return Answer(None, time.monotonic() - asked, CONNECTION_ERROR, str(error))
    except NotAMoveError as reply:
        return Answer(None, time.monotonic() - asked, f"{ILLEGAL_MOVE} {reply}")
    return Answer(decision, time.monotonic() - asked)


def _answer_into(question: Callable[[], Any], future: Future[Answer]) -> None:
    try:
        future.set_result(_answer(question))
    except Exception as error:
        future.set_exception(error)
