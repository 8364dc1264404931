"""Turn games as they are written into transcripts, which hold the circuit's numbers of moves."""

import functools
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import gdl
from ggp_player.errors import UsageError
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.records.transcripts import NO_MOVE, SkippedRecord, Transcript
from ggp_player.plumbing.files import read_bytes
from ggp_player.records.algebraic import algebraic_notation
from ggp_player.records.files import entries_in, played
from ggp_player.records.match_record import MatchRecord
from ggp_player.records.othello import OthelloGame
from ggp_player.records.othello_rules import other_game, square_of, start_of
from ggp_player.records.packing import printable

_parse_rules = functools.lru_cache(maxsize=16)(gdl.parse)


def read_file(batched: BatchedGame, path: Path) -> Iterator[Transcript | SkippedRecord]:
    """A record that cannot be used is skipped, and the rest of its file is read."""
    squares, is_algebraic = _Squares(batched), algebraic_notation(batched.rulesheet)
    for place, game in entries_in(str(path), read_bytes(path)):
        try:
            if isinstance(game, UsageError):
                raise game
            if is_algebraic or not isinstance(game, OthelloGame):
                yield _of_match(batched, place, played(game, batched.rulesheet))
            elif squares.moves:
                yield squares.transcript(place, game)
            else:
                yield SkippedRecord(str(path), str(other_game(batched.rulesheet)))
                return
        except (UsageError, gdl.GdlError) as error:
            yield SkippedRecord(place, str(error))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            yield SkippedRecord(place, f"not a whole match record: {error}")


def _of_match(batched: BatchedGame, name: str, record: MatchRecord) -> Transcript:
    numbers, roles = batched.move_numbers, len(batched.game.roles)
    if not record.rules:
        record = record.fitted(batched.game, "it")
    elif not batched.vocabulary.suits(_parse_rules(record.rules)):
        raise UsageError(f"it is a match of another game, {printable(record.game_name)}")
    turns = []
    for turn, moves in enumerate(record.joint_moves(), 1):
        for role, move in enumerate(moves):
            if len(moves) != roles or (role, move.key) not in numbers:
                raise UsageError(f"in turn {turn}, {move} is not legal")
        turns.append([numbers[role, move.key] for role, move in enumerate(moves)])
    unchosen = [
        (turn, role)
        for turn, errors in enumerate(record.errors[1 : len(turns) + 1])
        for role, error in enumerate(errors[:roles])
        if error or turn < record.opening_turns
    ]
    start = batched.flags_of(record.state(0)) if record.states else batched.starts[0]
    played = np.array(turns, np.int32).reshape(-1, roles)
    return Transcript(name, played, start, unchosen=tuple(unchosen))


class _Squares:
    def __init__(self, batched: BatchedGame) -> None:
        self._batched = batched

    @functools.cached_property
    def moves(self) -> dict[str, list[int]]:
        """By square: each role's number for the move."""
        batched, moves = self._batched, dict[str, list[int]]()
        for number, move in enumerate(batched.game.circuit.moves):
            if len(batched.game.roles) == 2 and (square := square_of(move)):
                by_role = moves.setdefault(square, [NO_MOVE, NO_MOVE])
                by_role[batched.vocabulary.move_roles[number]] = number
        return moves

    @functools.cached_property
    def _side(self) -> int:
        return max(int(square[1:]) for square in self.moves)

    def transcript(self, name: str, game: OthelloGame) -> Transcript:
        batched = self._batched
        state = start_of(game, batched.game, self._side)
        for number, square in enumerate(game.squares, 1):
            if square not in self.moves:
                raise UsageError(f"move {number}, {square!r:.20}, is no square that can be played")
        turns = np.array([self.moves[square] for square in game.squares], np.int32)
        if game.is_black:
            turns[np.arange(len(turns)), list(map(int, game.is_black))] = NO_MOVE
        start = batched.starts[0] if game.board is None else batched.flags_of(state)
        return Transcript(name, turns, start, True, _goals(game.blacks_lead), game.ratings)


def _goals(blacks_lead: float) -> tuple[float, float] | None:
    if math.isnan(blacks_lead):
        return None
    black = 50.0 + 50.0 * ((blacks_lead > 0) - (blacks_lead < 0))
    return black, 100.0 - black
