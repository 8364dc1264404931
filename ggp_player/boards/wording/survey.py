"""What a few random games show of the parts that a game's fluents play."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from gdl import Move, Rulesheet, State, Term
from gdl.terms import Signature
from ggp_player.boards.board import Board
from ggp_player.boards.clicks import named_spots
from ggp_player.boards.samples import SampledTurn, waiting_moves
from ggp_player.boards.wording.clock import Clock
from ggp_player.boards.wording.names import words_of_name

_OWNERS_SHARE = 0.9
_CONTROL = ("control", 1)


class Survey:
    def __init__(
        self,
        rulesheet: Rulesheet,
        board: Board | None,
        start: State,
        steps: Sequence[SampledTurn],
        clock: Clock,
    ) -> None:
        self.rulesheet, self.roles, self.board = rulesheet, rulesheet.roles, board
        self.start, self.steps, self.clock = start, steps, clock
        self.seats = [seat for seat in range(len(self.roles)) if seat != rulesheet.chance_role]
        self.waiting = waiting_moves(step.legal for step in steps)

    @cached_property
    def sightings(self) -> dict[Signature, list[list[Term]]]:
        """The fluents of each kind, at the start and after each step."""
        states = [self.start, *(step.after for step in self.steps)]
        kinds: dict[Signature, list[list[Term]]] = defaultdict(lambda: [[] for _ in states])
        for number, state in enumerate(states):
            for fluent in state:
                kinds[fluent.signature][number].append(fluent)
        return dict(kinds)

    @cached_property
    def turn_kinds(self) -> set[Signature]:
        """Those that have one fluent at a time, which always names the role that chooses."""
        named: dict[Signature, set[bool]] = defaultdict(set)
        for step in self.steps if len(self.roles) > 1 else ():
            if movers := {self.roles[seat] for seat, own in enumerate(step.legal) if own[1:]}:
                for fluent in step.before:
                    named[fluent.signature].add(movers <= {*fluent.args})
        kinds = {kind for kind, answers in named.items() if answers == {True}}
        return {kind for kind in kinds if max(map(len, self.sightings[kind])) == 1} | {_CONTROL}

    def mover(self, moves: Sequence[Move]) -> int | None:
        """Return the one seat that did more than wait."""
        busy = [seat for seat, move in enumerate(moves) if move not in self.waiting]
        return busy[0] if len(busy) == 1 and busy[0] in self.seats else None

    def seat_named(self, names: Iterable[str]) -> int | None:
        """Return the one seat whose role is one of the names, or begins one as in `redscore`."""
        spelled = list(names)
        names = [name.lower() for name in spelled]
        whole = [seat for seat in self.seats if self.roles[seat].key in names]
        words = {word for name in spelled for word in words_of_name(name)}
        keys = {seat: self.roles[seat].key for seat in self.seats}
        starts = {s for s, key in keys.items() if key[2:] and any(e.startswith(key) for e in names)}
        seats = whole or [seat for seat, key in keys.items() if key in words or seat in starts]
        return seats[0] if len(seats) == 1 else None

    def owner(self, piece: str) -> int | None:
        """A piece is the role's that it names, or else that of the role whose moves bring it."""
        if (seat := self.seat_named(piece.split())) is not None:
            return seat
        bringers = self._bringers.get(piece, Counter())
        sure = (seat for seat, n in bringers.items() if n >= _OWNERS_SHARE * bringers.total())
        return next(sure, None)

    def holdings(self, fluents: Iterable[Term]) -> dict[int | None, list[str]]:
        """Return the spots of each seat's pieces."""
        spots = defaultdict(list)
        for key, pieces in self.board.pieces(fluents).items() if self.board else ():
            for seat in set(map(self.owner, pieces)):
                spots[seat].append(key)
        return dict(spots)

    @cached_property
    def _bringers(self) -> dict[str, Counter[int]]:
        bringers: dict[str, Counter[int]] = defaultdict(Counter)
        for step in self.steps:
            if not (board := self.board):
                break
            mover, moves = self.mover(step.moves), step.moves
            named = {key: seat for seat in self.seats for key in named_spots(board, moves[seat])}
            for key, pieces in board.pieces(step.after - step.before).items():
                if (seat := named.get(key) if mover is None else mover) is not None:
                    for piece in pieces:
                        bringers[piece][seat] += 1
        return dict(bringers)
