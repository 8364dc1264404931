"""All that turns a game's states, moves and results into something that a person can follow."""

import itertools
import re
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from gdl import Game, JointMove, Move, Role, State, Term
from gdl.game import LegalMoves
from gdl.language.writing import infix_term
from gdl.rules import KIF
from gdl.terms import Signature
from ggp_player.boards.board import Board
from ggp_player.boards.clicks import named_spots, spots_of
from ggp_player.boards.notations.algebraic import Algebraic
from ggp_player.boards.notations.fen import Fen
from ggp_player.boards.notations.notation import Notation
from ggp_player.boards.presentation import Presentation, presentation_of
from ggp_player.boards.samples import SampledTurn, sample_steps, waiting_moves
from ggp_player.boards.samples import Turn as Turn
from ggp_player.boards.tabletop.parts import find_parts
from ggp_player.boards.tabletop.table import Tabletop
from ggp_player.boards.wording.clock import Clock, find_clock
from ggp_player.boards.wording.endings import Ending, tell_ending
from ggp_player.boards.wording.facts import MOST_FACTS_OF_A_KIND, is_needed
from ggp_player.boards.wording.moves import Phrases, is_pass
from ggp_player.boards.wording.names import capitalised
from ggp_player.boards.wording.points import Points, find_points
from ggp_player.boards.wording.survey import Survey

_MOST_REVISIONS = 30
_ENDINGS_KEPT = 64
_TURNS_BESIDE_A_DESCRIPTION = 40
"""A described board needs only a glimpse of the moves and the pieces."""


