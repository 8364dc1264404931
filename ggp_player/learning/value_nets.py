"""Train the value net that `uct` learns in a start clock, for as long as one likes."""

import contextlib
import dataclasses
import logging
import math
import time
from collections.abc import Callable
from pathlib import Path

import gdl
from gdl import Rulesheet
from ggp_player.errors import UsageError
from ggp_player.learning.settings import DEFAULT_MINUTES, OnProgress, Training, no_progress
from ggp_player.learning.strength import StrengthCurve
from ggp_player.players.resources import DEFAULT_MEGABYTES
from ggp_player.plumbing.cores import available_cores
from ggp_player.plumbing.files import read_bytes, reserved
from ggp_player.plumbing.outputs import has_content
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.table import TECHNIQUE_KEYS
from ggp_player.search.uct import Search
from ggp_player.search.warm_up import warm_up
from ggp_player.thinking.kept_nets import FORMAT, SavedNet, keep_net, kept_net, parse_net
from ggp_player.thinking.learner import Learner
from ggp_player.thinking.schedule import FEWEST_TRIAL_SECONDS, Limits
from ggp_player.thinking.thinker import Thinker
from ggp_player.thinking.trial import Trial

_logger = logging.getLogger(__name__)

_SAVING_SECONDS = 10.0
_MEASURED_AT = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1.0)
"""Shares of a run."""
_SHORTEST_STAGE = 1.0
_SPARRING_SHARE, _LEAST_SPARRING_SECONDS = 0.008, 0.5
"""Of a run's time, for each point of the curve."""
_TRIAL_SHARE, _LONGEST_TRIAL = 0.1, 30.0
_SETTINGS = SearchSettings(
    memory_bytes=DEFAULT_MEGABYTES * 2**20,
    **{name: key.default for name, key in TECHNIQUE_KEYS.items()},
)


def train_value_net(
    rulesheet: Rulesheet,
    settings: Training,
    out: Path | None = None,
    *,
    threads: int | None = None,
    restart: bool = False,
    on_progress: OnProgress = no_progress,
    enough: Callable[[], bool] = lambda: False,
) -> SavedNet:
    """Go on from the net at `out`, or else from the one that is kept for these rules.

    The minutes are those of learning. Measuring it takes a little more. Learning ends early
    once it has been `enough`.
    """
    seconds = 60 * (settings.minutes or DEFAULT_MINUTES)
    taken = f"another training run is writing {out}; wait for it, or choose another name"
    with reserved(out, taken) if out else contextlib.nullcontext():
        earlier = None if restart else kept_net(rulesheet)
        if out and has_content(FORMAT.output.claim(out)) and not restart:
            earlier = parse_net(read_bytes(out), str(out))
            earlier.vocabulary.check(rulesheet, str(out))
        learner, search = _pupil(rulesheet, earlier, threads or available_cores(), settings.seed)
        run = _Run(learner, search, out, replaces_a_better=restart)
        try:
            seconds = run.learn(seconds, on_progress, enough)
            run.hold_trial(min(max(_TRIAL_SHARE * seconds, FEWEST_TRIAL_SECONDS), _LONGEST_TRIAL))
        finally:
            net = run.save()
        return net


def _pupil(
    rulesheet: Rulesheet, earlier: SavedNet | None, threads: int, seed: int
) -> tuple[Learner, Search]:
    if rulesheet.is_hidden:
        raise UsageError(f"{rulesheet.source} hides information, and a value net must see all")
    game = gdl.load(rulesheet, "circuit")
    if game.is_terminal(game.initial_state) or not all(game.all_legal_moves(game.initial_state)):
        raise UsageError(
            f"{rulesheet.source} is over before it begins, so there is nothing to learn"
        )
    learner, role = Learner(game, given=earlier), game.roles[rulesheet.chance_role == 0]
    learner.result, settings = None, dataclasses.replace(_SETTINGS, threads=threads)
    # A run that goes on must not play the last one's games again.
    seed += earlier.evaluations if earlier else 0
    search = Thinker(game, role, settings, seed=seed, learner=learner).search
    warm_up()
    search.get_ready(math.inf)
    if not (search.setup and search.setup.room_for_trainers):
        raise UsageError(f"{rulesheet.source} has too many fluents and moves for a value net")
    learner.result = earlier.result if earlier else None
    return learner, search


class _Run:
    def __init__(
        self, learner: Learner, search: Search, out: Path | None, *, replaces_a_better: bool
    ) -> None:
        self._learner, self._search, self._out = learner, search, out
        self._trainer, self._replaces_a_better = learner.trainer_at(search), replaces_a_better
        self._curve = StrengthCurve(search.game, learner.saved.curve, self._trainer.evaluations)
        if self._trainer.evaluations:
            self._curve.go_on_from(self._trainer.net, self._trainer.seconds)
        self._next_saving = time.monotonic() + _SAVING_SECONDS

    def learn(self, seconds: float, on_progress: OnProgress, enough: Callable[[], bool]) -> float:
        """Return for how long it learned."""
        trainer, before, pause = self._trainer, self._trainer.seconds, 0.0

        def keep_going() -> bool:
            if time.monotonic() > self._next_saving:
                self.save()
            done = trainer.seconds - before
            on_progress("seconds", done, seconds, f"{trainer.positions:,} positions")
            return done < pause and not enough()

        for share in _MEASURED_AT:
            if share == 1 or min(share * seconds - pause, (1 - share) * seconds) >= _SHORTEST_STAGE:
                pause = share * seconds
                self._learner.train(before + seconds - trainer.seconds, keep_going)
                self._measure(max(_SPARRING_SHARE * seconds, _LEAST_SPARRING_SECONDS))
                self.save()
            if enough():
                break
        return trainer.seconds - before

    def hold_trial(self, seconds: float) -> None:
        before, self._learner.result = self._learner.result, None
        try:
            Trial(self._search, self._learner, seconds, trains=False).work(Limits())
        finally:
            self._learner.result = self._learner.result or before

    def save(self) -> SavedNet:
        net = self._learner.saved._replace(curve=self._curve.points)
        keep_net(net, self._search.game.rulesheet, replaces_a_better=self._replaces_a_better)
        if self._out:
            FORMAT.output.write(self._out, net.to_bytes())
        self._next_saving = time.monotonic() + _SAVING_SECONDS
        return net

    def _measure(self, seconds_to_spar: float) -> None:
        seconds = self._trainer.seconds
        score = self._curve.measure(self._trainer.net, seconds, seconds_to_spar)
        if (points := self._curve.points) and points[-1].seconds == seconds:
            against = "" if score is None else f", and {score:.0%} against plain playouts"
            _logger.info("%s%s", points[-1], against)
