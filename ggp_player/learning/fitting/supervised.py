"""Learn from a fixed set of labelled positions."""

import functools
import math

import numpy as np

from gdl.runs import Places
from ggp_player.learning.checkpoints import Checkpoints
from ggp_player.learning.fitting.trainer import Trainer, rate_share
from ggp_player.learning.positions import Positions
from ggp_player.learning.settings import OnProgress
from ggp_player.networks.network import Network

_CURVE_POINTS = 25
_MOST_VALIDATED = 10_000
_SAMPLED_VALUES = 100_000


def split_by_game(positions: Positions, share: float, seed: int) -> tuple[Places, Places]:
    """Return the rows to learn from, and those of whole games that are held out."""
    games, sizes = np.unique(positions.games, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(games))
    wanted = min(share * len(positions), _MOST_VALIDATED)
    count = int(np.searchsorted(np.cumsum(sizes[order]), wanted)) + 1 if share else 0
    is_held = np.isin(positions.games, games[order[: min(count, len(games) - 1)]])
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def fit(
    trainer: Trainer, positions: Positions, checkpoints: Checkpoints, on_progress: OnProgress
) -> Network:
    """Return the network after `settings.epochs` passes over the positions.

    Each step depends on the seed and its number alone, so a resumed run ends as any other.
    """
    settings = trainer.settings
    rows, held_out = split_by_game(positions, settings.validation, settings.seed)
    unseen = positions.take(held_out)
    sample = positions.take(rows[:: 1 + len(rows) // _SAMPLED_VALUES])
    steps_an_epoch = math.ceil(len(rows) / settings.batch)
    steps = math.ceil(settings.epochs * steps_an_epoch)
    points = np.unique(np.linspace(0, steps, _CURVE_POINTS + 1).astype(int)).tolist()

    @functools.lru_cache(maxsize=1)
    def shuffled(epoch: int) -> Places:
        order = np.random.default_rng([settings.seed, epoch]).permutation(rows)
        return np.resize(order, (steps_an_epoch, settings.batch))

    first, remark = 0, ""
    if saved := checkpoints.load("fitting"):
        first, trainer.curve = saved[0]["steps"], saved[0]["curve"]
        trainer.learner.restore(saved[1])
    for done in range(first + 1, steps + 1):
        epoch, place = divmod(done - 1, steps_an_epoch)
        generator = np.random.default_rng([settings.seed, epoch, place])
        trainer.learn_from(
            positions.take(shuffled(epoch)[place]), generator, rate_share(done / steps)
        )
        if done in points:
            point = trainer.add_point(
                done - points[points.index(done) - 1], trainer.network(sample), unseen
            )
            kind = "validation" if "validation" in point else "training"
            remark = f"{kind} top-1 {point[kind]['top1']:.1%}"
        if checkpoints.is_due or done == steps:
            checkpoints.save(
                "fitting", {"steps": done, "curve": trainer.curve}, trainer.learner.snapshot()
            )
        on_progress("steps", done, steps, remark)
    return trainer.network(sample)