class Presenter:
    """The first use of `board`, `waiting` or `move_limit` plays a few random games on the engine.

    After that, a method uses the engine only if it says so.
    """

    def __init__(self, game: Game, presentation: Presentation | None = None) -> None:
        self._game, self.rulesheet, self.roles = game, game.rulesheet, game.roles
        self.presentation = presentation or presentation_of(game.rulesheet)
        self._more_states = [game.initial_state]
        self._endings = lru_cache(_ENDINGS_KEPT)(self._tell_ending)

    @property
    def title(self) -> str:
        return self.presentation.about.title or Path(self.rulesheet.source).stem

    @property
    def players(self) -> list[Role]:
        """The roles, but for chance."""
        return [role for seat, role in enumerate(self.roles) if seat != self.rulesheet.chance_role]

    @cached_property
    def board(self) -> Board | None:
        from ggp_player.boards.declared import declared_board
        from ggp_player.boards.inferring.inference import infer_board

        fields = self.presentation.board or {}
        if "fluent" in fields:
            states = [*self._more_states, *(step.after for step in self.steps)]
            return declared_board(fields, self.rulesheet, states)
        board = infer_board(self.rulesheet, self.steps, self._more_states)
        if board and self._table and self._table.is_hand(board.layers[0].relation):
            return None
        # A script draws more than a board, such as dice, and a row of names is no stand-in for it.
        return None if board and fields and len(board.layers[0].places) == 1 else board

    @cached_property
    def tabletop(self) -> Tabletop | None:
        """What draws a game of cards, dice or bids that has no board."""
        return None if self.board else self._table

    @cached_property
    def _table(self) -> Tabletop | None:
        parts = None if self.presentation.board else find_parts(self.rulesheet, self.steps)
        return parts and Tabletop(self.rulesheet, parts, self.steps, self.presentation.stakes)

    @cached_property
    def waiting(self) -> set[Move]:
        return waiting_moves(step.legal for step in self.steps)

    @property
    def move_limit(self) -> int | None:
        """The number of turns after which a counter ends the game."""
        return self._clock.limit

    def notice(self, state: State, legal: LegalMoves = ()) -> None:
        """Play may bring spots, pieces and ways to wait that the random games did not."""
        self.waiting |= waiting_moves([legal]) - self._sampled_moves
        if (board := self.board) and state not in self._more_states:
            pieces, rest = board.read(state)
            is_new = {piece for own in pieces.values() for piece in own} - board.looks.keys()
            is_wider = any(board.layers[0].relation == fluent.functor for fluent in rest)
            is_outdated = is_new or (is_wider and not self.presentation.board)
            if is_outdated and len(self._more_states) < _MOST_REVISIONS:
                self._more_states.append(state)
                for name in ("board", "_phrases", "_survey"):
                    vars(self).pop(name, None)

    def is_asked(self, seat: int, legal: LegalMoves) -> bool:
        """Whether a seat has something to decide, or a forced move that is more than waiting."""
        if len(legal[seat]) != 1:
            return len(legal[seat]) > 1
        return all(len(moves) <= 1 for moves in legal) and legal[seat][0] not in self.waiting

    def to_move(self, legal: LegalMoves) -> list[int]:
        return [seat for seat in range(len(legal)) if self.is_asked(seat, legal)]

    @property
    def fen(self) -> Fen | None:
        """What reads and writes positions as FEN, if the board file declares algebraic notation."""
        notation = self.presentation.notation
        return notation.fen if isinstance(notation, Algebraic) else None

    def notation_at(self, state: State) -> Notation:
        """Return the notation of one position's moves. An algebraic one uses the engine."""
        return self.presentation.notation.at(self._game, state)

    def write(self, move: Move, state: State | None = None) -> str:
        """Given the state in which it is made, an algebraic move is SAN. That uses the engine."""
        notation = self.presentation.notation if state is None else self.notation_at(state)
        is_infix = not notation and self.rulesheet.language != KIF
        return infix_term(move) if is_infix else notation.write(move)

    def phrase(
        self,
        move: Move,
        legal: Iterable[Move] = (),
        notation: Notation | None = None,
        state: State = frozenset(),
    ) -> str:
        """Return a move for people, with enough words to tell it from the other `legal` ones.

        Given the `state`, or what is known of it, a `pass` in the face of a bet is `Fold`.
        """
        if name := self._name_at_table(move, state):
            return name
        if is_pass(move):
            return "Pass"
        written = (notation or self.presentation.notation).write(move)
        is_declared = written != str(move)
        return written.replace("_", " ") if is_declared else self._phrases.phrase(move, legal)

    def wanted(self, moves: Iterable[Move], state: State = frozenset()) -> str:
        """Say what kind of move these are, as in `Place a piece`."""
        names = ((move, self._name_at_table(move, state)) for move in moves)
        return self._phrases.wanted(Term(name) if name else move for move, name in names)

    def deed_in(self, percept: Term) -> tuple[int, Move] | None:
        """Return the seat and the move that a percept such as `(did red (bid 3))` reports."""
        if len(percept.args) != 2 or percept.args[0] not in self.roles:
            return None
        role, move = percept.args
        return (self.roles.index(role), move) if move in self._sampled_moves else None

    def _name_at_table(self, move: Move, state: State) -> str:
        return self.tabletop.move_name(move, state) if state and self.tabletop else ""

    def write_line(self, line: Iterable[JointMove], start: State | None = None) -> str:
        """Leave out the moves that are only waiting. `state_after` reads this back."""
        words, state = [], start if self.fen else None
        for moves in line:
            shown = [move for move in moves if move not in self.waiting] or moves[:1]
            words += [self.write(move, state) for move in shown]
            state = None if state is None else self._game.next_state(state, moves)
        return " ".join(words)

    def touched(self, last: Turn | None, state: State) -> list[str]:
        """Return the spots of the turn that led to a state."""
        if not (last and self.board):
            return []
        moves = (move for move in last[1] if move not in self.waiting)
        return [key for move in moves for key in spots_of(self.board, move, last[0], state)]

    def svg(
        self,
        state: State,
        last: Turn | None = None,
        best: Collection[str] = (),
        winning: Collection[str] = (),
    ) -> str:
        """Return the board, or nothing if the game has none. `winning` is an `ending`'s spots."""
        from ggp_player.boards.drawing.svg import board_svg

        self.notice(state)
        if not (board := self.board):
            return self.tabletop.svg(state, last=last) if self.tabletop else ""
        return board_svg(board, board.pieces(state), self.touched(last, state), best, winning)

    def text(self, state: State, last: Turn | None = None) -> str:
        """Return the board, and under it the facts that it does not show."""
        from ggp_player.boards.drawing.text import board_text

        self.notice(state)
        board, parts = self.board, []
        if board:
            parts.append(board_text(board, board.pieces(state), self.touched(last, state)))
        facts = by_relation(self.off_the_board(state))
        parts += [f"{name}: {', '.join(own)}" for name, own in facts.items()]
        return "\n".join(parts) or "Nothing is true."

    def facts(self, state: State, *, shows_points: bool = False) -> dict[str, list[str]]:
        """Return the arguments of the fluents off the board that a player needs, by relation."""
        if shows_points and self._points:
            state = state - self._points.fluents(state)
        undrawn = self.tabletop.undrawn(state) if self.tabletop else state
        kinds = self._kinds_off_the_board(undrawn).items()
        needed = (own for kind, own in kinds if is_needed(self._survey, kind, own))
        return by_relation(itertools.chain(*needed))

    def off_the_board(self, state: State) -> list[Term]:
        """Whose turn it is goes without saying, and a long list would only be the rules' notes."""
        if not self.board:
            return sorted(state)
        return [
            fluent
            for own in self._kinds_off_the_board(state).values()
            for fluent in own
            if len(own) <= MOST_FACTS_OF_A_KIND and not self.tells_the_turn(fluent)
        ]

    def tells_the_turn(self, fluent: Term) -> bool:
        return fluent.signature == ("control", 1) and fluent.args[0] in self.roles

    def spots_of(self, state: State, move: Move) -> list[str]:
        """Return where a legal move would go. This may use the engine."""
        if not self.board:
            return []
        if named := named_spots(self.board, move):
            return named
        legal = self._game.all_legal_moves(state)
        after = self._game.next_state(state, [move if move in own else own[0] for own in legal])
        return spots_of(self.board, move, state, after)

    def caption(self, state: State) -> str:
        """Say who is to move, or how the game has ended. This uses the engine."""
        if self._game.is_terminal(state):
            return self.result(state, self._game.scores(state))
        return self.status(self._game.all_legal_moves(state))

    def winning(self, state: State) -> Sequence[str]:
        """Return the spots that ended the game, if it is over. This uses the engine."""
        is_over = self.board and self._game.is_terminal(state)
        return self.ending(state, self._game.scores(state)).spots if is_over else ()

    def status(self, legal: LegalMoves) -> str:
        """Say who is to move, in a game that is not over."""
        if not all(legal):
            return "The rules leave a role without a move"
        names = [str(self.roles[seat]) for seat in self.to_move(legal)]
        return capitalised(f"{' and '.join(names)} to move") if names else "Nobody has a choice"

    def points(self, state: State) -> list[float] | None:
        """Return each role's score, in a game that keeps one besides its goals."""
        if self.presentation.score:
            return self.presentation.scores(self.rulesheet, state)
        return self._points.of(state) if self._points else None

    @property
    def unit(self) -> str:
        """What the `points` count, such as `boxes`. It is empty if that is not known."""
        if declared := re.search(r"\{high\} ([a-z]+s)\b", self.presentation.about.win):
            return declared[1]
        return self._points.unit if self._points else ""

    def ending(
        self, state: State, goals: Sequence[int], you: int | None = None, last: Turn | None = None
    ) -> Ending:
        """Say how a game ended; to the person in the seat `you`, if there is one."""
        last = last and (frozenset(last[0]), tuple(last[1]))
        return self._endings(frozenset(state), tuple(goals), you, last)

    def result(
        self, state: State, goals: Sequence[int], you: int | None = None, last: Turn | None = None
    ) -> str:
        return str(self.ending(state, goals, you, last))

    @cached_property
    def steps(self) -> list[SampledTurn]:
        if "fluent" in (self.presentation.board or {}) and len(self.roles) > 1:
            return sample_steps(self._game, _TURNS_BESIDE_A_DESCRIPTION)
        return sample_steps(self._game)

    @cached_property
    def _clock(self) -> Clock:
        return find_clock(self.rulesheet, self.steps)

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self.rulesheet, self.board, self._more_states[0], self.steps, self._clock)

    @property
    def _points(self) -> Points | None:
        """Pieces are counted on the board as it is now known."""
        return self._found_points and self._found_points._replace(survey=self._survey)

    @cached_property
    def _found_points(self) -> Points | None:
        return None if self.presentation.score else find_points(self._survey)

    @cached_property
    def _phrases(self) -> Phrases:
        return Phrases(self.board, self.steps)

    @cached_property
    def _sampled_moves(self) -> set[Move]:
        return {move for step in self.steps for own in step.legal for move in own}

    def _tell_ending(
        self, state: State, goals: tuple[int, ...], you: int | None, last: Turn | None
    ) -> Ending:
        self.notice(state)
        about, scores = self.presentation.about, self.presentation.scores(self.rulesheet, state)
        ending = tell_ending(self._survey, about, self._points, scores, state, goals, you, last)
        reason = self.tabletop.reason(state, goals, you) if self.tabletop and not about.win else ""
        return ending._replace(reason=reason or ending.reason)

    def _kinds_off_the_board(self, state: State) -> dict[Signature, list[Term]]:
        kinds = defaultdict(list)
        for fluent in self.board.read(state)[1] if self.board else sorted(state):
            kinds[fluent.signature].append(fluent)
        return kinds


_presenters: "weakref.WeakKeyDictionary[Game, Presenter]" = weakref.WeakKeyDictionary()


def presenter_of(game: Game) -> Presenter:
    """Return the one for a loaded game, so that its random games are played only once."""
    if game not in _presenters:
        _presenters[game] = Presenter(weakref.proxy(game))
    return _presenters[game]


def by_relation(fluents: Iterable[Term]) -> dict[str, list[str]]:
    facts = defaultdict(list)
    for fluent in fluents:
        facts[fluent.name].append(" ".join(map(str, fluent.args)) or "true")
    return dict(facts)
