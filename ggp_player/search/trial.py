"""Find out in the start clock whether the value net or playouts suit a game, by letting them play.

The trial is made of pairs of quick games, in which each side has our role once and all the others
once. Short searches flatter the net, which knows more and sees less, so playouts get more time.
"""

import dataclasses
import random
import time
from collections.abc import Callable

from gdl import Game, State
from gdl.simulator import BEST_GOAL
from ggp_player.search.settings import SearchSettings
from ggp_player.search.uct import Search

FEWEST_SECONDS = 3.0
"""With less time than this to start, playouts are used."""
_TUNING_SHARE = 0.25
_FIRST_LOOK_SHARE = 0.02
_TRAINING_SHARE = 0.5
_PLAYING_SHARE = 0.3
_MOVE_SECONDS = 0.002
_PLAYOUTS_HANDICAP = 3
_DECISIVE_LEAD = 2 * BEST_GOAL
_RANDOM_TURNS = 2
_MEMORY_DIVISOR = 16


def choose_by_trial(search: Search, deadline: float, keep_going: Callable[[], bool]) -> None:
    """Train a net, and have the search use it if it wins. This leaves some time unspent."""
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
    trainer = search.trainer_on_trial()
    if trainer is None:
        return
    trainer.train_for(_TRAINING_SHARE * seconds, keep_going)
    end = started + (_TRAINING_SHARE + _PLAYING_SHARE) * seconds
    small = dataclasses.replace(
        search.settings,
        memory_bytes=search.settings.memory_bytes // _MEMORY_DIVISOR,
        threads=1,
        alpha_beta=False,  # type: ignore[call-arg]
    )
    game, state = search.game.best_engine(), search.state
    net, playouts = (
        Search(game, game.roles[search.role], _with_net(small, each), state=state, trainer=trainer)
        for each in (True, False)
    )
    lead = _Trial(game, state, lambda: time.monotonic() < end and keep_going()).lead(
        net, playouts, end
    )
    if lead > 0:
        search.change_settings(_with_net(search.settings, True))


def _with_net(settings: SearchSettings, is_on: bool) -> SearchSettings:
    return dataclasses.replace(settings, value_net=is_on)  # type: ignore[call-arg]


class _Trial:
    def __init__(self, game: Game, start: State, keep_going: Callable[[], bool]) -> None:
        self._game, self._start, self._keep_going = game, start, keep_going

    def lead(self, net: Search, playouts: Search, deadline: float) -> float:
        """Return how much more our role gains with the net, over the pairs that are finished."""
        seconds = {net: _MOVE_SECONDS, playouts: _PLAYOUTS_HANDICAP * _MOVE_SECONDS}
        for search in seconds:
            search.tune(_TUNING_SHARE * (deadline - time.monotonic()))
        lead, seed = 0.0, 0
        while abs(lead) < _DECISIVE_LEAD:
            with_net = self._play(net, playouts, seconds, seed)
            without = self._play(playouts, net, seconds, seed)
            if with_net is None or without is None:
                break
            lead, seed = lead + with_net - without, seed + 1
        return lead

    def _play(
        self, ours: Search, theirs: Search, seconds: dict[Search, float], seed: int
    ) -> float | None:
        """Return our role's goal, or None if the time runs out."""
        game, state, dice, turn = self._game, self._start, random.Random(seed), 0
        for search in seconds:
            search.return_to(state)
        while not game.is_terminal(state) and all(legal := game.all_legal_moves(state)):
            if not self._keep_going():
                return None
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
