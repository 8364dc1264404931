"""Why a game is over, by the proofs of `terminal` and the goals. A doubtful cause is left out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from gdl import State, Term
from gdl.terms import matched
from ggp_player.boards.board import Board
from ggp_player.boards.clicks import spots_of
from ggp_player.boards.samples import Turn
from ggp_player.boards.wording import figures
from ggp_player.boards.wording.moves import is_pass
from ggp_player.boards.wording.names import Voice, is_of_time, number_in_words, spoken
from ggp_player.boards.wording.proofs import Proof, Prover, fluents_read
from ggp_player.boards.wording.survey import Survey

_OF_MOVING = re.compile(r"legal|move|stuck|play(?!er)|plac|jump|blocked")
_OF_LINES = re.compile(r"line|row|column|diag")
_OF_CHAINS = re.compile(r"path|connect|join|bridge|chain|link")
_SAYS_NOTHING = re.compile(
    r"termin|\bend|over|done|finish|stop|halt|w[io]n|los[est]|draw|goal|sees"
)
_MOST_PARTS = 40
_LARGEST_PATTERN = 6
_SHORTEST_LIMIT = 5
"""A game of fewer turns has simply been played through."""


class Cause(NamedTuple):
    text: str
    spots: Sequence[str] = ()
    seat: int | None = None
    """Whom it is about."""
    usually_wins: bool | None = None
    """For that seat. Where the game has it otherwise, that must be said."""


class Inquest:
    """Of one finished position."""

    def __init__(self, survey: Survey, state: State, voice: Voice, last: Turn | None) -> None:
        self._survey, self._state, self._voice, self._last = survey, state, voice, last
        self._mover = survey.mover(last[1]) if last else None
        self._holdings = survey.holdings(state)
        self._prover = Prover(survey.rulesheet, state)
        self._end = self._prover.proof(Term("terminal"))
        self._names = _names([*self._end.derived, *self._end.denied, *self._end.fluents])

    @cached_property
    def verdict(self) -> Proof:
        return self._prover.proof_of_goals(self._voice.goals)

    def rests_on(self, pattern: Term) -> bool:
        """Whether a fluent of that form ended the game."""
        return any(matched(pattern, each) is not None for each in self._end.fluents)

    def cause(self) -> Cause | None:
        return next(filter(None, self._causes()), None)

    def rule(self) -> Cause | None:
        """Name the rule that ended the game, if its name says anything."""
        board = self._survey.board
        spots = sorted(board.pieces(self._end.fluents)) if board else []
        for atom in (*self._end.derived, *sorted(e for e in self._end.fluents if not e.args)):
            words = spoken(atom.name).lower()
            is_telling = re.fullmatch("[a-z ]{4,}", words) and not _SAYS_NOTHING.search(words)
            if is_telling and (not atom.args or self._prover.proof(atom).fluents):
                text = f"the game ends by the rule “{words}”"
                return Cause(text, spots if len(spots) <= _LARGEST_PATTERN else ())
        return None

    def _causes(self) -> Iterator[Cause | None]:
        """The most telling come first."""
        survey, board = self._survey, self._survey.board
        if board and len(survey.seats) > 1:
            yield self._chain(board)
            yield self._line(board)
            yield self._own_figure(board)
        if board and board.clues and not any(self._voice.goals.values()):
            spots = sorted(board.pieces(self._end.fluents))
            yield Cause(
                "the squares do not fit the clues", spots * (len(spots) <= _LARGEST_PATTERN)
            )
        yield self._mate()
        if survey.clock.alarm in self._state and (limit := survey.clock.limit) is not None:
            turns = "turns" if len(survey.roles) > 1 else "moves"
            if limit >= _SHORTEST_LIMIT:
                yield Cause(f"the limit of {limit} {turns} is reached")
            return
        if board:
            yield self._wiped_out(board)
            yield self._full(board)
        yield self._stuck()
        clocks = [each for each in self._end.fluents if each.args and is_of_time(each.name)]
        if clocks and len(clocks) == len(self._end.fluents) and not self._end.denied:
            counter = f"the counter “{spoken(min(clocks).name)}” has reached its limit"
            yield Cause("the last round is over" if "round" in self._names else counter)

    def _chain(self, board: Board) -> Cause | None:
        """Rules that keep each stone's group in a fluent leave no chain in the proof."""
        is_hexagonal = all(spot.shape == "hexagon" for spot in board.spots.values())
        is_named = _OF_CHAINS.search(self._names)
        if self._end.denied or len(self._voice.winners) != 1 or not (is_hexagonal or is_named):
            return None
        winner, proven = self._voice.winners[0], board.pieces(self._end.fluents).keys()
        own = self._holdings.get(winner, [])
        if not is_named and winner in self._survey.holdings(self._survey.start):
            return None
        if not (proven <= {*own} and (is_named or (proven and not figures.is_line(board, proven)))):
            return None
        chains = [*figures.chains(board, proven)] or [*figures.chains(board, own * is_hexagonal)]
        if chain := max(chains, key=lambda each: len(proven & each), default=None):
            return Cause(f"{self._voice.has(winner)} joined two sides", chain, winner, True)
        return None

    def _line(self, board: Board) -> Cause | None:
        """A proof that counts the pieces passes lines on its way, but does not stop at them."""
        pieces, lines = board.pieces(self._state), dict[int | None, list[str]]()
        for parts in self._parts(board):
            straight = [e for e in parts if e <= pieces.keys() and figures.is_line(board, e)]
            owners = [self._owner({pieces[key][-1] for key in each}) for each in straight]
            whole = set[str]().union(*parts)
            if whole in straight or (None not in owners and set[str]().union(*straight) == whole):
                for owner, spots in zip(owners, straight, strict=True):
                    lines[owner] = max(lines.get(owner, []), sorted(spots), key=len)
        if not (longest := max(map(len, lines.values()), default=0)):
            return None
        lines = {seat: spots for seat, spots in lines.items() if len(spots) == longest}
        line, seats = f"{number_in_words(longest)} in a row", [e for e in lines if e is not None]
        marked = sorted(set[str]().union(*lines.values()))
        if len(seats) > 1:
            return Cause(f"{self._voice.names(sorted(seats))} each have {line}", marked)
        if seats and not self._voice.has_lost(seats[0]):
            return Cause(f"{self._voice.has(seats[0])} {line}", marked, seats[0], True)
        if (maker := seats[0] if seats else self._mover) is None:
            return Cause(f"there are {line}", marked)
        return Cause(f"{self._voice.name(maker)} made {line}", marked, maker, True)

    def _own_figure(self, board: Board) -> Cause | None:
        """For an end that rests on some pieces of one seat."""
        survey, pieces = self._survey, board.pieces(self._end.fluents)
        seat, spots = self._owner({own[-1] for own in pieces.values()}), sorted(pieces)
        if seat is None or self._end.denied:
            return None
        has, homes = self._voice.has(seat), survey.holdings(survey.start).get(seat, ())
        has_journeys = any(len(each) > 1 for each in board.namings.values()) or not board.namings
        if len(spots) == 1 and has_journeys and (edge := figures.far_edge(board, spots[0], homes)):
            return Cause(f"{has} reached the far {edge}", spots, seat, True)
        if 2 < len(spots) <= _LARGEST_PATTERN and not homes:
            figure = "line" if _OF_LINES.search(self._names) else "pattern"
            return Cause(f"{has} completed a {figure}", spots, seat, True)
        return None

    def _mate(self) -> Cause | None:
        names = _names([*self._end.derived, *self.verdict.derived])
        losers = list(filter(self._voice.has_lost, self._survey.seats))
        if "checkmate" in names and len(losers) == 1:
            return Cause(f"{self._voice.has(losers[0])} been checkmated", (), losers[0], False)
        # Rules need no word for stalemate: it is having no move, when that is not checkmate.
        is_spared = not losers and "checkmate" in _names(self.verdict.denied)
        if (is_spared or "stalemate" in names) and (stuck := self._stuck()):
            return Cause(f"{stuck.text}, which is stalemate")
        return Cause("it is stalemate") if "stalemate" in names else None

    def _wiped_out(self, board: Board) -> Cause | None:
        survey = self._survey
        for seat in filter(survey.holdings(survey.start).get, survey.seats):
            if self._holdings and not self._holdings.keys() & {seat, None}:
                return Cause(f"{self._voice.has(seat)} no pieces left", (), seat, False)

        def crowned(state: State) -> set[int | None]:
            pieces = {piece for own in board.pieces(state).values() for piece in own}
            return {survey.owner(each) for each in pieces if board.look(each).shape == "king"}

        uncrowned = crowned(survey.start) - crowned(self._state)
        fallen = [seat for seat in survey.seats if seat in uncrowned]
        if len(fallen) == 1 and "king" in self._names:
            return Cause(f"{self._voice.has(fallen[0])} lost the king", (), fallen[0], False)
        return None

    def _full(self, board: Board) -> Cause | None:
        lines = {key for key, spot in board.spots.items() if spot.shape in ("across", "down")}
        before, now = (board.pieces(each).keys() for each in (self._survey.start, self._state))
        if not now >= (spots := lines or board.spots.keys()) or before >= spots:
            return None
        rulesheet, relation = self._survey.rulesheet, board.layers[0].relation
        sought = (fluents_read(rulesheet, atom) for atom in self._end.denied)
        seeks_room = any(each.functor == relation for own in sought for each in own)
        if seeks_room or board.pieces(self._end.fluents).keys() >= spots:
            return Cause("all the lines are drawn" if lines else "the board is full")
        return None

    def _stuck(self) -> Cause | None:
        survey, voice, mover = self._survey, self._voice, self._mover
        tests = [e for e in (*self._end.derived, *self._end.denied) if _OF_MOVING.search(e.functor)]
        named = {survey.seat_named(part.name for part in each.subterms()) for each in tests}
        if named == {None}:
            turns = (each for each in self._state if each.signature in survey.turn_kinds)
            named = {survey.seat_named(arg.name for each in turns for arg in each.args)}
        stuck = [seat for seat in survey.seats if seat in named]
        if len(stuck) == 1 < len(survey.seats) and self._cannot_move(stuck[0]):
            return Cause(f"{voice.has(stuck[0])} no move left", (), stuck[0], False)
        if not all(map(self._cannot_move, survey.seats)):
            return None
        kinds = {each.signature for each in self.verdict.fluents}
        if kinds and kinds <= survey.turn_kinds and mover is not None and voice.winners:
            return Cause(f"{voice.name(mover)} made the last move", (), mover, True)
        return Cause("no move is left") if tests or self._end.denied else None

    def _parts(self, board: Board) -> Iterator[list[set[str]]]:
        """Yield for each proof the spots that its steps rest on.

        The last move may have noted a win in a fluent, whose own proof then has the spots.
        """

        def parts(prover: Prover, whole: Proof, made: Sequence[str] = ()) -> list[set[str]]:
            proofs = [whole, *map(prover.proof, whole.derived[:_MOST_PARTS])]
            return [{*board.pieces(e.fluents), *(made if e.moves else ())} for e in proofs]

        yield parts(self._prover, self._end)
        yield parts(self._prover, self.verdict)
        if not self._last:
            return
        survey, (before, moves) = self._survey, self._last
        routine = survey.clock.counters | survey.turn_kinds
        notes = [e for e in board.read(self._end.fluents - before)[1] if e.signature not in routine]
        if notes:
            prover, played = Prover(survey.rulesheet, before, moves), {*moves} - survey.waiting
            made = [key for e in played for key in spots_of(board, e, before, self._state)[-1:]]
            yield parts(prover, prover.proof(*(Term("next", [each]) for each in notes)), made)

    def _owner(self, pieces: set[str]) -> int | None:
        """Where roles may swap their marks, a fluent that the goals read says whose they are."""
        for fluent in self.verdict.fluents if len(pieces) == 1 else ():
            words = [arg.key for arg in fluent.args]
            seat = self._survey.seat_named({*words} - pieces)
            if len(words) == 2 and pieces < {*words} and seat is not None:
                return seat
        owners = set(map(self._survey.owner, pieces))
        return owners.pop() if len(owners) == 1 else None

    def _cannot_move(self, seat: int) -> bool:
        legal = self._prover.answers(Term("legal", [self._survey.roles[seat], Term("?move")]))
        moves = (each.args[1] for each in legal or ())
        return legal is not None and all(e in self._survey.waiting or is_pass(e) for e in moves)


def _names(atoms: Iterable[Term]) -> str:
    return " ".join(each.functor for each in atoms)
