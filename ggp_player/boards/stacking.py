"""Find where play puts two pieces on one square, which is mostly a slip in the rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from gdl import Game, Rulesheet, State, Term
from gdl.errors import Problem
from gdl.language.writing import quoted
from gdl.rules import NEXT, NO_LINE, TRUE
from gdl.shapes import canonical
from gdl.terms import unifiable
from ggp_player.boards.board import Board
from ggp_player.boards.presenter import presenter_of

_MOST_MOVES_SHOWN = 12


def stacked_pieces(game: Game) -> list[Problem]:
    """Warn of the shortest way that a few random games found, unless stacks seem to be meant."""
    presenter, rulesheet = presenter_of(game), game.rulesheet
    board = presenter.board
    if not board or len(board.layers[0].places) < 2 or _stack(board, game.initial_state):
        return []
    ways, line = [], list[str]()
    for step in presenter.steps:
        line = [] if step.before == game.initial_state else line
        line = [*line, presenter.write_line([step.moves])]
        if (stack := _stack(board, step.after)) and not _stack(board, step.before):
            ways.append((line, sorted(stack, key=step.before.__contains__)))
    if not ways or _is_expected(rulesheet, board):
        return []
    line, (new, old, *_) = min(ways, key=lambda way: len(way[0]))
    if _are_tokens(board, [new, old], [step.after for step in presenter.steps]):
        return []
    way = " ".join(line) if len(line) <= _MOST_MOVES_SHOWN else f"{len(line)} turns"
    message = (
        f"two pieces stand on one square, {quoted(rulesheet, old)} and {quoted(rulesheet, new)}, "
        f"after {way}; let the move need an empty square, or let the old piece go"
    )
    return [Problem(_line_that_makes(rulesheet, new), message)]


def _by_spot(board: Board, fluents: Iterable[Term]) -> dict[str, list[Term]]:
    layer, spots = board.layers[0], defaultdict(list)
    for fluent in sorted(fluents):
        if fluent.functor == layer.relation and (found := layer.read(fluent)):
            spots[found[0]].append(fluent)
    return spots


def _stack(board: Board, fluents: Iterable[Term]) -> list[Term]:
    return next((own for own in _by_spot(board, fluents).values() if len(own) > 1), [])


def _are_tokens(board: Board, fluents: list[Term], states: list[State]) -> bool:
    """Whether each piece is the only one of its kind, as are walkers that may meet."""
    pieces = {piece for own in board.pieces(fluents).values() for piece in own}
    for state in states:
        kinds = Counter(piece for own in board.pieces(state).values() for piece in own)
        if any(kinds[piece] > 1 for piece in pieces):
            return False
    return True


def _is_expected(rulesheet: Rulesheet, board: Board) -> bool:
    """Whether some rule asks for two pieces on one square."""
    return any(
        _stack(board, {e.atom.args[0] for e in body if e.positive and e.atom.signature == TRUE})
        for _, body, _ in rulesheet.clauses
    )


def _line_that_makes(rulesheet: Rulesheet, fluent: Term) -> int:
    """A rule that only keeps the fluent comes last."""
    makers = [
        (Term(TRUE[0], head.args) in body, line)
        for head, body, line in rulesheet.rules
        if line != NO_LINE and head.signature == NEXT and unifiable(canonical(head.args[0]), fluent)
    ]
    return min(makers, default=(False, 1))[1]
