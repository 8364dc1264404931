"""The spots to click for a move: those that it names, or else those that it changes."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from gdl import Move, State
from ggp_player.boards.board import Board, Naming, Pieces, Turning, changed_spots, words_of

_NAMING_SHARE = 0.9
"""Of the moves of one kind. A number that is sometimes a column is something else."""
_MOST_CHANGES = 4
"""As in castling."""
_JOURNEYS_BY_PLACE_OF_PANEL = {
    0: [Naming((0, 1, 2)), Naming((0, 3, 4))],
    2: [Naming((0, 1, 4)), Naming((2, 3, 4))],
}


class Clicks(NamedTuple):
    paths: list[list[str]]
    """Any one of these runs of spots makes the move."""
    column: Sequence[str] = ()
    """For a piece that is dropped: the other spots that will do."""
    needs_button: bool = False
    piece: str = ""
    """What tells the move from others that are clicked alike, such as the queen of a promotion.
    Or else the piece that a move without a spot picks."""
    turn: Turning | None = None


def find_namings(
    board: Board, moves: Collection[Move], changes: Callable[[Naming], int] = lambda naming: 0
) -> list[Naming]:
    """For moves of one kind. Among panels, the one in which most `changes` were seen is meant."""
    panels = [(len(layer.places), layer.panel) for layer in board.layers if layer.is_main]
    namings, start, arity = [], 0, len(next(iter(moves)).args)
    if (place := place_of_panel(board.spots, moves)) is not None:
        return _JOURNEYS_BY_PLACE_OF_PANEL[place]
    while start < arity:
        runs = (Naming(range(start, start + width), panel) for width, panel in panels)
        if fitting := [each for each in runs if _names_spots(each, board.spots, moves)]:
            namings.append(max(fitting, key=changes))
        start += len(namings[-1].places) if fitting else 1
    return namings


def place_of_panel(keys: Collection[str], moves: Collection[Move]) -> int | None:
    """Return which word of a spot is named once for two, as by `(move ?board ?x1 ?y1 ?x2 ?y2)`."""
    for place, journey in _JOURNEYS_BY_PLACE_OF_PANEL.items():
        if len(next(iter(moves)).args) == 5 and all(_names_spots(e, keys, moves) for e in journey):
            return place
    return None


def _names_spots(naming: Naming, keys: Collection[str], moves: Collection[Move]) -> bool:
    named = (naming.key(move) in keys for move in moves if naming.places[-1] < len(move.args))
    return sum(named) >= _NAMING_SHARE * len(moves)


def named_spots(board: Board, move: Move) -> list[str]:
    if move in board.turnings:
        return []
    if (namings := board.namings.get(move.signature)) is None:
        namings = find_namings(board, [move])
    keys = [each.key(move) for each in namings]
    return keys if all(key in board.spots for key in keys) else []


def spots_of(board: Board, move: Move, before: State, after: State) -> list[str]:
    """Return the spots to mark for a move that has been made."""
    if move in board.turnings:
        return board.turnings[move].keys
    now = board.pieces(after)
    changed = changed_spots(board.pieces(before), now)
    if named := named_spots(board, move):
        return _in_panels_that_change(board, named, changed)
    return sorted(changed & now.keys()) if len(changed) <= _MOST_CHANGES else []


def find_clicks(
    board: Board, state: State, moves: Sequence[Move], after: Callable[[Move], State | None]
) -> dict[Move, Clicks]:
    """`after` gives the state that a move leads to, or gives up with None."""
    turns = {
        move: Clicks([], needs_button=True, turn=board.turnings[move])
        for move in moves
        if move in board.turnings
    }
    moves = [move for move in moves if move not in turns]
    named = {move: named_spots(board, move) for move in moves}
    before = board.pieces(state)
    results = {
        move: board.pieces(result)
        for move in moves
        if (board.layers[0].panel or not named[move]) and (result := after(move)) is not None
    }
    changes = {move: changed_spots(before, result) for move, result in results.items()}
    # What happens whichever move is made, such as another role's doing, tells no move apart.
    shared = {
        key
        for key in next(iter(changes.values()), ())
        if len(results) == len(moves) > 1
        and len({tuple(result.get(key, ())) for result in results.values()}) == 1
    }
    clicks = {move: Clicks([path] if path else [], (), not path) for move, path in named.items()}
    for move, pieces in results.items():
        changed = changes[move] - shared
        if named[move]:
            clicks[move] = Clicks([_in_panels_that_change(board, named[move], changed)])
        else:
            clicks[move] = _by_change(board, move, before, pieces, changed)
    for move, how in clicks.items():
        if not how.paths:
            clicks[move] = how._replace(piece=picked_piece(board, move))
    return clicks | _with_telling_pieces(board, clicks, after) | turns


def picked_piece(board: Board, move: Move) -> str:
    """The 3 of `(bid 3)` is no piece, even where a 3 can stand on the board."""
    named = " ".join(words_of(move))
    return named if named in board.looks and not named.isdecimal() else ""


def _with_telling_pieces(
    board: Board, clicks: dict[Move, Clicks], after: Callable[[Move], State | None]
) -> dict[Move, Clicks]:
    """Return those of the moves that share their spots, and leave different pieces on the last."""
    by_path, told = defaultdict(list), dict[Move, Clicks]()
    for move, (paths, *_) in clicks.items():
        if paths:
            by_path[tuple(paths[0])].append(move)
    for path, moves in by_path.items():
        if len(moves) > 1:
            left = [board.pieces(after(move) or ()).get(path[-1], [""])[-1] for move in moves]
            if len(set(left)) == len(moves):
                told |= {m: clicks[m]._replace(piece=p) for m, p in zip(moves, left, strict=True)}
    return told


def _in_panels_that_change(board: Board, keys: list[str], changed: set[str]) -> list[str]:
    """Where boards are played one after another, the same move may serve on each."""
    if not board.layers[0].panel or changed.intersection(keys):
        return keys
    by_words = {key.partition(" ")[2]: key for key in sorted(changed)}
    return [by_words.get(key.partition(" ")[2], key) for key in keys]


def _by_change(
    board: Board, move: Move, before: Pieces, after: Pieces, changed: set[str]
) -> Clicks:
    arrivals = sorted(key for key in changed if set(after.get(key, ())) - set(before.get(key, ())))
    if len(arrivals) == 1:
        column = _column_of(board, move, arrivals[0])
        return Clicks([arrivals], column, needs_button=not column)
    paths = [
        [source, target]
        for source, target in itertools.product(sorted(changed - set(arrivals)), arrivals)
        if len(changed) <= _MOST_CHANGES and before.get(source) == after[target]
    ]
    return Clicks(paths, needs_button=True)


def _column_of(board: Board, move: Move, landing: str) -> list[str]:
    """Return the spots above and below, if the move gives the words that they all have."""
    column = [key for key, spot in board.spots.items() if spot.x == board.spots[landing].x]
    common = set.intersection(*(set(enumerate(key.split())) for key in column))
    is_drop = len(column) > 1 and common and {word for _, word in common} <= set(words_of(move))
    return column if is_drop else []
