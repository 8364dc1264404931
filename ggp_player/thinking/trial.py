"""Choose between the value net and playouts, by letting them play each other.

A trial is made of pairs of quick games, in which each side has our role once and all the others
once.
"""

import math
import random
import time
from collections.abc import Generator, Iterator
from dataclasses import replace

from gdl.simulator import BEST_GOAL
from ggp_player.search.settings import SearchSettings
from ggp_player.search.uct import Search
from ggp_player.thinking.kept_nets import TrialResult
from ggp_player.thinking.learner import Learner
from ggp_player.thinking.schedule import TRIAL_END, TRIAL_TRAINING, TRIAL_TUNING, Limits

_MOVES_IN_A_TRIAL = 7500
_FEWEST_MOVE_SECONDS = 0.002
_PLAYOUTS_TIME = 3
"""Against the net's. Short searches flatter what knows more and sees less."""
_DECISIVE_LEAD = 3 * BEST_GOAL
_RANDOM_TURNS = 2
_MEMORY_DIVISOR = 16

_Steps = Generator[None, None, float]


class Trial:
    """It may be spread over several moves, so it counts only the seconds in which it works."""

    def __init__(self, search: Search, learner: Learner, seconds: float, *, trains: bool) -> None:
        self._search, self._learner, self._start = search, learner, search.state
        self._game, self._seconds = search.game.best_engine(), seconds
        self._move_seconds = max(seconds / _MOVES_IN_A_TRIAL, _FEWEST_MOVE_SECONDS)
        self._limits, self._spent, self._began = Limits(), 0.0, 0.0
        self._steps: Iterator[None] | None = self._choose(trains)

    @property
    def is_over(self) -> bool:
        return self._steps is None

    def work(self, limits: Limits) -> None:
        self._limits, self._began = limits, time.monotonic()
        for _ in self._steps or ():
            if not limits.allow():
                break
        else:
            self._steps = None
        self._spent += time.monotonic() - self._began

    @property
    def _seconds_left(self) -> float:
        return TRIAL_END * self._seconds - self._spent - (time.monotonic() - self._began)

    def _choose(self, trains: bool) -> Iterator[None]:
        search, learner = self._search, self._learner
        trainer = learner.trainer_at(search, self._limits.deadline)
        total = trainer.seconds + trains * TRIAL_TRAINING * self._seconds
        while trainer.seconds < total:
            learner.train(total - trainer.seconds, self._limits.allow)
            yield
        is_due = learner.result is None or learner.result.is_outgrown(trainer.seconds)
        if is_due and not math.isnan(lead := (yield from self._lead())):
            learner.result = TrialResult(lead > 0, trainer.seconds)
        has_won = bool(learner.result and learner.result.beats_playouts)
        if has_won != search.uses("value_net"):
            search.restart(search.state, _with_net(search.settings, has_won))

    def _lead(self) -> _Steps:
        """Return how much more our role gains by the net; NaN if no pair was finished."""
        net, playouts = self._small_search(True), self._small_search(False)
        seconds = {net: self._move_seconds, playouts: _PLAYOUTS_TIME * self._move_seconds}
        gains: list[float] = []
        while abs(sum(gains)) < _DECISIVE_LEAD:
            by_net = yield from self._play(net, playouts, seconds, len(gains))
            by_playouts = yield from self._play(playouts, net, seconds, len(gains))
            if math.isnan(by_net - by_playouts):
                break
            gains.append(by_net - by_playouts)
        return sum(gains) if gains else math.nan

    def _small_search(self, uses_net: bool) -> Search:
        settings = _with_net(self._search.settings, uses_net)
        small = replace(settings, memory_bytes=settings.memory_bytes // _MEMORY_DIVISOR, threads=1)
        role = self._game.roles[self._search.role]
        parts = self._search.parts._replace(lends_a_net=True)
        search = Search(self._game, role, small, state=self._start, parts=parts)
        search.get_ready(min(TRIAL_TUNING * self._seconds_left, self._limits.seconds_left))
        return search

    def _play(
        self, ours: Search, theirs: Search, seconds: dict[Search, float], seed: int
    ) -> _Steps:
        """Return our role's goal, or NaN if the time runs out."""
        game, state, dice, turn = self._game, self._start, random.Random(seed), 0
        for search in seconds:
            search.restart(state)
        while not game.is_terminal(state) and all(legal := game.all_legal_moves(state)):
            if self._seconds_left <= 0:
                return math.nan
            yield
            moves = [dice.choice(own) for own in legal]
            for role, own in enumerate(legal):
                if len(own) > 1 and turn >= _RANDOM_TURNS and role != game.rulesheet.chance_role:
                    search = ours if role == ours.role else theirs
                    search.run(deadline=time.monotonic() + seconds[search])
                    moves[role] = search.moves(role)[0].move
            for search in seconds:
                search.advance(moves)
            state, turn = ours.state, turn + 1
        is_over = game.is_terminal(state)
        return game.scores(state)[ours.role] if is_over else ours.shared.simulator.unfinished_goal


def _with_net(settings: SearchSettings, is_on: bool) -> SearchSettings:
    return replace(settings, value_net=is_on)  # type: ignore[call-arg]
