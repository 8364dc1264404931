"""Go over a game that has been played: what each move lost, and where the game turned."""

import itertools
import math
import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gdl import Game, Move
from gdl.simulator import BEST_GOAL, DEFAULT_STEP_LIMIT, NEUTRAL_GOAL
from ggp_player.analysis.adviser import Adviser, replayed, role_to_move
from ggp_player.analysis.review import Review, ReviewedMove, Stakes
from ggp_player.boards.notations.lines import read_line
from ggp_player.boards.presenter import Presenter, presenter_of
from ggp_player.errors import UsageError, warn_once
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.exact import exact_solver
from ggp_player.thinking import schedule
from ggp_player.thinking.answer import Answer, Certainty, Prospect
from ggp_player.thinking.schedule import ANALYSE, ESTIMATE, PREPARE, PROVE, Aim, Limits

DEFAULT_SECONDS = 0.5

_NOISE = 10.0
"""A smaller change between two estimates is not worth a closer look."""
_LEAST_JUMP_AT_PROOFS = 15.0
"""Where the proofs stop there is always more to learn, however well the estimates agree."""
_CONTRADICTION = 25.0
"""An estimate that is so far from what is proven shows that the estimates nearby are blind."""
_SAMPLED_GAMES, _LEAST_CORRELATION, _TURNING_SPREAD = 24, 0.99, 0.4


def review(
    game: Game,
    moves: str | Sequence[Sequence[Move | str]],
    player: str | PlayerSpec = "uct",
    *,
    seconds: float = DEFAULT_SECONDS,
    seed: int | None = 0,
    report: Callable[[Review], None] = lambda so_far: None,
) -> Review:
    """Spend `seconds` for each turn, where they tell most, and `report` after each position.

    `moves` is a line of play as `state_after` takes it, or a joint move for each turn.
    """
    reviewer = Reviewer(presenter_of(game), game, moves, parse_spec(player), seed)
    for found in reviewer.work(seconds):
        report(found)
    return found


