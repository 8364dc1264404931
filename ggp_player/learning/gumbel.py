"""Search many positions at once, a few simulations each, so that the network sees large batches.

Below the roots this is the PUCT of `uct:model=`. At the roots it is Gumbel AlphaZero (Danihelka,
Guez, Schrittwieser and Silver, 2022), which improves on the policy however few simulations it has.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.policy import NO_ROLE
from gdl.simulator import Expansion, Handles
from ggp_player.learning.batched_game import BatchedGame, Flags
from ggp_player.networks import runs
from ggp_player.networks.choices import Choices, goes_on
from ggp_player.networks.guide import NetworkGuide, puct_constant
from ggp_player.networks.network import Network
from ggp_player.networks.runs import Counts, Places, Reals
from ggp_player.search import attachment, backup, descent, puct
from ggp_player.search import tree as trees
from ggp_player.search.batch import new_batch
from ggp_player.search.evaluation import Leaves
from ggp_player.search.selection import new_selection, with_room_for_moves
from ggp_player.search.settings import SearchSettings

_CANDIDATE_PRIOR = 1e4
"""So high that the candidates at a root are visited in turn, whatever their values."""
_VALUE_LOGITS = 5.0
"""What the best value at a root adds to a move's log-odds, against the worst."""
_LEAST_VALUE_RANGE = 1.0
"""Goals that lie closer together than this are not stretched to the full range."""


class Findings(NamedTuple):
    policy: Reals
    """For each of `Choices.moves`: better than the network's own."""
    chosen: Places
    """[n] Places in `Choices.moves`, drawn about by that policy."""
    values: Reals
    """[n, roles] After the chosen move."""


class GumbelSearch:
    def __init__(
        self,
        batched: BatchedGame,
        most_roots: int,
        simulations: int,
        generator: np.random.Generator,
    ) -> None:
        self._batched, self._simulations, self._generator = batched, simulations, generator
        self._chance_role = NO_ROLE if batched.chance_role is None else batched.chance_role
        self._nodes, roles = most_roots * (simulations + 1), len(batched.game.roles)
        self._simulator = batched.game.simulator(self._nodes + 2 * most_roots)
        self._scratch = np.arange(most_roots, dtype=np.int32) + np.int32(self._nodes + most_roots)
        self._tree = trees.allocate(self._nodes, self._nodes, roles, most_roots, prior=True)
        self._batch = new_batch(self._tree.pool[self._nodes :], roles)
        self._selection = new_selection(
            SearchSettings(), roles, 0, self._seed(), 0, self._chance_role
        )

    def search(self, network: Network, choices: Choices) -> Findings:
        guide, counts = NetworkGuide(network, self._batched.chance_role), choices.counts
        self._selection.exploration[:] = puct_constant(
            SearchSettings.exploration, network.model.spread
        )
        roots, expansion, advice = self._plant(
            guide, self._batched.simulator.flags(choices.handles)
        )
        arms = runs.spans(runs.starts(expansion.legal_counts)[roots, choices.roles], counts)
        priors, own_values = advice.priors[arms], advice.values[roots, choices.roles]
        logits = np.log(priors)
        merits = drawn = logits + self._generator.gumbel(size=len(arms))
        is_candidate, left = np.ones(len(arms), np.bool_), self._simulations
        while left:
            # Half of what is left goes to one visit each for the best so far: sequential halving.
            rounds = left if left < 4 else left // 2
            is_candidate &= runs.ranks(np.where(is_candidate, merits, -np.inf), counts) < max(
                rounds, 2
            )
            self._tree.arm_prior[arms] = _CANDIDATE_PRIOR * is_candidate
            for _ in range(rounds):
                self._play_round(guide, roots)
            gains = self._gains(arms, counts, priors, own_values)
            merits, left = drawn + gains, left - rounds
        chosen = runs.best(np.where(is_candidate, merits, -np.inf), counts)
        return Findings(
            runs.softmax(logits + gains, counts),
            chosen,
            self._values_after(arms[chosen], advice.values),
        )

    def _seed(self) -> int:
        return int(self._generator.integers(2**63))

    def _advice(self, guide: NetworkGuide, handles: Handles, expansion: Expansion) -> puct.Advice:
        leaves = Leaves(
            self._simulator, handles, 1, self._seed(), math.inf, self._scratch, self._chance_role
        )
        self._tree = trees.with_room_for_arms(self._tree, len(expansion.legal_moves))
        return guide(leaves, expansion)

    def _plant(self, guide: NetworkGuide, states: Flags) -> tuple[Places, Expansion, puct.Advice]:
        self._tree.counters[[trees.NODES, trees.ARMS, trees.EDGES]] = 0
        self._tree.pool[:] = np.arange(len(self._tree.pool))
        handles = np.arange(len(states), dtype=np.int32)
        expansion = self._simulator.store_flags(handles, states)
        advice = self._advice(guide, handles, expansion)
        attachment.plant(self._tree, expansion)
        self._tree.arm_prior[: len(advice.priors)] = advice.priors
        return handles.astype(np.int64), expansion, advice

    def _play_round(self, guide: NetworkGuide, roots: Places) -> None:
        batch, values = self._batch, np.empty((0, len(self._batched.game.roles)))
        self._selection = with_room_for_moves(self._selection, len(self._batched.vocabulary.moves))
        stops, leaves = descent.descend(self._tree, batch, self._selection, roots, 1, 1)
        if leaves:
            handles = batch.spares[:leaves]
            expansion = self._simulator.expand(
                batch.leaf_parents[:leaves], batch.leaf_moves[:leaves], handles
            )
            advice = self._advice(guide, handles, expansion)
            attachment.attach(self._tree, batch, expansion, False)
            puct.store_priors(self._tree, batch, expansion, advice.priors)
            values = advice.values[goes_on(expansion)]
        backup.back_up(self._tree, batch, self._selection, stops, leaves, values, 1)

    def _gains(self, arms: Places, counts: Counts, priors: Reals, own_values: Reals) -> Reals:
        """Turn the moves' values into log-odds. One that was not tried is taken to be ordinary."""
        visits = self._tree.arm_visits[arms]
        means = self._tree.arm_goal_sums[arms] / np.maximum(visits, 1)
        shares, total = priors * (visits > 0), runs.reduced(np.add, visits, counts)
        tried = runs.reduced(np.add, shares * means, counts) / runs.reduced(np.add, shares, counts)
        ordinary = (own_values + total * tried) / (1 + total)
        values = np.where(visits > 0, means, np.repeat(ordinary, counts))
        lowest, highest = (runs.spread(end, values, counts) for end in (np.minimum, np.maximum))
        return np.asarray(
            _VALUE_LOGITS * (values - lowest) / np.maximum(highest - lowest, _LEAST_VALUE_RANGE)
        )

    def _values_after(self, arms: Places, before: NDArray[np.float64]) -> Reals:
        """Where several roles choose, a move has no one child, and the root's value has to do."""
        children = self._tree.arm_child[arms]
        means = self._tree.goal_sums[children] / np.maximum(self._tree.visits[children], 1)[:, None]
        return np.where((children != trees.NONE)[:, None], means, before)
