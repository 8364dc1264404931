"""Choose techniques in the start clock, by letting searches with and without them play each other.

A trial is made of pairs of quick games, in which each side has our role once and all the others
once. The value net goes first, since it takes the place of all the others if it wins.
"""

import dataclasses
import math
import random
import time
from collections.abc import Callable

from gdl.simulator import BEST_GOAL
from ggp_player.search.settings import SearchSettings
from ggp_player.search.uct import Search

FEWEST_SECONDS = 3.0
"""With less time than this to start, the table's rules alone decide."""

# Shares of the start clock.
_TUNING_SHARE = 0.25
_FIRST_LOOK_SHARE = 0.08
_TRAINING_SHARE = 0.45
_TRIALS_END = 0.85

_MOVES_IN_A_CLOCK = 7500
_FEWEST_MOVE_SECONDS = 0.002
_HOLDERS_TIME = 3
"""Against the challenger's. Short searches flatter what knows more and sees less, or is cheaper."""
_DECISIVE_LEAD = 2 * BEST_GOAL
_LEAD_AGAINST_A_RULE = 3 * BEST_GOAL
_RANDOM_TURNS = 2
_MEMORY_DIVISOR = 16


def choose_by_trial(search: Search, deadline: float, keep_going: Callable[[], bool]) -> None:
    """Give the search the settings that win. This leaves some time unspent."""
    started = time.monotonic()
    seconds = deadline - started
    if seconds < FEWEST_SECONDS:
        return
    if not (search.tuned_settings or search.solution):
        search.tune(_TUNING_SHARE * seconds)
    # A small game is solved by then.
    search.run(
        deadline=time.monotonic() + _FIRST_LOOK_SHARE * seconds, keep_going=lambda _: keep_going()
    )
    move_seconds = max(seconds / _MOVES_IN_A_CLOCK, _FEWEST_MOVE_SECONDS)
    trials = _Trials(search, move_seconds, started + _TRIALS_END * seconds, keep_going)
    winner = search.settings
    for row in search.open_choices():
        if not trials.have_time_for_another():
            break
        is_on = getattr(search.tuned_settings, row.name)
        challenger = dataclasses.replace(winner, **{row.name: not is_on})  # type: ignore[arg-type]
        if row.trains_the_net:
            search.trainer().train_for(_TRAINING_SHARE * seconds, trials.have_time)
            if trials.lead(challenger, winner, _DECISIVE_LEAD) > 0:
                winner = challenger
                break
        elif trials.lead(challenger, winner, _LEAD_AGAINST_A_RULE) >= _LEAD_AGAINST_A_RULE:
            winner = challenger
    if winner is not search.settings:
        search.change_settings(winner)


class _Trials:
    def __init__(
        self, search: Search, move_seconds: float, deadline: float, keep_going: Callable[[], bool]
    ) -> None:
        self._search, self._game = search, search.game.best_engine()
        self._move_seconds, self._deadline, self._keep_going = move_seconds, deadline, keep_going
        self._last_seconds = 0.0

    def have_time(self) -> bool:
        return time.monotonic() < self._deadline and self._keep_going()

    def have_time_for_another(self) -> bool:
        """In a large game even setting one up can overrun, so the last must have taken less."""
        return self.have_time() and time.monotonic() + self._last_seconds < self._deadline

    def lead(self, challenger: SearchSettings, holder: SearchSettings, enough: float) -> float:
        """Return how much more our role gains as the challenger, over the finished pairs."""
        began = time.monotonic()
        first, second = self._small_search(challenger), self._small_search(holder)
        seconds = {first: self._move_seconds, second: _HOLDERS_TIME * self._move_seconds}
        lead, seed = 0.0, 0
        while abs(lead) < enough:
            gain = self._play(first, second, seconds, seed) - self._play(
                second, first, seconds, seed
            )
            if math.isnan(gain):
                break
            lead, seed = lead + gain, seed + 1
        self._last_seconds = time.monotonic() - began
        return lead

    def _small_search(self, settings: SearchSettings) -> Search:
        small = dataclasses.replace(
            settings,
            memory_bytes=settings.memory_bytes // _MEMORY_DIVISOR,
            threads=1,
            alpha_beta=False,  # type: ignore[call-arg]
        )
        main = self._search
        role = self._game.roles[main.role]
        search = Search(self._game, role, small, state=main.state, trainer=main.trained)
        search.tune(_TUNING_SHARE * (self._deadline - time.monotonic()))
        return search

    def _play(self, ours: Search, theirs: Search, seconds: dict[Search, float], seed: int) -> float:
        """Return our role's goal, or NaN if the time runs out."""
        game, state, dice, turn = self._game, self._search.state, random.Random(seed), 0
        for search in seconds:
            search.return_to(state)
        while not game.is_terminal(state) and all(legal := game.all_legal_moves(state)):
            if not self.have_time():
                return math.nan
            moves = [dice.choice(own) for own in legal]
            for role, own in enumerate(legal):
                if len(own) > 1 and turn >= _RANDOM_TURNS and role != game.rulesheet.chance_role:
                    search = ours if role == ours.role else theirs
                    search.run(deadline=time.monotonic() + seconds[search], study_share=0)
                    moves[role] = search.moves(role)[0].move
            for search in seconds:
                search.advance(moves)
            state, turn = ours.state, turn + 1
        is_over = game.is_terminal(state)
        return game.scores(state)[ours.role] if is_over else ours.simulator.unfinished_goal
