"""End playouts after a few turns, in a linear evaluation that is learned from random games first.

Fluents share what is learned through their arguments: `(cell a 4 queen)` counts as itself, as a
`cell` with `queen` third, and so on. That finds the worth of a kind of piece from few positions.
"""

import itertools
from collections.abc import Sequence

import numpy as np
import scipy  # It loads `sparse` on first use, which few searches come to.
from numpy.typing import NDArray

from gdl import Term
from gdl.policy import Policy
from ggp_player.search.techniques import linear
from ggp_player.search.techniques.base import Setup, Technique

_POSITIONS = 40_000
_MOST_FEATURES = 600
_SHRINKAGE = {1: 30.0, 2: 1000.0}
"""Ridge penalties, by how many arguments a feature fixes: special cases must earn their weight."""


class Cutoff(Technique):
    def start(self, setup: Setup) -> bool:
        avoids_losses = "avoid_losses" in setup.running
        policy = Policy(avoids_losses=avoids_losses, chance_role=setup.root.chance_role)
        if (samples := linear.sample_positions(setup, _POSITIONS, policy)) is None:
            return False
        seen = np.asarray(samples.states.sum(axis=0)).ravel()
        features, penalties = _features(linear.fluents_of(setup), seen)
        fit = linear.fit_ridge(samples, features, penalties)
        self.weights = np.vstack([features @ fit[:-1], fit[-1]])
        self.step_limit = setup.settings.cutoff
        return True

    def steer(self, policy: Policy, seed: int) -> Policy:
        return policy._replace(weights=self.weights)


def _features(
    fluents: Sequence[Term], seen: NDArray[np.float64]
) -> tuple["scipy.sparse.csr_array", list[float]]:
    """Return which fluents count towards each feature [fluents, features], and its penalty."""
    members: dict[tuple[object, ...], list[int]] = {}
    for number, fluent in enumerate(fluents):
        parts = list(enumerate(fluent.args)) or [(0, fluent)]
        for fixed in _SHRINKAGE:
            for pattern in itertools.combinations(parts, fixed):
                members.setdefault((fluent.signature, *pattern), []).append(number)
    kept = sorted(members, key=lambda key: (len(key), -seen[members[key]].sum()))[:_MOST_FEATURES]
    pairs = [(number, place) for place, key in enumerate(kept) for number in members[key]]
    entries = np.ones(len(pairs)), tuple(np.array(pairs, np.int64).reshape(-1, 2).T)
    sharing = scipy.sparse.csr_array(entries, shape=(len(fluents), len(kept)))
    return sharing, [_SHRINKAGE[len(key) - 1] for key in kept]
