"""Tell markers, which lie on the board like an arrow or a wall, from the pieces that are played."""

from collections import Counter
from collections.abc import Collection, Sequence

from ggp_player.boards.board import NEUTRAL, SIDES, Board, Look
from ggp_player.boards.inferring.looks import words_in
from ggp_player.boards.samples import SampledTurn

_OBSTACLES = {"arrow", "block", "blocked", "burnt", "hole", "obstacle", "rock", "wall"}
_MORSELS = {"pellet", "food", "dot", "crumb"}
_FEWEST_OF_A_MARKER = 4
"""What is on the board only once or twice, such as an exit, needs its name."""
_TURNS_APART = 5
_KNIGHTS_STEPS = {(1, 2), (2, 1)}


def marker_looks(board: Board, steps: Sequence[SampledTurn]) -> dict[str, Look]:
    """A marker is named as one, or else is nobody's, often lies alone, and never leaves."""
    tiles = {
        piece: look
        for piece, look in board.looks.items()
        if look.shape == "tile" and not any(map(str.isdecimal, look.text))
    }
    if not tiles:
        return {}
    leaving, most = set[str](), Counter[str]()
    for step in steps:
        leaving.update(*board.pieces(step.before - step.after).values())
    for step in steps[::-_TURNS_APART]:
        most |= Counter(own[0] for own in board.pieces(step.after).values() if len(own) == 1)
    looks = {}
    has_sides = any(look.colour != NEUTRAL for look in board.looks.values())
    for piece, look in tiles.items():
        words = set(words_in(piece))
        stays = piece not in leaving and most[piece] >= _FEWEST_OF_A_MARKER
        if words & _MORSELS:
            looks[piece] = Look("dot", look.colour)
        elif words & _OBSTACLES or (stays and has_sides and look.colour == NEUTRAL):
            looks[piece] = Look("marker", look.colour, look.text if len(tiles) > 1 else "")
    pieces = (look for piece, look in board.looks.items() if piece not in looks)
    return looks if any(look.shape not in SIDES for look in pieces) else {}


def gait_looks(board: Board, journeys: Collection[Sequence[str]]) -> dict[str, Look]:
    """Draw discs as queens or as knights, if that is how all of them move."""
    ends = ((board.spots[path[0]], board.spots[path[1]]) for path in journeys)
    steps = {(abs(one.x - other.x), abs(one.y - other.y)) for one, other in ends}
    is_queens = steps >= {(0, 3), (3, 0), (3, 3)} and all(x == y or not x * y for x, y in steps)
    if not (is_queens or steps == _KNIGHTS_STEPS):
        return {}
    discs = {piece: look for piece, look in board.looks.items() if look.shape == "disc"}
    shape = "queen" if is_queens else "knight"
    return {piece: look._replace(shape=shape) for piece, look in discs.items()}
