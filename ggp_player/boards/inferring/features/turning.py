"""Find the moves that turn a part of the board, by trying them on boards that are full."""

import contextlib
import itertools
import math
from collections.abc import Sequence

from gdl import EngineError, Move, Rulesheet, Term
from gdl.reasoner import Reasoner
from gdl.rules import NEXT
from gdl.terms import Signature, most_general
from ggp_player.boards.board import Board, Spot, Turning, changed_spots
from ggp_player.boards.samples import SampledTurn

_FEWEST_CHANGES = 3
"""Two would be one piece that moves."""
_STEPS_FOR_A_SPOT = 50
"""In one trial. Rules that turn pieces need few."""


def find_turnings(
    rulesheet: Rulesheet, board: Board, solo_steps: Sequence[tuple[int, SampledTurn]]
) -> dict[Move, Turning]:
    """`solo_steps` are those in which one role did more than wait, each with its seat."""
    kinds, turnings = _kinds_that_rearrange(board, solo_steps), {}
    if not kinds:
        return {}
    trial = _Trial(rulesheet, board, [step for _, step in solo_steps])
    with contextlib.suppress(EngineError):
        for seat, step in solo_steps:
            for move in step.legal[seat]:
                if move.signature in kinds and move not in turnings:
                    if turning := _as_turning(board, trial.sources(step, seat, move)):
                        turnings[move] = turning
                    else:
                        kinds.remove(move.signature)
    parts = {frozenset(each.keys) for each in turnings.values()}
    if any(one & other for one, other in itertools.combinations(parts, 2)):
        return turnings
    return {move: each._replace(arrow=_arrow(board, each)) for move, each in turnings.items()}


def _arrow(board: Board, turning: Turning) -> Spot | None:
    """It stands above or below its part, at the end towards which it moves that edge."""
    xs, ys = zip(*(board.spots[key][:2] for key in turning.keys), strict=True)
    heights = [spot.y for spot in board.spots.values()]
    for edge, outwards in ((min, -1), (max, 1)):
        if edge(ys) == edge(heights):
            end = max if turning.is_clockwise == (outwards < 0) else min
            return Spot(end(xs), edge(ys) + outwards)
    return None


def _kinds_that_rearrange(
    board: Board, solo_steps: Sequence[tuple[int, SampledTurn]]
) -> set[Signature]:
    """They have moved several pieces at once, and have never added or taken one."""
    moving, adding = set(), set()
    for seat, step in solo_steps:
        if (kind := step.moves[seat].signature) not in adding:
            lost, gained = (
                board.pieces(e) for e in (step.before - step.after, step.after - step.before)
            )
            if sorted(lost.values()) != sorted(gained.values()):
                adding.add(kind)
            elif len(changed_spots(lost, gained)) >= _FEWEST_CHANGES:
                moving.add(kind)
    return moving - adding


class _Trial:
    """A few fillings of the board, which together give each spot a code of its own."""

    def __init__(self, rulesheet: Rulesheet, board: Board, steps: Sequence[SampledTurn]) -> None:
        self._board, self._layer = board, board.layers[0]
        self._reasoner = Reasoner(rulesheet)
        fluents = sorted(set().union(*(step.after for step in steps)))
        samples = {
            found[1]: fluent
            for fluent in fluents
            if fluent.functor == self._layer.relation and (found := self._layer.read(fluent))
        }
        # Where no fluent says that a spot is empty, the lack of one is a further sign.
        signs = [*samples, *([] if board.blanks else [""])]
        count = math.ceil(math.log(len(board.spots), max(len(signs), 2)))
        self._keys = dict(zip(itertools.product(signs, repeat=count), board.spots, strict=False))
        self._fillings = [
            [self._moved(samples[code[n]], key) for code, key in self._keys.items() if code[n]]
            for n in range(count)
        ]

    def sources(self, step: SampledTurn, seat: int, move: Move) -> dict[str, str | None]:
        """Return for each spot the one whose piece the move brings to it."""
        layer, results = self._layer, []
        rest = [fluent for fluent in step.before if fluent.functor != layer.relation]
        question = Term(NEXT[0], [most_general((layer.relation, layer.arity or 0))])
        for filling in self._fillings:
            moves = [*step.moves[:seat], move, *step.moves[seat + 1 :]]
            self._reasoner.move_to([*rest, *filling], moves)
            self._reasoner.steps_left = _STEPS_FOR_A_SPOT * len(self._keys)
            found = (layer.read(each.args[0]) for each in self._reasoner.answers(question))
            results.append(dict(filter(None, found)))
        codes = {key: tuple(each.get(key, "") for each in results) for key in self._board.spots}
        return {key: self._keys.get(code) for key, code in codes.items()}

    def _moved(self, fluent: Term, key: str) -> Term:
        words = dict(zip(self._layer.places, map(Term, key.split()), strict=True))
        return Term(fluent.name, [words.get(n, arg) for n, arg in enumerate(fluent.args)])


def _as_turning(board: Board, sources: dict[str, str | None]) -> Turning | None:
    """Every piece that moves must go the same way round the middle of them all."""
    if set(sources.values()) != sources.keys():
        return None
    places = {key: complex(spot.x, spot.y) for key, spot in board.spots.items()}
    moved = {places[key]: places[old] for key, old in sources.items() if old and old != key}
    middle = sum(moved) / max(len(moved), 1)
    # The page's y runs downwards, so a positive angle is clockwise.
    sines = [
        round(((new - middle) * (old - middle).conjugate()).imag, 3) for new, old in moved.items()
    ]
    if not sines or min(sines) * max(sines) <= 0:
        return None
    reach = min(abs(each - middle) for each in moved)
    keys = [key for key, each in places.items() if each in moved or abs(each - middle) < reach]
    return Turning(keys, is_clockwise=sines[0] > 0)
