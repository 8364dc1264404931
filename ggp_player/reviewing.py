"""Go over a game that has been played: what each move lost, and where the game turned."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from gdl import Game, JointMove, Move, Role, State
from gdl.simulator import BEST_GOAL, NEUTRAL_GOAL
from ggp_player.analysis import analyse
from ggp_player.boards.lines import read_line
from ggp_player.boards.presenter import Presenter, presenter_of
from ggp_player.errors import UsageError
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.exact import exact_solver
from ggp_player.search.settings import MoveStatistics

DEFAULT_SECONDS = 0.5

_TURNING_LOSS = 20.0
_MOST_TURNING_POINTS = 3
_FAILED_PROOFS = 2
"""Going back from the end, no more proofs are tried after so many in a row have failed."""


class ReviewedMove(NamedTuple):
    turn: int
    """From 1."""
    role: Role
    move: Move
    best: Move
    """The move itself, if that is as good as any."""
    loss: float
    """How much less the role could expect after it, in goals."""
    proven: bool
    """Whether the loss is exact."""

    def sentence(self, presenter: Presenter) -> str:
        move, best = presenter.write(self.move), presenter.write(self.best)
        amount = f"{self.loss:.0f}" if self.proven else f"about {self.loss:.0f}"
        return f"Turn {self.turn}: {self.role} played {move} and lost {amount}; {best} was better"


class Review(NamedTuple):
    turns: list[ReviewedMove]
    values: list[float | None]
    """The goal that the first player could expect at the start, and after each turn."""

    @property
    def turning_points(self) -> list[ReviewedMove]:
        """The few moves that lost most, in the order of play."""
        costly = [each for each in self.turns if each.loss >= _TURNING_LOSS]
        return sorted(sorted(costly, key=lambda each: -each.loss)[:_MOST_TURNING_POINTS])

    def to_json(self) -> dict[str, Any]:
        names = ("role", "move", "best")
        return {
            "turns": [
                each._asdict() | {name: str(getattr(each, name)) for name in names}
                for each in self.turns
            ],
            "values": self.values,
            "turning_points": [each.turn for each in self.turning_points],
        }


class _Appraisal(NamedTuple):
    values: Sequence[float]
    """For each role."""
    is_proven: bool
    moves: dict[int, list[MoveStatistics]]
    """For each seat that has a choice, the best first."""


def review(
    game: Game,
    moves: str | Sequence[Sequence[Move | str]],
    player: str | PlayerSpec = "uct",
    *,
    seconds: float = DEFAULT_SECONDS,
    seed: int | None = 0,
    report: Callable[[Review], None] = lambda so_far: None,
) -> Review:
    """Search each position for `seconds`, from the end backwards, and `report` after each.

    `moves` is a line of play as `state_after` takes it, or a joint move for each turn.
    """
    found = Review([], [])
    for found in reviews(presenter_of(game), game, moves, parse_spec(player), seconds, seed):
        report(found)
    return found


def reviews(
    presenter: Presenter,
    game: Game,
    moves: str | Sequence[Sequence[Move | str]],
    spec: PlayerSpec,
    seconds: float,
    seed: int | None = 0,
) -> Iterator[Review]:
    """Yield a review that reaches one turn further back each time. The last is whole."""
    if game.rulesheet.is_hidden:
        raise UsageError("a game of hidden information has no review; `ggp analyse` takes one turn")
    states, line = [game.initial_state], list[JointMove]()
    for each in read_line(game, moves)[0] if isinstance(moves, str) else moves:
        line.append(game.joint_move(states[-1], each))
        states.append(game.next_state(states[-1], line[-1]))
    appraiser, first_player = _Appraiser(game, spec, seconds, seed), game.rulesheet.chance_role == 0
    after = appraiser.appraise(states[-1], None)
    values: list[float | None] = [*[None] * len(line), after.values[first_player]]
    turns: list[ReviewedMove] = []
    yield Review([], list(values))
    for turn in reversed(range(len(line))):
        legal = game.all_legal_moves(states[turn])
        before = appraiser.appraise(states[turn], after)
        if after.is_proven and not before.is_proven:
            # The game may have been lost before this move, so estimates are compared.
            after = appraiser.estimate(states[turn + 1])
        seats = [seat for seat in presenter.to_move(legal) if seat != game.rulesheet.chance_role]
        is_alone = sum(len(own) > 1 for own in legal) <= 1
        turns[:0] = [
            ReviewedMove(
                turn + 1,
                game.roles[seat],
                line[turn][seat],
                *_judged(line[turn][seat], seat, before, after if is_alone else None),
            )
            for seat in seats
        ]
        values[turn], after = before.values[first_player], before
        yield Review(list(turns), list(values))


def _judged(
    move: Move, seat: int, before: _Appraisal, after: _Appraisal | None
) -> tuple[Move, float, bool]:
    """`after` is None where others chose too, so that what followed was not this move's doing."""
    if seat not in before.moves:
        return move, 0.0, True
    best, *_ = ranked = before.moves[seat]
    if move == best.move:
        return move, 0.0, before.is_proven
    if after is None:
        value = next((each.value for each in ranked if each.move == move), None)
        loss = 0.0 if value is None or best.value is None else best.value - value
        return best.move if loss > 0 else move, round(max(loss, 0.0), 2), False
    loss = round(before.values[seat] - after.values[seat], 2)
    return best.move if loss > 0 else move, max(loss, 0.0), before.is_proven and after.is_proven


