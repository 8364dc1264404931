"""A session: a match in the browser, its players, and what people may do in it.

The match lives here and not in a page, so a reload or a second tab loses nothing. A session's
methods are all quick; what takes an engine or a search is left to its `SessionRunner`.
"""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gdl import Move, Rulesheet, State
from gdl.files import write_atomically
from gdl.language.kif import abbreviate
from ggp_player.boards.notations.lines import read_move
from ggp_player.boards.presenter import Presenter
from ggp_player.errors import UsageError
from ggp_player.match.state import Match, Position
from ggp_player.players import Decision, PlayerSpec
from ggp_player.thinking.answer import Answer
from ggp_player.web import series as series_files
from ggp_player.web.previews import Previews
from ggp_player.web.series import PartOf, Series
from ggp_player.web.settings import PlaySettings

if TYPE_CHECKING:
    from ggp_player.analysis.review import Review

SECONDS_BETWEEN_THOUGHTS = 0.25
"""A search's findings go to the page no more often."""
START_CLOCKS = 2
"""A computer gets this many moves' time to start."""


class StaleError(UsageError):
    """A page acted on a position that is no longer the match's."""


def would_know_secrets(rulesheet: Rulesheet, specs: Sequence[PlayerSpec]) -> bool:
    """Whether going back would let a person play on with what the game hides already seen."""
    return rulesheet.is_hidden and any(spec.is_human for spec in specs)