class Reviewer:
    """Each further call of `work` looks deeper, and goes on from all that is known."""

    def __init__(
        self,
        presenter: Presenter,
        game: Game,
        moves: str | Sequence[Sequence[Move | str]],
        spec: PlayerSpec,
        seed: int | None = 0,
    ) -> None:
        if game.rulesheet.is_hidden:
            raise UsageError(
                "a game of hidden information has no review; `ggp analyse` takes one turn"
            )
        given = read_line(game, moves)[0] if isinstance(moves, str) else moves
        self._game, (self._line, self._states) = game, replayed(game, given)
        self._spec = parse_spec("optimal") if exact_solver(game.rulesheet) else spec
        self._adviser, self._stakes = Adviser(game, self._spec, seed), _stakes(presenter, game)
        self._legal = [() if game.is_terminal(s) else game.all_legal_moves(s) for s in self._states]
        self._asked = [presenter.to_move(legal) for legal in self._legal]
        self._first_player = int(game.rulesheet.chance_role == 0)
        self._answers: dict[tuple[int, int], Answer] = {}
        """By the turns that were played, and by the role that was thought for."""
        self._seconds_spent = [0.0] * len(self._states)
        self._spellings: dict[tuple[int, Move], str] = {}
        self._places = [
            place
            for place, legal in enumerate(self._legal)
            if legal and all(legal) and (max(map(len, legal)) > 1 or place == len(self._line))
        ]
        """The positions that need thought. One without a choice is worth what the next is."""

    def work(
        self, seconds: float, interrupted: Callable[[], bool] = lambda: False
    ) -> Iterator[Review]:
        """Yield the review so far after each position, and last the whole."""
        if not 0 < seconds < math.inf:
            raise UsageError(f"the time to search must be above 0 seconds, not {seconds:g}")
        began, limits = time.monotonic(), Limits(ANALYSE, interrupted=interrupted)
        if self._spec.is_timed and not (self._spec.player_class or self._spec.is_outside):
            for _ in self._where_it_tells_most(limits, seconds, began):
                yield self._review(min((time.monotonic() - began) / self._budget(seconds), 0.99))
        else:
            for done, place in enumerate(reversed(self._places)):
                self._think(place, ANALYSE, limits, seconds)
                yield self._review(done / len(self._places))
            if self._answers and all(each.value is None for each in self._answers.values()):
                warn_once(f"warning: {self._spec.label} gives no values, so it can find no mistake")
        yield self._review(0.99 if interrupted() else 1.0)

    def _where_it_tells_most(self, limits: Limits, seconds: float, began: float) -> Iterator[None]:
        """Prove from the end backwards, estimate the rest, and then go where the value jumps."""
        first_look = schedule.FIRST_ESTIMATES * seconds
        if self._places and not self._answers:  # Techniques are chosen for the game as it begins.
            self._think(self._places[0], ESTIMATE, limits, first_look)
        limits = replace(limits, seconds_in_sight=schedule.FEWEST_REVIEW_TURNS * seconds)
        while (place := self._last_unproven) is not None and limits.allow():
            self._think(place, PROVE, limits, seconds)
            yield
            if self._last_unproven == place:
                break
        unproven = self._unproven
        trial = schedule.TRIAL_OF_A_REVIEW * seconds * len(unproven)
        if trial >= schedule.FEWEST_TRIAL_SECONDS:
            self._think(unproven[0], PREPARE, limits, trial)
        for place in reversed(self._places[: len(unproven) + 1] if unproven else []):
            if limits.allow():
                self._think(place, ESTIMATE, limits, first_look)
                yield
        while (unproven := self._unproven) and limits.allow():
            if (left := began + self._budget(seconds) - time.monotonic()) < first_look:
                return
            place = max(unproven, key=self._urgency)
            more = max(3 * self._seconds_spent[place], seconds)
            more = left if left < 2 * more else more
            if place == unproven[-1]:
                self._think(place, PROVE._replace(first_spell=more), limits, more)
            else:
                for each in (self._after(place), place):
                    self._think(each, ESTIMATE, limits, more / 2)
            yield

    def _budget(self, seconds: float) -> float:
        """Proven positions cost little. While they hold no mistake, the proofs may go on longer."""
        turns = len(self._unproven) + 1
        if 0 < len(self._unproven) < len(self._places) and not self._has_proven_mistake:
            turns = max(turns, schedule.FEWEST_REVIEW_TURNS)
        return schedule.REVIEWING * seconds * turns

    @property
    def _has_proven_mistake(self) -> bool:
        places = self._places[max(len(self._unproven) - 1, 0) :]
        judged = (
            self._judged(place, seat)
            for place in places
            for seat in (self._choosers(place) if place < len(self._line) else ())
        )
        return any(loss > 0 and certainty != Certainty.ESTIMATED for _, loss, certainty in judged)

    @property
    def _unproven(self) -> list[int]:
        """The places up to the last that is not proven."""
        last = self._last_unproven
        return [] if last is None else [each for each in self._places if each <= last]

    def _think(self, place: int, aim: Aim, limits: Limits, seconds: float) -> None:
        """Where ties matter or others choose too, only one answer can compare a role's moves."""
        state, began = self._states[place], time.monotonic()
        seats = self._choosers(place) or [role_to_move(self._game, state)]
        if aim is PROVE and not self._follows_on(place):
            aim = aim._replace(values_each_move=True)
        for seat in seats:
            deadline = time.monotonic() + seconds / len(seats)
            own = Limits(
                aim, deadline, limits.interrupted, seconds_in_sight=limits.seconds_in_sight
            )
            self._answers[place, seat] = self._adviser.answer(state, seat, own, self._line[:place])
        self._seconds_spent[place] += time.monotonic() - began

    def _choosers(self, place: int) -> list[int]:
        seats = (seat for seat, own in enumerate(self._legal[place]) if len(own) > 1)
        return [seat for seat in seats if seat != self._game.rulesheet.chance_role]

    def _follows_on(self, place: int) -> bool:
        """Whether the move that was played is worth just what the next position is."""
        is_alone = sum(len(own) > 1 for own in self._legal[place]) <= 1
        return is_alone and self._game.rulesheet.seat_count <= 2

    def _after(self, place: int) -> int:
        return next((each for each in self._places if each > place), len(self._line))

    def _prospect(self, place: int, seat: int) -> Prospect:
        place = self._after(place - 1)
        if self._game.is_terminal(self._states[place]):
            return Prospect.exactly(self._game.scores(self._states[place])[seat])
        answers = (
            self._answers.get((place, each)) for each in (seat, *range(len(self._game.roles)))
        )
        if (answer := next(filter(None, answers), None)) is None:
            return Prospect()
        own, told = answer.prospects[seat], answer.value
        if own.value is None and told is not None and self._game.rulesheet.seat_count == 2:
            return Prospect(estimate=BEST_GOAL - told)  # A user's player tells only its own.
        return own

    @property
    def _last_unproven(self) -> int | None:
        unproven = (p for p in self._places if not self._prospect(p, self._first_player).proven)
        return max(unproven, default=None)

    def _urgency(self, place: int) -> float:
        before, after = (
            self._prospect(each, self._first_player).value for each in (place, place + 1)
        )
        jump = BEST_GOAL if before is None or after is None else abs(before - after)
        if place == self._last_unproven:
            jump = max(jump, _LEAST_JUMP_AT_PROOFS if self._has_proven_mistake else NEUTRAL_GOAL)
        return (jump if jump > _NOISE else jump / _NOISE) ** 2 / (self._seconds_spent[place] + 1e-3)

    def _review(self, progress: float) -> Review:
        chance, scale = self._game.rulesheet.chance_role, self._stakes.points_per_goal or 1
        turns = []
        for place, moves in enumerate(self._line):
            for seat in (seat for seat in self._asked[place] if seat != chance):
                best, loss, certainty = self._judged(place, seat)
                loss, role = round(scale * loss, 2), self._game.roles[seat]
                best = best if loss > 0 else moves[seat]
                turns.append(ReviewedMove(place + 1, role, moves[seat], best, loss, certainty))
        values = [
            self._prospect(place, self._first_player).value for place in range(len(self._states))
        ]
        proven_from = 0 if (last := self._last_unproven) is None else last + 1
        lost_by = self._lost_by(turns, proven_from) if progress == 1 else None
        found = self._line, self._states, turns, values, proven_from, lost_by
        return Review(*found, self._stakes, progress, self._spelled(turns))

    def _spelled(self, turns: list[ReviewedMove]) -> dict[tuple[int, Move], str]:
        if (presenter := presenter_of(self._game)).fen:
            named = {(each.turn, move) for each in turns for move in (each.move, each.best)}
            for turn, move in named - self._spellings.keys():
                self._spellings[turn, move] = presenter.write(move, self._states[turn - 1])
        return dict(self._spellings)

    def _judged(self, place: int, seat: int) -> tuple[Move, float, Certainty]:
        """Return the best move, and what the one that was played lost against it."""
        move, answer = self._line[place][seat], self._answers.get((place, seat))
        if len(self._legal[place][seat]) == 1:
            return move, 0.0, Certainty.PROVEN
        if answer is None or answer.value is None:
            return move, 0.0, Certainty.UNSEARCHED
        best = answer.moves[0]
        played = next((each for each in answer.moves if each.move == move), Prospect())
        after = self._prospect(place + 1, seat) if self._follows_on(place) else played
        known = played.within(after.low, after.high)
        if answer.proven and known.proven:
            return best.move, max(answer.low - known.low, 0.0), Certainty.PROVEN
        if best.low > known.high:
            return best.move, best.low - known.high, Certainty.BOUNDED
        if known.low >= answer.high:
            return move, 0.0, Certainty.PROVEN
        # Two searches must agree on a loss: that of this position, and that of the next.
        estimates = [each.estimate for each in (played, after) if each.estimate is not None]
        is_blind = any(
            each.estimate is not None and abs(each.estimate - (each.value or 0)) > _CONTRADICTION
            for each in (answer, after)
        )
        # Against others who choose too, a mean goal tells only what the search happened to meet.
        is_a_guess = len(self._choosers(place)) > 1 and best.chance is None
        if is_blind or is_a_guess or not estimates:
            return move, 0.0, Certainty.UNSEARCHED
        loss = 0.0 if best.move == move else answer.value - max(known.low, *estimates)
        return best.move, max(loss, 0.0), Certainty.ESTIMATED

    def _lost_by(self, turns: list[ReviewedMove], proven_from: int) -> ReviewedMove | None:
        if not 0 < proven_from < len(self._line) or self._stakes.points_per_goal:
            return None
        if any(each.is_certain for each in turns if each.turn >= proven_from):
            return None
        earlier = (each for each in reversed(turns) if each.turn <= proven_from)
        seats = {each: self._game.role_index(each.role) for each in itertools.islice(earlier, 8)}
        lost = (
            m for m, seat in seats.items() if self._prospect(proven_from, seat).high < NEUTRAL_GOAL
        )
        return next(lost, None)


def _stakes(presenter: Presenter, game: Game) -> Stakes:
    """Points are the stakes where random games show that the goals follow the score."""
    scores, goals, dice = [], [], random.Random(0)
    seat = int(game.rulesheet.chance_role == 0)
    for _ in range(_SAMPLED_GAMES if presenter.presentation.score else 0):
        state = game.initial_state
        for _ in range(DEFAULT_STEP_LIMIT):
            if game.is_terminal(state) or not all(legal := game.all_legal_moves(state)):
                break
            state = game.next_state(state, list(map(dice.choice, legal)))
        scores.append((presenter.presentation.scores(game.rulesheet, state) or [0, 0])[seat])
        goals.append(game.scores(state)[seat])
    if len(set(goals)) < 4 or len(set(scores)) < 2:
        return Stakes()
    if statistics.correlation(goals, scores) < _LEAST_CORRELATION:
        return Stakes()
    solver = exact_solver(game.rulesheet)
    slope = 1 / solver.in_goals(1) if solver else statistics.linear_regression(goals, scores).slope
    return Stakes(float(slope), _TURNING_SPREAD * statistics.stdev(scores))
