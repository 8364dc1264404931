"""A game in chess's PGN, for rules whose board file declares algebraic notation."""

import itertools
from typing import NamedTuple

from gdl import Game, GdlError, Rulesheet
from ggp_player.boards.notations.algebraic import Algebraic
from ggp_player.boards.notations.lines import read_line
from ggp_player.boards.presentation import presentation_of
from ggp_player.errors import UsageError
from ggp_player.records.match_record import MatchRecord
from ggp_player.records.othello_rules import record_of


class AlgebraicGame(NamedTuple):
    """A game as it is written."""

    moves: str
    """The main line in SAN, without comments."""
    fen: str | None = None


def algebraic_notation(rulesheet: Rulesheet) -> Algebraic | None:
    notation = presentation_of(rulesheet).notation
    return notation if isinstance(notation, Algebraic) else None


def as_match(written: AlgebraicGame, game: Game) -> MatchRecord:
    if not (notation := algebraic_notation(game.rulesheet)):
        raise UsageError(f"it is in chess's notation, and {game.rulesheet.source} is not")
    start = notation.fen.read(game, written.fen) if written.fen else game.initial_state
    try:
        turns, _ = read_line(game, written.moves, start)
    except GdlError as error:
        raise UsageError(str(error)) from None
    return record_of(game, list(itertools.accumulate(turns, game.next_state, initial=start)), turns)
