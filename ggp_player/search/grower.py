"""The rounds that grow one tree, on one thread or several.

Threads take turns only to attach nodes. They descend and back up side by side, without locks: a
round touches each node once, so two seldom meet, and the few counts lost then do no harm.
A lost proof would, so with the solver they also take turns to back up.
"""

import contextlib
import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from gdl import Game, State
from gdl.policy import NO_ROLE
from gdl.simulator import Expansion, Handles, Simulator
from ggp_player.search import amaf, attachment, backup, descent, index, puct, recycling
from ggp_player.search import tree as trees
from ggp_player.search.batch import Batch, new_batch
from ggp_player.search.batching import GUIDED_LANES, MOST_LEAVES, Throttle, choose_shape
from ggp_player.search.effort import Effort
from ggp_player.search.evaluation import Evaluator, Leaves, random_playouts
from ggp_player.search.guided import GuidedPlayouts
from ggp_player.search.implicit_minimax import StaticEvaluation, back_up_minimax
from ggp_player.search.selection import Selection, new_selection, with_room_for_moves
from ggp_player.search.settings import SearchSettings
from ggp_player.search.tree import ARMS, INNER, NONE, ROOT, Tree
from ggp_player.search.tuning import tune, without_guidance
from ggp_player.search.user_selection import UserSelection

_FEWEST_NODES = 8
_NODES_PER_BUDGETED_PLAYOUT = 8
"""Room for what earlier moves leave in the tree, when the budget is a count."""
_MOST_ARMS_PER_NODE = 256
_LEAST_WIN = trees.NEUTRAL_GOAL + 1
"""A role that can reach only less is better off putting the end off."""
_SPARE_DIVISOR = 64
"""A little of the pool is kept for the nodes that following the match needs."""

AfterRound = Callable[[Tree, Batch, int, float], None]
"""Is told of the tree, the batch, its stops, and the share of the effort that is spent."""


@dataclass
class Worker:
    """What each thread has of its own."""

    simulator: Simulator
    batch: Batch
    scratch: Handles
    selection: Selection
    in_tree: threading.Lock = field(default_factory=threading.Lock)
    """Held while its kernels use the tree's arrays, which must not be replaced meanwhile."""


