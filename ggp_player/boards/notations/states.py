"""Read a state that somebody has typed or pasted."""

import re

from gdl import Game, GdlError, State, Term
from gdl.language.kif import Expression, to_term
from ggp_player.boards.notations.completion import Completion
from ggp_player.boards.notations.fluents import Fluents
from ggp_player.boards.notations.lines import read_terms
from ggp_player.boards.notations.pasted import read_pasted
from ggp_player.boards.presenter import presenter_of
from ggp_player.errors import UsageError

_TERMS_FIRST = re.compile(r"(\s*;.*\n)*[^:;\n]*\(|\s*\[\w{4}")
"""A board has parentheses only in the facts and the moves that follow it."""
_FEN = re.compile(r'(?:\[?FEN:? +)?"?(\w+(?:/\w+)+(?:[ \t].*?)?)"?\]?', re.IGNORECASE)
"""Bare, as `ggp show` labels it, or as a tag of PGN."""
_FEN_UNDER_A_BOARD = re.compile(r"^\s*FEN: .*", re.MULTILINE)
_NAME = re.compile(r"(?!.*(.)\1\1)[a-z]\w*[a-z]{2}\w*", re.IGNORECASE)


def read_state(game: Game, text: str) -> State:
    """Read fluents, or a board: as `ggp show` prints it, or as one line with the side to move.

    Fluents stand side by side or in one list, with or without `true`. A game with algebraic
    notation takes FEN too.
    """
    text = "\n".join(text.strip("\ufeff\x1a").splitlines())
    if not text.strip():
        raise UsageError("the state is empty; that in which nothing is true is written ()")
    if fen := presenter_of(game).fen:
        if found := _FEN.fullmatch(text.strip()):
            return fen.read(game, found[1])
        text = _FEN_UNDER_A_BOARD.sub("", text)
    possible = Fluents(game.rulesheet)
    try:
        fluents = _read_fluents(text)
        possible.check(fluents)
        if fluents or not text.strip(" \n()[]"):
            return game.state(fluents)
        raise UsageError("the state holds only a comment")
    except (UsageError, GdlError):
        if _TERMS_FIRST.match(text) or not (board := presenter_of(game).board):
            raise
        if len(text) < len(board.spots) and all(map(_NAME.fullmatch, text.split())):
            raise
    return Completion(game, read_pasted(presenter_of(game), text, possible), possible).state()


def _read_fluents(text: str) -> list[Term]:
    terms = [to_term(each, "state", {}) for each in _unwrapped(read_terms(text, "state"))]
    return [each.args[0] if each.signature == ("true", 1) else each for each in terms]


def _unwrapped(expressions: list[Expression]) -> list[Expression]:
    match expressions:
        case [Expression([] | [Expression(list()), *_] as items)]:
            return items
    return expressions
