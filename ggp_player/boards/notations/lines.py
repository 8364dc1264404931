"""Read a line of play, in KIF or in the game's own notation."""

import contextlib
import re
from collections.abc import Iterable

import gdl
from gdl import Game, JointMove, Move, State
from gdl.game import LegalMoves
from gdl.language import infix
from gdl.language.kif import Expression, abbreviate, parse_expressions, to_term
from gdl.language.writing import infix_term
from gdl.rules import KIF
from ggp_player.boards.notations.notation import SEPARATORS, SQUARES, Notation, SquareNotation
from ggp_player.boards.presentation import presentation_of
from ggp_player.errors import UsageError

_INFIX_SIGN = re.compile(r"\w\([^\s()]*[(,)]|\w\(\w+,|^\s*\[")
"""In KIF a name may touch a parenthesis too, but then its arguments are parted by spaces."""
_FILLER = re.compile(rf"^{SEPARATORS}(?:[0-9]+\.+)?")


def read_line(game: Game, text: str, start: State | None = None) -> tuple[list[JointMove], State]:
    """Return the turns from the start, and the state after them.

    A turn is a joint move, or just its moves that are not forced. So `(mark 1 1) (mark 2 2)` is
    the same as `((mark 1 1) noop) (noop (mark 2 2))`.
    """
    notation = presentation_of(game.rulesheet).notation
    rest = read_terms(text, "moves")
    if not notation and any(isinstance(e.value, str) and SQUARES.fullmatch(e.value) for e in rest):
        notation = SquareNotation()
    line, state = list[JointMove](), game.initial_state if start is None else start
    while rest := _without_separators(rest) if notation else rest:
        turn = len(line) + 1
        if game.is_terminal(state):
            raise UsageError(f"the game is over before turn {turn}, with {rest[0]} still to play")
        legal = game.all_legal_moves(state)
        try:
            moves = _take_turn(rest, legal, notation.at(game, state))
            if game.rulesheet.language != KIF:
                _check_in_infix(game, moves, legal)
            line.append(game.joint_move(state, moves))
        except gdl.IllegalMoveError as error:
            raise UsageError(f"turn {turn}: {error}") from None
        state = game.next_state(state, line[-1])
    return line, state


def state_after(game: Game, text: str) -> State:
    """Play moves from the start, as `read_line` reads them."""
    return read_line(game, text)[1]


def read_move(text: str, legal: Iterable[Move], notation: Notation) -> Move | None:
    """`mark 1 2` will do for `(mark 1 2)`, and `b2` for the one move that names that square."""
    legal = list(legal)
    for each in (notation, SquareNotation()):
        with contextlib.suppress(gdl.IllegalMoveError):
            if (found := each.read(text, legal)) and not found[1]:
                return found[0]
    try:
        terms = read_terms(text, "the move")
        return legal[legal.index(_term(Expression(terms, 1, 1)))]
    except ValueError:
        return None


def read_terms(text: str, source: str) -> list[Expression]:
    """Read KIF, or infix terms such as `mark(1,2) mark(2,2)`, with joint moves in brackets."""
    if not _INFIX_SIGN.search(text):
        return parse_expressions(text, source)
    parts = re.split(r"[\[\]]", text)
    return [
        each
        for number, part in enumerate(parts)
        for terms in [infix.parse_terms(part.strip(" ,"))]
        for each in ([Expression(terms, 1, 1)] if number % 2 else terms)
    ]


def _check_in_infix(game: Game, moves: list[Move], legal: LegalMoves) -> None:
    for role, move, own in zip(game.roles, moves, legal, strict=False):
        if move not in own:
            typed, choices = infix_term(move), " ".join(map(infix_term, own)) or "none"
            message = (
                f"{abbreviate(typed)} is not legal for {role}; legal moves: {abbreviate(choices)}"
            )
            raise gdl.IllegalMoveError(message)


def _without_separators(rest: list[Expression]) -> list[Expression]:
    """Drop move numbers too."""
    words = (
        each._replace(value=_FILLER.sub("", each.value)) if isinstance(each.value, str) else each
        for each in rest
    )
    return [each for each in words if each.value != ""]


def _take_turn(rest: list[Expression], legal: LegalMoves, notation: Notation) -> list[Move]:
    """Remove one turn's moves from the front of `rest`, and return its joint move."""
    written = rest[0].value
    if isinstance(written, list) and len(written) == len(legal):
        moves = [_term(each) for each in written]
        holds_lists = isinstance(written[0].value, list)
        if holds_lists or all(move in own for move, own in zip(moves, legal, strict=True)):
            del rest[0]
            return moves
    moves = []
    for own in legal:
        if rest and notation and (move := _take_in_notation(rest, own, notation)):
            moves.append(move)
        elif rest and (len(own) != 1 or _term(rest[0]) == own[0]):
            if notation and isinstance(rest[0].value, str):
                choices = abbreviate(" ".join(map(notation.write, own)))
                typed = abbreviate(rest[0].value)
                raise gdl.IllegalMoveError(f"{typed} does not begin with a legal move: {choices}")
            moves.append(_term(rest.pop(0)))
        elif len(own) == 1:
            moves.append(own[0])
    return moves


def _take_in_notation(
    rest: list[Expression], legal: Iterable[Move], notation: Notation
) -> Move | None:
    count = next((n for n, each in enumerate(rest) if not isinstance(each.value, str)), len(rest))
    found = notation.read(" ".join(str(each.value) for each in rest[:count]), legal)
    if found:
        rest[:count] = [rest[0]._replace(value=word) for word in found[1].split()]
    return found[0] if found else None


def _term(expression: Expression) -> Move:
    return to_term(expression, "moves", {})