class PlaySession:
    """One match, or a `series` of them. A match that is over never changes again.

    Hold `changed` to read or write a session, and call `notify` after writing.
    """

    def __init__(
        self,
        match: Match,
        specs: Sequence[PlayerSpec],
        presenter: Presenter,
        folder: Path,
        series: Series | None = None,
    ) -> None:
        self.id = match.record.match_id
        self.match, self.specs, self.presenter, self.series = match, list(specs), presenter, series
        self.part_of: PartOf | None = None
        self.changed = threading.Condition()
        self.version = 0
        self.epoch = 0
        """Grows whenever the computers must start afresh, as after an undo."""
        self.is_paused = self.is_closed = self.wants_hint = self.wants_next_game = False
        self.activity = self.notice = ""
        self.chosen: dict[int, Move] = {}
        """The humans' moves of this turn, by seat."""
        self.thought: tuple[int, Decision] | None = None
        """The seat that is thinking, and its best move so far."""
        self.thinking: int | None = None
        """The seat whose clock is running."""
        self.hint: Answer | None = None
        self.analyses: dict[int, Answer] = {}
        """By the number of turns before the position."""
        self.turn_to_analyse: int | None = None
        self.previews: Previews | None = None
        self.review: Review | None = None
        self.wants_review = False
        self.log: Path | None = None
        self.saved_when_over: str | None = None
        """The id of the match, once its last record has been written."""
        self.known: list[State] = []
        """In fog: after each turn so far, the fluents that the person can be sure of."""
        self._notice(match.positions)
        self._folder = folder

    @property
    def seat_in_fog(self) -> int | None:
        """That of a person from whom the state is hidden, until the game is over."""
        if self.is_over or not self.match.rulesheet.is_hidden:
            return None
        return next((seat for seat, spec in enumerate(self.specs) if spec.is_human), None)

    def shown_position(self, turn: int) -> Position:
        """In fog, its only truth is the person's legal moves, which follow from the sights."""
        position, known = self.match.positions[turn], self.known or [frozenset()]
        if (seat := self.seat_in_fog) is None:
            return position
        legal = tuple(own * (each == seat) for each, own in enumerate(position.legal))
        return Position(known[min(turn, len(known) - 1)], legal)

    def check_not_in_fog(self, wanted: str) -> None:
        if self.seat_in_fog is not None:
            raise UsageError(f"{wanted} would show what is hidden, and so must wait for the end")

    @property
    def stamp(self) -> str:
        """A name for the present position, which a page sends back with each action."""
        return f"{self.epoch}.{len(self.match.history)}"

    @property
    def is_over(self) -> bool:
        return self.match.record.is_completed

    @property
    def has_people(self) -> bool:
        return any(spec.is_human for spec in self.specs)

    @property
    def is_running(self) -> bool:
        """Whether play goes on without anybody's doing."""
        return self.match.position.is_playable and not (self.is_paused or self.awaited)

    def is_asked(self, seat: int, position: Position) -> bool:
        if seat == self.seat_in_fog:  # Whether the others have a choice may be a secret.
            return bool(set(position.legal[seat]) - self.presenter.waiting)
        return self.presenter.is_asked(seat, position.legal)

    def humans_asked(self, position: Position) -> list[int]:
        seats = (seat for seat, spec in enumerate(self.specs) if spec.is_human)
        return [seat for seat in seats if position.is_playable and self.is_asked(seat, position)]

    @property
    def awaited(self) -> list[int]:
        """The seats of the people who have still to move on this turn."""
        return [seat for seat in self.humans_asked(self.match.position) if seat not in self.chosen]

    @property
    def undo_turn(self) -> int | None:
        """The last turn at which a person moved; or without people, simply the last."""
        turns = range(len(self.match.history) - (not self.chosen), -1, -1)
        is_watched = not self.has_people
        return next(
            (t for t in turns if is_watched or self.humans_asked(self.match.positions[t])), None
        )

    def move(self, stamp: str, seat: int, text: str) -> None:
        self._check(stamp)
        if seat not in self.awaited:
            raise UsageError("it is not that player's turn")
        position = self.match.position
        notation = self.match.presentation.notation.among(position.state, position.legal)
        if not (move := read_move(text, position.legal[seat], notation)):
            raise UsageError(f"{abbreviate(text)} is not legal for {self.match.record.roles[seat]}")
        self.chosen[seat], self.previews = move, None
        self.is_paused, self.notice, self.wants_hint, self.hint = False, "", False, None
        self.notify()

    def turn_to_undo(self, stamp: str) -> int:
        self._check(stamp)
        self.check_not_in_fog("taking a move back")
        if (turn := self.undo_turn) is None:
            raise UsageError("there is no move to take back")
        return turn

    def go_back_to(self, turn: int) -> None:
        assert not self.is_over
        self.match.go_back_to(turn)
        self.is_paused, self.notice = not self.has_people, ""
        self.begin_turn(afresh=True)

    def ask_for_hint(self, stamp: str) -> None:
        self._check(stamp)
        if not self.awaited:
            raise UsageError("a hint is for a person's turn")
        self.wants_hint = True
        self.notify()

    def can_analyse(self, turn: int) -> bool:
        if not 0 <= turn <= len(self.match.history):
            return False
        position, seat = self.match.positions[turn], self.seat_in_fog
        return position.is_playable and (seat is None or self.is_asked(seat, position))

    def ask_for_analysis(self, turn: int) -> None:
        if self.can_analyse(turn) and turn != self.turn_to_analyse:
            self.turn_to_analyse = turn
            self.notify()

    def ask_for_next_game(self) -> None:
        self.wants_next_game, self.wants_review = self.is_over, False
        self.pause(False)

    def set_clock(self, seconds: Any) -> None:
        PlaySettings.check_value("play_clock", "" if seconds is None else seconds)
        if self.is_over:
            raise UsageError("a game that is over keeps its clock")
        record = self.match.record
        record.start_clock, record.play_clock = START_CLOCKS * seconds, seconds
        self.epoch += 1
        self.thought = None
        self.save()
        self.notify()

    def ask_for_review(self, is_wanted: bool) -> None:
        """Begin the review, or look deeper than the last did; or else stop."""
        if not self.is_over:
            raise UsageError("a review is for a game that is over")
        self.wants_review, self.notice = is_wanted, ""
        self.notify()

    def pause(self, is_paused: bool) -> None:
        self.is_paused, self.notice = is_paused, ""
        self.notify()

    def change_players(self, specs: Sequence[PlayerSpec]) -> None:
        """Once a match is over, this is only for the next of its series."""
        if (seat := self.seat_in_fog) is not None and not specs[seat].is_human:
            self.check_not_in_fog("leaving your seat")
        written, self.known = list(map(str, specs)), []
        if self.series:
            self.series.has_new_players |= (
                bool(self.match.history) and written != self.series.players
            )
            self.series.players = written
        self.specs = list(specs)
        if not self.is_over:
            self.match.record.players = written
        self.is_paused, self.notice = False, ""
        self.begin_turn(afresh=True)

    def begin_turn(self, *, afresh: bool = False) -> None:
        """Call this when the position has changed; `afresh` if the players must start again."""
        if afresh:
            self.epoch, self.analyses, self.wants_next_game = self.epoch + 1, {}, False
        self.turn_to_analyse = None
        self.chosen, self.thought, self.hint, self.previews = {}, None, None, None
        self.wants_hint, self.wants_review, self.review = False, False, None
        self._notice(self.match.positions if self.is_over else [self.match.position])
        self.save()
        self.notify()

    def save(self) -> None:
        record = self.match.record
        if self.series:
            self.series.note(record)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if record.match_id != self.saved_when_over:
                write_atomically(self._folder / f"{record.match_id}.json", record.to_bytes())
            self.saved_when_over = record.match_id if self.is_over else None
            if self.series:
                path = self._folder / f"{self.id}{series_files.SUFFIX}"
                write_atomically(path, self.series.to_bytes())
        except OSError as error:
            self.notice = f"Cannot write to {self._folder}: {error.strerror}. Use Save instead."

    def is_outdated(self, stamp: str) -> bool:
        return self.stamp != stamp or self.is_closed

    def report(self, activity: str, thinking: int | None = None) -> None:
        """Say what the runner is doing. This takes the lock itself."""
        with self.changed:
            self.activity, self.thinking = activity, thinking
            self.notify()

    def notify(self) -> None:
        self.version += 1
        self.changed.notify_all()

    def _notice(self, positions: Sequence[Position]) -> None:
        """A board that grew to fit a hidden piece would give that piece away."""
        for position in positions if self.seat_in_fog is None else ():
            self.presenter.notice(position.state, position.legal)

    def _check(self, stamp: str) -> None:
        if stamp != self.stamp:
            raise StaleError("the match has moved on, perhaps in another tab; this is where it is")