class _Appraiser:
    def __init__(self, game: Game, spec: PlayerSpec, seconds: float, seed: int | None) -> None:
        self._game, self._spec, self._seconds, self._seed = game, spec, seconds, seed
        is_exact = exact_solver(game.rulesheet) is not None
        self._tries_left = _FAILED_PROOFS if is_exact or spec.is_timed else 0

    def appraise(self, state: State, following: _Appraisal | None) -> _Appraisal:
        game = self._game
        if game.is_terminal(state):
            return _Appraisal(game.scores(state), True, {})
        legal = game.all_legal_moves(state)
        choosers = [seat for seat, own in enumerate(legal) if len(own) > 1]
        if following and not choosers:
            return following._replace(moves={})
        players = [seat for seat in choosers if seat != game.rulesheet.chance_role]
        return (len(choosers) == 1 and self._proven(state, players)) or self._searched(
            state, players
        )

    def estimate(self, state: State) -> _Appraisal:
        """Like `appraise`, with no proof but those that the search itself comes upon."""
        tries, self._tries_left = self._tries_left, 0
        try:
            return self.appraise(state, None)
        finally:
            self._tries_left = tries

    def _proven(self, state: State, players: list[int]) -> _Appraisal | None:
        from ggp_player.search.warm_up import warm_up
        from ggp_player.solving import solve

        if not self._tries_left:
            return None
        warm_up()
        self._game.best_engine(math.inf)
        verdict = solve(self._game, self._seconds, state=state, seed=self._seed)
        if not verdict.solved or (players and not verdict.line):
            self._tries_left -= 1
            return None
        self._tries_left = _FAILED_PROOFS
        moves = {
            seat: [MoveStatistics(verdict.line[0][seat], 0, verdict.values[seat])]
            for seat in players
        }
        return _Appraisal(verdict.values, True, moves)

    def _searched(self, state: State, players: list[int]) -> _Appraisal:
        from ggp_player.search.tree import mean_goal

        game, seats = self._game, range(len(self._game.roles))
        role = game.roles[players[0]] if players else None
        found = analyse(game, state, self._spec, role=role, seconds=self._seconds, seed=self._seed)
        if search := found.search:
            values = [mean_goal(search.tree, search.root, seat) for seat in seats]
            moves = {seat: search.moves(seat) for seat in players}
            return _Appraisal(values, search.solution is not None, moves)
        # A user's player tells only its own value, so the others are taken to share the rest.
        own = found.moves[0].value
        value = NEUTRAL_GOAL if own is None else own
        rest = (BEST_GOAL - value) / max(len(seats) - 1, 1)
        values = [value if game.roles[seat] == found.role else rest for seat in seats]
        return _Appraisal(values, False, dict.fromkeys(players[:1], found.moves))
