"""A match as it stands: the positions so far, the moves between them, and the record of both."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

from gdl import Game, GdlError, GoalError, JointMove, Role, State
from gdl.game import LegalMoves, Percepts
from ggp_player.boards.presentation import Presentation
from ggp_player.hidden.sight import News, Sight
from ggp_player.players import Decision
from ggp_player.records.match_record import MatchRecord, describe_search

_NO_PRESENTATION = Presentation()


class Position(NamedTuple):
    """A state with what the rules say of it, so that it can be shown without an engine."""

    state: State
    legal: LegalMoves
    goals: tuple[int, ...] | None = None
    """None until the game is over."""
    warning: str | None = None
    """What is wrong with the goals that the rules give, if anything is."""

    @property
    def is_playable(self) -> bool:
        return self.goals is None and all(self.legal)

    @property
    def has_choice(self) -> bool:
        return any(len(moves) > 1 for moves in self.legal)


def position_of(game: Game, state: State) -> Position:
    if game.is_terminal(state):
        return Position(state, ((),) * len(game.roles), *final_goals(game, state))
    return Position(state, game.all_legal_moves(state))


def percepts_of(game: Game, state: State, moves: JointMove) -> Percepts:
    return game.percepts(state, moves) if game.rulesheet.is_hidden else ()


def final_goals(game: Game, state: State) -> tuple[tuple[int, ...], str | None]:
    """Return the goals of a terminal state, and a warning if the rules give none or several."""
    try:
        return game.goals(state), None
    except GoalError as fault:
        return game.scores(state), f"{fault}; no goal counts as 0, and of several the lowest counts"


class Cue(NamedTuple):
    """The point in a match at which players are asked to start or to move.

    The functions let a user interface follow the thinking. Only a player in this process calls
    `interrupted` and `offer`, which mean what they do in a `Clock`.

    In a game of hidden information a contestant gets only the cue `as_seen_by` its seat,
    with sights for a history, and the position at the start.
    """

    history: Sequence[News]
    position: Position
    on_asked: Callable[[int], None] = lambda seat: None
    interrupted: Callable[[], bool] = lambda: False
    offer: Callable[[Decision], None] = lambda decision: None
    percepts: Sequence[Percepts] = ()
    """For each turn, in a game of hidden information."""

    def as_seen_by(self, seat: int, game: Game) -> "Cue":
        if not game.rulesheet.is_hidden:
            return self
        turns = zip(self.history, self.percepts, strict=True)
        sights = [Sight(cast(JointMove, moves)[seat], seen[seat]) for moves, seen in turns]
        return self._replace(history=sights, position=Position(game.initial_state, ()), percepts=())


class Reply(NamedTuple):
    """How one player responded when it was asked to start or to move."""

    decision: Decision | None = None
    seconds: float = 0.0
    error: str = ""
    """Its fault, as a match record writes it; empty if there was none."""
    cause: str = ""
    """Why the player crashed or could not be reached."""
    had_choice: bool = False
    """Whether more than one move was legal."""


class PlayedTurn(NamedTuple):
    """A joint move, the position that it leads to, and the answers that it was made from."""

    moves: JointMove
    after: Position
    answers: Sequence[Reply]
    is_opening: bool = False
    """Whether the referee chose the moves, as part of an opening."""
    percepts: Percepts = ()
    """Empty unless the game hides information."""


class Match:
    """The positions and moves of a match so far. It keeps its record in step with them.

    Only the methods that take a game use an engine, so the rest is quick and safe in any thread.
    """

    def __init__(
        self,
        game: Game,
        record: MatchRecord,
        presentation: Presentation = _NO_PRESENTATION,
        *,
        state: State | None = None,
        on_warning: Callable[[str], None] = lambda warning: None,
    ) -> None:
        """Begin in `state`, or else the initial state. Any turns in `record` are dropped."""
        self.record, self.rulesheet, self.presentation = record, game.rulesheet, presentation
        self.positions = [position_of(game, game.initial_state if state is None else state)]
        self.own_start = state
        self.history: list[JointMove] = []
        self.percepts: list[Percepts] = []
        self._on_warning = on_warning
        self._causes_seen: set[tuple[Role, str]] = set()
        record.clear_turns()
        record.add_state(self.position.state)
        self._note_result()

    @classmethod
    def replay(
        cls, game: Game, record: MatchRecord, presentation: Presentation, state: State | None = None
    ) -> tuple["Match", str]:
        """Rebuild a match from its record, which is cut off at a move that breaks the rules.

        Returns the match, and a sentence that explains the cut if there was one.
        """
        written, searches = record.moves, record.searches
        errors, times = record.errors, record.state_times
        match, problem = cls(game, record, presentation, state=state), ""
        for turn, texts in enumerate(written):
            try:
                if not match.position.is_playable:
                    raise GdlError("the game is over")
                moves = game.joint_move(match.position.state, texts)
            except GdlError as error:
                problem = f"The record is shown up to turn {turn + 1}, where {error}."
                break
            match.follow(game, moves)
            if turn < len(searches) and searches[turn]:
                record.searches[turn] = searches[turn]
        kept = len(match.positions)
        record.errors[: len(errors)], record.state_times[: len(times)] = errors[:kept], times[:kept]
        return match, problem

    @property
    def position(self) -> Position:
        return self.positions[-1]

    def sights(self, seat: int) -> list[Sight]:
        """Return all that a role has learned, in a game of hidden information."""
        turns = zip(self.history, self.percepts, strict=True)
        return [Sight(moves[seat], percepts[seat]) for moves, percepts in turns]

    def cue(self) -> Cue:
        """Return the match as it stands, for a referee. It does not change with the match."""
        return Cue(list(self.history), self.position, percepts=list(self.percepts))

    def note_start(self, answers: Sequence[Reply]) -> None:
        """Record how the players responded when they were asked to start."""
        self.record.start_seconds = [round(answer.seconds, 4) for answer in answers]
        self._note_faults(0, answers)

    def follow(self, game: Game, moves: JointMove, *, is_opening: bool = False) -> None:
        """Add a turn that no player is asked for."""
        after = position_of(game, game.next_state(self.position.state, moves))
        percepts = percepts_of(game, self.position.state, moves)
        self.add_turn(PlayedTurn(moves, after, [Reply()] * len(moves), is_opening, percepts))

    def add_turn(self, turn: PlayedTurn) -> None:
        searches = [describe_search(answer.decision, answer.seconds) for answer in turn.answers]
        self.history.append(turn.moves)
        self.positions.append(turn.after)
        self.record.add_moves(turn.moves, searches)
        self.record.add_state(turn.after.state)
        if turn.percepts:
            self.percepts.append(turn.percepts)
            self.record.add_percepts(turn.percepts)
        self.record.opening_turns += turn.is_opening
        self._note_faults(len(self.history), turn.answers)
        self._note_result()

    def go_back_to(self, turn: int) -> None:
        """Take back every turn after the first `turn`."""
        del self.history[turn:], self.positions[turn + 1 :], self.percepts[turn:]
        self.record.keep_turns(turn)
        self._note_result()

    def warn(self, warning: str) -> None:
        if warning not in self.record.warnings:
            self.record.warnings.append(warning)
            self._on_warning(warning)

    def _note_faults(self, turn: int, answers: Sequence[Reply]) -> None:
        when = f"turn {turn}" if turn else "start"
        self.record.errors[turn] = [answer.error for answer in answers]
        for role, answer in zip(self.rulesheet.roles, answers, strict=True):
            # A player that is gone fails in the same way on every turn, and one warning will do.
            if answer.cause and (role, answer.cause) not in self._causes_seen:
                self._causes_seen.add((role, answer.cause))
                self.warn(f"{when}: {role}: {answer.cause}")

    def _note_result(self) -> None:
        record, (state, _, goals, warning) = self.record, self.position
        record.is_completed, record.is_aborted = goals is not None, False
        record.goals = None if goals is None else list(goals)
        record.scores = None if goals is None else self.presentation.scores(self.rulesheet, state)
        if warning:
            self.warn(warning)
