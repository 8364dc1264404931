"""A match as it stands: its positions, and its record, which is saved after every change."""

import json
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gdl
from gdl import Game, JointMove
from ggp_player.boards.presentation import Presentation
from ggp_player.match.record import MatchRecord, describe_search
from ggp_player.web.positions import Position, position_of

_NO_SEARCH = describe_search(None, 0.0)


class Result(NamedTuple):
    goals: list[int]
    scores: list[float] | None


class Match:
    def __init__(self, record: MatchRecord, game: Game, presentation: Presentation) -> None:
        """Replay `record` through the rules. From a move that does not fit, the rest is cut."""
        self.record, self.rulesheet, self.presentation = record, game.rulesheet, presentation
        self.positions = [position_of(game, game.initial_state)]
        self.history: list[JointMove] = []
        self.problem = ""
        written = record.moves
        searches = record.searches
        errors = record.errors
        times = record.state_times
        record.moves, record.searches, record.states, record.state_times = [], [], [], []
        record.errors = [[""] * len(game.roles)]
        record.add_state(game.initial_state)
        self._note_result()
        for turn, moves in enumerate(written):
            try:
                if not self.position.is_playable:
                    raise gdl.GdlError("the game is over")
                joint_move = game.joint_move(self.position.state, moves)
            except gdl.GdlError as error:
                self.problem = f"The record is shown up to turn {turn + 1}, where {error}."
                break
            after = position_of(game, game.next_state(self.position.state, joint_move))
            self.add_turn(joint_move, after, searches[turn] if turn < len(searches) else ())
        kept = len(self.positions)
        record.errors[: len(errors)], record.state_times[: len(times)] = errors[:kept], times[:kept]

    @property
    def position(self) -> Position:
        return self.positions[-1]

    @property
    def result(self) -> Result:
        return Result(self.record.goals or [], self.record.scores)

    def add_turn(
        self, moves: JointMove, after: Position, searches: Sequence[dict[str, Any]]
    ) -> None:
        record = self.record
        self.history.append(moves)
        self.positions.append(after)
        record.moves.append(list(map(str, moves)))
        record.searches.append(list(searches) or [_NO_SEARCH] * len(moves))
        record.errors.append([""] * len(moves))
        record.add_state(after.state)
        self._note_result()

    def go_back_to(self, turn: int) -> None:
        record = self.record
        del self.history[turn:], record.moves[turn:], record.searches[turn:]
        for by_state in (self.positions, record.states, record.state_times, record.errors):
            del by_state[turn + 1 :]
        record.opening_turns = min(record.opening_turns, turn)
        self._note_result()

    def save(self, folder: Path) -> None:
        """The file appears whole or not at all. Raises `OSError`."""
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f"{uuid.uuid4().hex}.draft"
        try:
            draft.write_text(json.dumps(self.record.to_json()) + "\n", encoding="utf-8")
            draft.replace(folder / f"{self.record.match_id}.json")
        finally:
            draft.unlink(missing_ok=True)

    def _note_result(self) -> None:
        record, (state, _, goals) = self.record, self.position
        record.is_completed, record.is_aborted = goals is not None, False
        record.goals = None if goals is None else list(goals)
        record.scores = None if goals is None else self.presentation.scores(self.rulesheet, state)
