"""A session: a match in the browser, its players, and what people may do in it.

The match lives here and not in a page, so a reload or a second tab loses nothing. A session's
methods are all quick; what takes an engine or a search is left to its `SessionRunner`.
"""

import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import gdl
from gdl import Game, Move
from gdl.files import write_atomically
from gdl.language.kif import abbreviate
from ggp_player.boards.grids import infer_grid
from ggp_player.errors import UsageError
from ggp_player.match.contestants import Question
from ggp_player.match.referee import Referee
from ggp_player.match.state import Match, Position, position_of
from ggp_player.players import Decision, PlayerSpec

_SAMPLED_GAMES = 4
_SAMPLING_SECONDS = 1.0
_MOST_SAMPLED_TURNS = 120


class StaleError(UsageError):
    """A page acted on a position that is no longer the match's."""


class FinalScore(NamedTuple):
    goals: list[int]
    scores: list[float] | None


class PlaySession:
    """One match, or several `games` in a row. `samples` show what the game's board looks like.

    Hold `changed` to read or write a session, and call `notify` after writing.
    """

    def __init__(
        self,
        match: Match,
        specs: Sequence[PlayerSpec],
        samples: Sequence[Position],
        folder: Path,
        games: int = 1,
    ) -> None:
        self.id = match.record.match_id
        self.match, self.specs, self.games = match, list(specs), games
        self.earlier_games: list[FinalScore] = []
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
        self.waiting_moves = _waiting_moves([*samples, *match.positions])
        self._seen = [position.state for position in (*samples, *match.positions)]
        self._fluents_seen = set().union(*self._seen)
        self.board = match.presentation.board or infer_grid(match.rulesheet, self._seen)
        self._folder = folder

    @property
    def stamp(self) -> str:
        """A name for the present position, which a page sends back with each action."""
        return f"{self.epoch}.{len(self.match.history)}"

    @property
    def result(self) -> FinalScore:
        return FinalScore(self.match.record.goals or [], self.match.record.scores)

    @property
    def has_people(self) -> bool:
        return any(spec.is_human for spec in self.specs)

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
        legal, move = self.match.position.legal[seat], gdl.parse_term(text)
        if move not in legal:
            raise UsageError(f"{abbreviate(move)} is not legal for {self.match.record.roles[seat]}")
        self.chosen[seat] = legal[legal.index(move)]
        self.is_paused, self.notice, self.wants_hint, self.hint = False, "", False, None
        self.notify()

    def undo(self, stamp: str) -> None:
        self._check(stamp)
        if (turn := self.undo_turn) is None:
            raise UsageError("there is no move to take back")
        self.match.go_back_to(turn)
        self.is_paused, self.notice = not self.has_people, ""
        self.begin_turn(afresh=True)

    def ask_for_hint(self, stamp: str) -> None:
        self._check(stamp)
        if not self.awaited:
            raise UsageError("a hint is for a person's turn")
        self.wants_hint = True
        self.notify()

    def pause(self, is_paused: bool) -> None:
        self.is_paused, self.notice = is_paused, ""
        self.notify()

    def change_players(self, specs: Sequence[PlayerSpec]) -> None:
        self.specs, self.match.record.players = list(specs), list(map(str, specs))
        self.is_paused, self.notice = False, ""
        self.begin_turn(afresh=True)

    def begin_turn(self, *, afresh: bool = False) -> None:
        """Call this when the position has changed; `afresh` if the players must start again."""
        self.epoch += afresh
        self.chosen, self.thought, self.hint, self.gains = {}, None, None, None
        self.wants_hint = False
        self.waiting_moves |= _waiting_moves([self.match.position])
        self._widen_board()
        self.save()
        self.notify()

    def save(self) -> None:
        record = self.match.record
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._folder / f"{record.match_id}.json", record.to_bytes())
        except OSError as error:
            self.notice = f"Cannot write to {self._folder}: {error.strerror}. Use Save instead."

    def notify(self) -> None:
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


def sample_positions(game: Game) -> list[Position]:
    """Return the positions of a few random games, or of as much of them as is quick to play."""
    random_play, deadline = Referee(game, {}), time.monotonic() + _SAMPLING_SECONDS
    positions = [start := position_of(game, game.initial_state)]
    for _ in range(_SAMPLED_GAMES):
        position = start
        for _ in range(_MOST_SAMPLED_TURNS):
            if not position.is_playable or (time.monotonic() > deadline and len(positions) > 2):
                break
            position = random_play.play_turn(Question([], position)).after
            positions.append(position)
    return positions


def _waiting_moves(positions: Sequence[Position]) -> set[Move]:
    """Return the moves, such as `noop`, that a role is left with while another chooses."""
    busy = (position for position in positions if position.has_choice)
    return {moves[0] for position in busy for moves in position.legal if len(moves) == 1}
