"""The value net of one player: where it comes from, when it learns, and how it is kept."""

import dataclasses
import functools
import math
from collections.abc import Callable

import numpy as np

from gdl import Game
from gdl.circuit.engine import CircuitGame
from ggp_player.search.evaluation import Leaves
from ggp_player.search.techniques.base import Setup
from ggp_player.search.uct import Search
from ggp_player.search.value_net.trainer import NetTrainer
from ggp_player.thinking import shaping
from ggp_player.thinking.kept_nets import SavedNet, TrialResult, keep_net, kept_net
from ggp_player.thinking.schedule import LEARNING_ANEW, STUDYING_THE_BOARD, Limits

_FIRST_EVALUATIONS, _LATER_EVALUATIONS = 400, 2
"""With a count of playouts, what self-play gets for each: before the first move, and then."""
_LEAST_KEPT_SECONDS = 1.0
_LEAST_SECONDS = 0.005
"""One step of a large net could overrun a clock that leaves less than this for learning."""
_MOST_WORK_IN_SIGHT = 4
"""Times the training to come. A new group costs at once, and a start clock could not teach it."""


class Learner:
    """The net is made only when some method first needs it."""

    def __init__(self, game: Game, *, keeps: bool = False, given: SavedNet | None = None) -> None:
        """If it `keeps`, it goes on from the last match's net. One that is `given` comes first."""
        self._game, self._keeps, self._is_given = game, keeps, given is not None
        self._saved = given or (kept_net(game.rulesheet) if keeps else None)
        self.trainer: NetTrainer | None = None
        self.result: TrialResult | None = self._saved.result if self._saved else None

    @property
    def seconds(self) -> float:
        """Of all its training so far."""
        source = self.trainer or self._saved
        return source.seconds if source else 0.0

    @property
    def saved(self) -> SavedNet:
        assert self._saved and self.trainer
        return self._saved.after(self.trainer, self.result)

    def trainer_for(self, setup: Setup) -> NetTrainer:
        if self.trainer is None:
            engine, root = self._game.best_engine(), setup.root
            assert isinstance(engine, CircuitGame)
            if not self._saved or not (self._is_given or _knows_all_of(self._saved, engine)):
                deadline = Limits(deadline=root.deadline).share(STUDYING_THE_BOARD).deadline
                self._saved, self.result = shaping.new_net(engine, setup, deadline), None
            threads = min(setup.settings.threads, setup.room_for_trainers)
            self.trainer = NetTrainer(root, self._saved.wired_to(root.simulator), threads)
            self.trainer.evaluations = self._saved.evaluations
            self.trainer.seconds = self._saved.seconds
        return self.trainer

    def trainer_at(self, search: Search, deadline: float = math.inf) -> NetTrainer:
        """Return the trainer, with its new games to begin at the search's root."""
        assert search.setup
        root = _root_of(search)._replace(deadline=deadline)
        trainer = self.trainer or self.trainer_for(dataclasses.replace(search.setup, root=root))
        trainer.begin_games_at(root)
        return trainer

    def trainer_for_proofs(self, search: Search) -> NetTrainer:
        """To order moves a net must be cheap to make and to ask, so it may be a new, flat one."""
        own = self.trainer.net if self.trainer else self._saved
        is_cheap = own is not None and own.weights.groups == (1, 0)
        return self.trainer_at(search) if is_cheap else NetTrainer(_root_of(search))

    def train(self, seconds: float, keep_going: Callable[[], bool]) -> None:
        """First let the net grow to the size that suits the training that it will have had."""
        trainer = self.trainer
        assert trainer
        work = min(trainer.seconds + seconds, _MOST_WORK_IN_SIGHT * seconds) * trainer.threads
        groups = shaping.groups_for(trainer.net.shape, work)
        if groups[1] > trainer.net.weights.groups[1]:  # Only then is the sample worth its time.
            groups = shaping.groups_for(trainer.net.shape, work, self._squares_changed)
        trainer.grow(*groups)
        trainer.train_for(seconds, keep_going)

    @functools.cached_property
    def _squares_changed(self) -> float:
        return shaping.squares_changed(self._game.best_engine(), self.saved)

    def learn(self, search: Search, limits: Limits) -> None:
        trainer, count = self.trainer_at(search, limits.deadline), search.settings.playouts_per_move
        if count is not None:
            each = _LATER_EVALUATIONS if trainer.evaluations else _FIRST_EVALUATIONS
            trainer.train_on(each * count, limits.allow)
        else:
            share = max(limits.aim.learning, 0.0 if trainer.evaluations else LEARNING_ANEW)
            seconds = share * limits.seconds_left
            if seconds >= _LEAST_SECONDS or not trainer.evaluations:
                self.train(seconds, limits.allow)

    def keep(self) -> None:
        if self._keeps and self.trainer and self.trainer.seconds >= _LEAST_KEPT_SECONDS:
            keep_net(self.saved, self._game.rulesheet)


def _root_of(search: Search) -> Leaves:
    assert search.setup
    handles = np.array([search.root], np.int32)
    return search.setup.root._replace(simulator=search.shared.simulator, handles=handles)


def _knows_all_of(net: SavedNet, engine: CircuitGame) -> bool:
    """The same rules may reach other fluents from another opening."""
    return {fluent.key for fluent in engine.circuit.fluents} <= set(net.vocabulary.fluents)