class Grower:
    def __init__(
        self,
        engine: Game,
        state: State,
        role: int,
        settings: SearchSettings,
        *,
        seeds: random.Random,
        evaluator: Evaluator,
        user_rule: UserSelection | None,
        guide: puct.Guide | None = None,
    ) -> None:
        self.engine = engine
        self._role = role
        self._settings = settings
        self._seeds = seeds
        self._evaluator = evaluator
        self._user_rule = user_rule
        self._guide = guide
        self._lock = threading.Lock()
        self._proving = threading.Lock() if settings.solver else contextlib.nullcontext()
        roles, chance = len(engine.roles), engine.rulesheet.chance_role
        is_chance = settings.chance and chance != role
        self.chance_role = chance if is_chance and chance is not None else NO_ROLE
        matches_regrets = bool(settings.mixed) and not (user_rule or guide)
        extras = {
            "amaf": settings.grave is not False,
            "regret": matches_regrets,
            "minimax": roles == 2 and not (settings.material is False and settings.learn is False),
            "prior": guide is not None,
        }
        nodes, arms = _pool_size(settings, engine, extras)
        # Recycling frees half of the pool, which must be enough for a round on every thread.
        threads = min(settings.threads, max(nodes // MOST_LEAVES, 1))
        size = min(settings.batch or MOST_LEAVES, nodes // 3 // threads)
        self.simulator = simulator = engine.simulator(nodes + 2 * size * threads)
        root = simulator.store(0, state)
        tree = trees.allocate(nodes, arms, roles, size * threads, **extras)
        self.tree = trees.with_room_for_arms(tree, len(root.legal_moves))
        attachment.plant(self.tree, root)
        self._guided: GuidedPlayouts | None = None
        self._static: StaticEvaluation | None = None
        self.study_seconds = math.inf
        """The time that `tune` was given, if it had anything to study."""
        self.tuned: SearchSettings | None = None
        simulators = [simulator, *filter(None, (simulator.sibling() for _ in range(threads - 1)))]
        rule_address = user_rule.address if user_rule else 0
        self.workers = [
            Worker(
                own,
                new_batch(self.tree.pool[first : first + size], roles),
                np.arange(first, first + size, dtype=np.int32) + np.int32(size * threads),
                new_selection(
                    settings, roles, role, seeds.getrandbits(64), rule_address, self.chance_role
                ),
            )
            for own, first in zip(simulators, range(nodes, len(tree.pool), size), strict=False)
        ]
        self.nodes_needed = size * len(self.workers) + nodes // _SPARE_DIVISOR

    @property
    def root(self) -> int:
        return int(self.tree.counters[ROOT])

    def tune(self, deadline: float) -> None:
        """Settle the playouts and the shape of a round. This must come before `grow`."""
        settings, first = self._settings, self.workers[0]
        lanes = self.simulator.lanes
        if self._guide:
            settings = replace(without_guidance(settings), leaf_playouts=1)
            lanes = min(lanes, GUIDED_LANES)
        elif self._evaluator is not random_playouts:
            settings = without_guidance(settings)
        elif self._user_rule:
            # These work through priors and the exploration constant, which are now the user's.
            settings = replace(settings, grave=False, material=False, learn=False)
        if self.simulator.survey and settings != without_guidance(settings):
            self.study_seconds = deadline - time.monotonic()
        state, seed = self.simulator.state(self.root), self._seeds.getrandbits(63)
        self.tuned, self._guided, self._static = tune(
            settings, self.simulator, state, first.scratch, seed, deadline, self.chance_role
        )
        shape = choose_shape(self.tuned, self.simulator, self.root, lanes)
        self.shape = shape._replace(leaves=min(shape.leaves, len(first.scratch)))
        self.nodes_needed -= (len(first.scratch) - self.shape.leaves) * len(self.workers)
        self._throttle = Throttle(settings, lanes, self.shape.leaves)
        if not self.tuned.grave:
            self.tree = self.tree._replace(arm_amaf=np.zeros((0, 2), np.float32))
        if not self._static:
            nothing = np.zeros(0, np.float32)
            self.tree = self.tree._replace(arm_minimax=nothing, node_minimax=nothing)
        for worker in self.workers:
            worker.selection.exploration[:] = self.tuned.exploration
            if self.simulator.survey:
                worker.selection.best_goals[:] = np.maximum(
                    self.simulator.survey.best_goals, _LEAST_WIN
                )
            if self.tuned.grave:
                reference = float(settings.grave_reference)
                worker.selection = worker.selection._replace(amaf_reference=reference)

    def grow(
        self, effort: Effort, is_outdated: Callable[[], bool], after: AfterRound | None
    ) -> None:
        """Play at least one round, and more until the effort is spent or the tree needs room."""
        if index.is_crowded(self.tree):
            index.grow(self.tree)
        first, *others = self.workers
        if self._guide:
            self._set_root_priors(self._guide, first)
        if not others or effort.playouts is not None:
            self._work(first, effort, is_outdated, after)
            return
        with ThreadPoolExecutor(len(others)) as threads:
            helpers = [
                threads.submit(self._work, each, effort, is_outdated, after) for each in others
            ]
            self._work(first, effort, is_outdated, after)
        for helper in helpers:
            helper.result()

    def _set_root_priors(self, guide: puct.Guide, worker: Worker) -> None:
        handles = np.array([self.root], np.int32)
        # No value is wanted here, so no time is given for playing on.
        leaves = self._leaves(worker, handles, 1, seed=0, deadline=0.0)
        priors = guide(leaves, worker.simulator.describe(handles)).priors
        own = np.split(priors, np.cumsum(self.tree.arm_counts[self.root])[:-1])
        if self._settings.root_mass < 1:
            own[self._role] = puct.likeliest(own[self._role], self._settings.root_mass)
        first_arm = self.tree.first_arm[self.root]
        self.tree.arm_prior[first_arm : first_arm + len(priors)] = np.concatenate(own)

    def _work(
        self,
        worker: Worker,
        effort: Effort,
        is_outdated: Callable[[], bool],
        after: AfterRound | None,
    ) -> None:
        is_caller = worker is self.workers[0]
        try:
            with self._lock:
                goes_on = is_caller or self._can_grow()
                while goes_on:
                    stops = self._play_round(worker, effort)
                    if after:
                        after(self.tree, worker.batch, stops, effort.progress)
                    goes_on = (
                        self._can_grow()
                        and not is_outdated()
                        and effort.allows_a_round(asking=is_caller)
                    )
        except BaseException:
            effort.call_off()
            raise

    def _can_grow(self) -> bool:
        tree = self.tree
        needs_room = recycling.is_full(tree, self.nodes_needed) or index.is_crowded(tree)
        return bool(tree.status[self.root] == INNER) and not needs_room

    @contextlib.contextmanager
    def _alongside_others(self) -> Iterator[None]:
        self._lock.release()
        try:
            yield
        finally:
            self._lock.acquire()

    def _play_round(self, worker: Worker, effort: Effort) -> int:
        """Select, expand, evaluate and back up. Returns the number of stops."""
        began, batch, seed = time.monotonic(), worker.batch, self._seeds.getrandbits(63)
        each = int(min(self.shape.playouts_each, effort.playouts_left))
        most = self._throttle.leaves(self.tree.visits[self.root] / each, effort.playouts is None)
        descents = int(min(most, effort.playouts_left / each))
        effort.begun += descents * each
        values, made = np.empty((0, len(self.engine.roles))), None
        static = np.empty(0)
        with self._alongside_others():
            stops, leaves = self._descend(worker, descents, each)
            if leaves and self._guide:
                values = self._attach_by_guide(self._guide, worker, leaves, seed, effort.deadline)
            elif leaves:
                expansion = _expand(worker, leaves)
                values, made = self._evaluate(worker, expansion, each, seed, effort.deadline)
                if self._static and len(values):
                    handles = batch.open_leaves[: len(values)]
                    static = self._static(worker.simulator, handles, values)
                with self._lock:
                    self._attach(batch, expansion)
            with worker.in_tree, self._proving:
                backup.back_up(self.tree, batch, worker.selection, stops, leaves, values, each)
                if self._static:
                    back_up_minimax(self.tree, batch, stops, leaves, static)
                if made is not None and len(made):
                    amaf.credit_later_moves(self.tree, batch, leaves, made, each)
        effort.round_seconds = time.monotonic() - began
        self._throttle.note_round(effort.round_seconds)
        return stops

    def _descend(self, worker: Worker, descents: int, weight: int) -> tuple[int, int]:
        if self._static and self._static.weight != worker.selection.minimax_weight:
            worker.selection = worker.selection._replace(minimax_weight=self._static.weight)
        with worker.in_tree:
            worker.selection = with_room_for_moves(worker.selection, len(self.tree.arm_move))
            tree, root = self.tree, self.tree.counters[ROOT : ROOT + 1]
            found = descent.descend(tree, worker.batch, worker.selection, root, descents, weight)
        if self._user_rule and worker.selection.user_rule_failed[0]:
            raise self._user_rule.failure()
        return found

    def _evaluate(
        self, worker: Worker, expansion: Expansion, playouts_each: int, seed: int, deadline: float
    ) -> tuple[NDArray[np.float64], NDArray[np.uint64] | None]:
        """Return the open leaves' values, and the moves of their playouts if those are noted."""
        count = attachment.gather_open_leaves(worker.batch, expansion)
        if not count:
            return np.empty((0, len(self.engine.roles))), None
        handles = worker.batch.open_leaves[:count]
        leaves = self._leaves(worker, handles, playouts_each, seed, deadline)
        if self._guided:
            return self._guided.play(leaves)
        values = self._evaluator(leaves)
        if values.shape != (count, len(self.engine.roles)):
            raise ValueError(
                f"the evaluator gave values of shape {values.shape} for {count} leaves"
            )
        return np.ascontiguousarray(values), None

    def _leaves(
        self, worker: Worker, handles: Handles, each: int, seed: int, deadline: float
    ) -> Leaves:
        return Leaves(
            worker.simulator, handles, each, seed, deadline, worker.scratch, self.chance_role
        )

    def _attach_by_guide(
        self, guide: puct.Guide, worker: Worker, leaves: int, seed: int, deadline: float
    ) -> NDArray[np.float64]:
        """Expand and attach the leaves with their priors. Returns the open ones' values."""
        batch, expansion = worker.batch, _expand(worker, leaves)
        advice = guide(self._leaves(worker, batch.spares[:leaves], 1, seed, deadline), expansion)
        with self._lock:
            self._attach(batch, expansion)
            puct.store_priors(self.tree, batch, expansion, advice.priors)
        return advice.values[expansion.legal_counts.all(axis=1)]

    def _attach(self, batch: Batch, expansion: Expansion) -> None:
        arms = len(expansion.legal_moves)
        if self.tree.counters[ARMS] + arms > len(self.tree.arm_move):
            with contextlib.ExitStack() as others_out:
                for worker in self.workers:
                    others_out.enter_context(worker.in_tree)
                self.tree = trees.with_room_for_arms(self.tree, arms)
        attachment.attach(self.tree, batch, expansion, self._settings.transpositions)

    def edge_from_root(self, arms: list[int]) -> int:
        """Return the edge of a joint move, and make it if need be. The pool must have room."""
        worker, root = self.workers[0], self.root
        batch = worker.batch
        batch.arms[1] = arms
        if index.find_edge(self.tree, root, batch.arms[1]) == NONE:
            batch.leaf_stops[0], batch.leaf_parents[0] = 1, root
            batch.leaf_moves[0] = self.tree.arm_move[self.tree.first_arm[root] + batch.arms[1]]
            self._attach(batch, _expand(worker, 1))
        return index.find_edge(self.tree, root, batch.arms[1])


def _expand(worker: Worker, leaves: int) -> Expansion:
    batch = worker.batch
    return worker.simulator.expand(
        batch.leaf_parents[:leaves], batch.leaf_moves[:leaves], batch.spares[:leaves]
    )


def _pool_size(settings: SearchSettings, engine: Game, extras: dict[str, bool]) -> tuple[int, int]:
    nodes, arms = trees.capacity_for(
        settings.memory_bytes, len(engine.roles), engine.state_bytes, **extras
    )
    if settings.nodes is not None:
        nodes = min(nodes, settings.nodes)
    elif settings.playouts_per_move is not None:
        nodes = min(nodes, _NODES_PER_BUDGETED_PLAYOUT * settings.playouts_per_move)
    nodes = max(nodes, _FEWEST_NODES)
    return nodes, max(min(arms, _MOST_ARMS_PER_NODE * nodes), nodes)
