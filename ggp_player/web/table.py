"""A table: a match, who sits at it, and what people may do there.

The match lives here and not in a page, so a reload or a second tab loses nothing. All of this is
quick; what takes an engine or a search is left to the table's `Dealer`.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import gdl
from gdl import Move
from gdl.language.kif import abbreviate
from ggp_player.boards.grids import infer_grid
from ggp_player.errors import UsageError
from ggp_player.players import Decision, PlayerSpec
from ggp_player.web.match import Match, Result
from ggp_player.web.positions import Position, waiting_moves
from ggp_player.web.seats import HUMAN


class StaleError(UsageError):
    """A page acted on a position that is no longer the match's."""


@dataclass
class Series:
    games: int
    results: list[Result] = field(default_factory=list)
    """Of each game before the present one."""


class Table:
    """Hold `changed` to read or write it, and call `announce` after writing."""

    def __init__(
        self,
        match: Match,
        specs: Sequence[PlayerSpec],
        samples: Sequence[Position],
        folder: Path,
        games: int = 1,
    ) -> None:
        self.id = match.record.match_id
        self.match, self.specs, self.series = match, list(specs), Series(games)
        self.changed = threading.Condition()
        self.version = 0
        self.epoch = 0
        """Grows whenever the computers must start afresh, as after an undo."""
        self.is_paused = self.is_closed = self.wants_hint = False
        self.activity = self.notice = ""
        self.chosen: dict[int, Move] = {}
        """The humans' moves of this turn, by seat."""
        self.thought: tuple[int, Decision] | None = None
        """The seat that is thinking, and its best move so far."""
        self.hint: Decision | None = None
        self.gains: dict[Move, float] | None = None
        """What each of the awaited moves would add to the score, for a board that shows that."""
        self.log: Path | None = None
        self.waiting_moves = waiting_moves([*samples, *match.positions])
        self._seen = [position.state for position in (*samples, *match.positions)]
        self._fluents_seen = set().union(*self._seen)
        self.board = match.presentation.board or infer_grid(match.rulesheet, self._seen)
        self._folder = folder

    @property
    def stamp(self) -> str:
        """Names the position that a page acts on."""
        return f"{self.epoch}.{len(self.match.history)}"

    @property
    def is_running(self) -> bool:
        """Whether play goes on without anybody's doing."""
        return self.match.position.is_playable and not (self.is_paused or self.awaited)

    def is_asked(self, seat: int, position: Position) -> bool:
        """Whether a seat has something to decide, or a forced move that is more than waiting."""
        moves = position.legal[seat]
        if len(moves) != 1:
            return len(moves) > 1
        return not position.has_choice and moves[0] not in self.waiting_moves

    def humans_asked(self, position: Position) -> list[int]:
        seats = (seat for seat, spec in enumerate(self.specs) if spec == HUMAN)
        return [seat for seat in seats if position.is_playable and self.is_asked(seat, position)]

    @property
    def awaited(self) -> list[int]:
        return [seat for seat in self.humans_asked(self.match.position) if seat not in self.chosen]

    @property
    def undo_turn(self) -> int | None:
        """The last turn at which a person moved; or without people, simply the last."""
        turns = range(len(self.match.history) - (not self.chosen), -1, -1)
        is_watched = HUMAN not in self.specs
        return next(
            (t for t in turns if is_watched or self.humans_asked(self.match.positions[t])), None
        )

    def move(self, stamp: str, seat: int, text: str) -> None:
        self._check(stamp)
        if seat not in self.awaited:
            raise UsageError("it is not that player's turn")
        legal, move = self.match.position.legal[seat], gdl.parse_term(text)
        if move not in legal:
            raise UsageError(f"{abbreviate(move)} is not legal for {self.match.record.roles[seat]}")
        self.chosen[seat] = legal[legal.index(move)]
        self.is_paused, self.notice, self.wants_hint, self.hint = False, "", False, None
        self.announce()

    def undo(self, stamp: str) -> None:
        self._check(stamp)
        if (turn := self.undo_turn) is None:
            raise UsageError("there is no move to take back")
        self.match.go_back_to(turn)
        self.is_paused, self.notice = HUMAN not in self.specs, ""
        self.begin_turn(afresh=True)

    def ask_for_hint(self, stamp: str) -> None:
        self._check(stamp)
        if not self.awaited:
            raise UsageError("a hint is for a person's turn")
        self.wants_hint = True
        self.announce()

    def pause(self, is_paused: bool) -> None:
        self.is_paused, self.notice = is_paused, ""
        self.announce()

    def reseat(self, specs: Sequence[PlayerSpec]) -> None:
        self.specs, self.match.record.players = list(specs), list(map(str, specs))
        self.is_paused, self.notice = False, ""
        self.begin_turn(afresh=True)

    def begin_turn(self, *, afresh: bool = False) -> None:
        """Take in that the position has changed."""
        self.epoch += afresh
        self.chosen, self.thought, self.hint, self.gains = {}, None, None, None
        self.wants_hint = False
        self.waiting_moves |= waiting_moves([self.match.position])
        self._widen_board()
        self.save()
        self.announce()

    def save(self) -> None:
        try:
            self.match.save(self._folder)
        except OSError as error:
            self.notice = f"Cannot write to {self._folder}: {error.strerror}. Use Save instead."

    def announce(self) -> None:
        self.version += 1
        self.changed.notify_all()

    def _widen_board(self) -> None:
        """Play may reach squares that the sampled games did not."""
        state = self.match.position.state
        if not self.match.presentation.board and not state <= self._fluents_seen:
            self._seen.append(state)
            self._fluents_seen |= state
            self.board = infer_grid(self.match.rulesheet, self._seen)

    def _check(self, stamp: str) -> None:
        if stamp != self.stamp:
            raise StaleError("the match has moved on, perhaps in another tab; this is where it is")
