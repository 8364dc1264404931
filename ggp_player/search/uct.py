"""UCT (Kocsis and Szepesvári, 2006), in rounds.

Textbook UCT goes down to one leaf, plays it out and goes back up. A *round* does the same for a
whole batch of leaves, since the circuit plays hundreds of games for the price of one. Each descent
counts as a loss until its result is in (virtual loss), which steers the next ones elsewhere.
"""

import dataclasses
import functools
import math
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from gdl import Game, Move, Role, State
from gdl.policy import NO_ROLE
from ggp_player.search import tree as trees
from ggp_player.search.budget import Budget, RoundSize, playouts_per_leaf
from ggp_player.search.evaluation import Evaluation, Leaves, evaluate, random_playouts
from ggp_player.search.events import Watcher
from ggp_player.search.events.reporter import Reporter
from ggp_player.search.phases.attachment import open_handles
from ggp_player.search.sequential import SequentialSearch
from ggp_player.search.settings import MoveStatistics, SearchSettings, Solution
from ggp_player.search.techniques import choosing
from ggp_player.search.techniques.base import Parts, Setup, Strategy
from ggp_player.search.techniques.table import Row
from ggp_player.search.tree import FINAL, INNER, MOST_NODES, NODES, ROOT, UNPROVEN, index, recycling
from ggp_player.search.user_code.selection import UserSelection
from ggp_player.search.workers import SharedTree, Worker, capacity_for

_PAUSE_SHARE = 0.25
"""Of the time that is left, the most that freeing nodes may take."""
_STUDY_SHARE = 0.5
"""Of the time at hand, the most that choosing and starting the techniques may take."""
_RUSHED_SECONDS = 0.5
_SPARE_DIVISOR = 64
"""A little of the pool is kept for the nodes that following the match needs."""
_IN_KERNELS = {"solver", "mixed"}
"""The techniques that need no call from Python in a round."""
_DEFAULT_SETTINGS, _NO_PARTS = SearchSettings(), Parts()


def play_round(
    shared: SharedTree,
    worker: Worker,
    roots: NDArray[np.int64],
    descents: int,
    playouts_each: int,
    seed: int,
    deadline: float = math.inf,
) -> int:
    """Make `descents` from each root. Returns the number of paths in `worker.batch`."""
    # 1. Select. A descent ends in a new leaf, or at a node whose result is known.
    paths, count = shared.select(worker, roots, descents, playouts_each)
    evaluation, observed = Evaluation(np.empty((0, shared.roles))), {}
    if count:
        # 2. Expand.
        handles, expansion = worker.batch.spares[:count], worker.expand(count)
        # 3. Evaluate. Attaching the leaves comes after, as it gives their handles away.
        leaves = shared.leaves(
            worker, open_handles(handles, expansion), playouts_each, seed, deadline
        )
        if len(leaves.handles):
            leaves = leaves._replace(expanded=(handles, expansion))
            evaluation = evaluate(shared.evaluator, leaves, shared.roles)
            for number, technique in shared.techniques.items():
                observed[number] = technique.observe(leaves, evaluation)
        shared.attach(worker, expansion)
    # 4. Back up.
    shared.back_up(worker, paths, count, playouts_each, evaluation.values, observed)
    return paths


class Search:
    """One role's tree through a match: `run` it, read `moves`, then `advance` it."""

    shared: SharedTree
    candidates: list[Row]
    """The techniques that the settings allow."""
    setup: Setup | None
    """What they were started with, once the search has run."""
    tuned_settings: SearchSettings
    """The settings with the choices that were made then."""
    _study_seconds: float
    _has_dead_nodes: bool

    def __init__(
        self,
        game: Game,
        role: Role | str,
        settings: SearchSettings = _DEFAULT_SETTINGS,
        *,
        state: State | None = None,
        seed: int | None = None,
        parts: Parts = _NO_PARTS,
        watcher: Watcher | None = None,
    ) -> None:
        self.game, self.role, self.settings = game, game.role_index(role), settings
        self.state = game.initial_state if state is None else state
        self.parts, self._random = parts, random.Random(seed)
        self.playouts = 0
        """In all its runs."""
        self._user_rule = UserSelection(parts.select) if parts.select else None
        self.reporter = Reporter(watcher, self.role) if watcher else None
        self._begin_tree(game.best_engine(), old_root=None)

    @property
    def tree(self) -> trees.Tree:
        return self.shared.tree

    @property
    def root(self) -> int:
        return int(self.tree.counters[ROOT])

    @property
    def node_count(self) -> int:
        return int(self.tree.counters[NODES])

    @property
    def solution(self) -> Solution | None:
        """How the game ends from here with best play, once the tree has proven that."""
        if self.tree.status[self.root] == INNER:
            return None
        goals = tuple(self.tree.proven_goals[self.root].tolist())
        return Solution(goals, int(self.tree.proven_turns[self.root]))

    def uses(self, technique: str) -> bool:
        return self.setup is not None and technique in self.setup.running

    def get_ready(self, seconds: float) -> None:
        """Take up a better engine, and settle the techniques. `seconds` limits their study."""
        # The circuit may have come as a clock ran out, so that its techniques were chosen blind.
        was_rushed = self._study_seconds < min(_RUSHED_SECONDS, seconds / 4) and not self.solution
        if was_rushed or self._has_better_engine():
            self._begin_tree(self.game.best_engine(), self.root)
        if self.setup is None and self.tree.status[self.root] != FINAL:
            if any(row.needs_playouts for row in self.candidates):
                self._study_seconds = seconds
            deadline = time.monotonic() + _STUDY_SHARE * seconds
            root = self._root_leaf(self._random.getrandbits(63), deadline)
            setup = Setup(self.settings, self.role, self.state, root, self.parts)
            self._install(setup, choosing.start_techniques(self.candidates, setup))

    def run(
        self,
        playouts: int | None = None,
        *,
        deadline: float = math.inf,
        longest_pause: float = math.inf,
        keep_going: Callable[[], bool] = lambda: True,
        evenly_for: int = NO_ROLE,
    ) -> int:
        """Search for `playouts`, or until `time.monotonic()` nears `deadline`, or the root's proof.

        `keep_going` is asked between rounds. Freeing nodes holds the search up, and for less long
        the fewer are kept; `longest_pause` bounds that. `evenly_for` a role, each of its moves gets
        the same effort until all are proven. Returns the number of playouts made.
        """
        budget = Budget(playouts, deadline, keep_going)
        while budget.allows_a_round(asking=True):
            is_new = self.setup is None or self._has_better_engine()
            if is_new:
                self.get_ready(min(deadline - time.monotonic(), 2 * longest_pause))
            status = self.tree.status[self.root]
            if status != INNER and not self.has_unproven_moves(evenly_for):
                break
            if is_new and not budget.allows_a_round(asking=False):
                break
            pause = min(longest_pause, _PAUSE_SHARE * (deadline - time.monotonic()))
            self._make_room(self._nodes_needed, pause)
            self.tree.status[self.root] = INNER
            self._play_rounds(budget, evenly_for)
            self.tree.status[self.root] = max(status, self.tree.status[self.root])
        if self.reporter:
            self.reporter.end_thinking(self.tree)
        return budget.begun

    def advance(self, moves: Sequence[Move | str]) -> None:
        """Follow the match by one joint move, and free what it leaves behind.

        In a large tree the freeing waits for the next `run`, which knows how much time there is.
        """
        joint_move = self.shared.engine.joint_move(self.state, moves)
        self._make_room_for_one()
        edge = self.shared.edge_from(self.root, self.shared.arms_of(self.root, joint_move))
        if self.reporter:
            self.reporter.moved(self.tree, edge)
        self.tree.counters[ROOT] = self.tree.edge_child[edge]
        self.state = self.shared.simulator.state(self.root)
        self._has_dead_nodes = self.settings.reuse
        if not self.settings.reuse:
            recycling.forget(self.tree)
        elif recycling.is_quick(self.tree):
            self._make_room(0, math.inf)
        if self.reporter:
            self.reporter.after_freeing(self.tree)

    def go_to(self, state: State) -> None:
        """Make any state the root. What the tree knows of the states after it is found again."""
        if self.reporter or not (self.settings.reuse and self.settings.transpositions):
            self.restart(state)
            return
        self._make_room_for_one()
        self.state, tree = state, self.tree
        known, free = tree.pool[: self.node_count], int(tree.pool[self.node_count])
        found = self.shared.simulator.store(free, state)
        if not len(same := known[tree.state_hash[known] == found.hashes[0]]):
            self.shared.plant(found)
        self.tree.counters[ROOT] = same[0] if len(same) else free

    def restart(self, state: State, settings: SearchSettings | None = None) -> None:
        """Begin a new tree at any state. Only new `settings` have the techniques chosen again."""
        setup, self.state, self.settings = self.setup, state, settings or self.settings
        self._begin_tree(self.shared.engine, self.root)
        if setup and not settings:
            self._install(setup, self.tuned_settings)

    def moves(self, role: int | None = None) -> list[MoveStatistics]:
        """Return a role's moves at the root, best first. By default they are ours."""
        role = self.role if role is None else role
        first = trees.arms_of(self.tree, self.root, role).start
        values = self.shared.arm_values(self.root, role).tolist()
        return [
            MoveStatistics(
                self.shared.arm_move(arm),
                int(self.tree.arm_visits[arm]),
                None if math.isnan(values[arm - first]) else values[arm - first],
            )
            for arm in self.shared.ranked_arms(self.root, role)
        ]

    def strategy(self, role: int) -> Strategy | None:
        """Return how a role should mix its moves, if several choose and a technique knows."""
        shared, tree = self.shared, self.tree
        choosers = set(np.flatnonzero(tree.arm_counts[self.root] > 1)) - {shared.chance_role}
        techniques = shared.techniques.values() if len(choosers) > 1 else ()
        return next(
            filter(None, (each.strategy(tree, self.root, role) for each in techniques)), None
        )

    def explore(self, boldness: float) -> None:
        """Make the exploration constant so many times its usual size."""
        for worker in self.shared.workers if self.setup else ():
            worker.selection.exploration[:] = boldness * self.tuned_settings.exploration

    def has_unproven_moves(self, role: int) -> bool:
        """Where several roles choose, a root is solved only once all its children are."""
        tree, root = self.tree, self.root
        if role == NO_ROLE or tree.status[root] == FINAL:
            return False
        arms = trees.arms_of(tree, root, role)
        chooses_alone = tree.arm_counts[root].sum() == len(arms) + self.shared.roles - 1
        return (
            chooses_alone and len(arms) > 1 and UNPROVEN in tree.arm_proof[arms.start : arms.stop]
        )

    def _make_room_for_one(self) -> None:
        if recycling.is_full(self.tree, 1):
            self._make_room(1, 0.0 if self.settings.playouts_per_move is None else math.inf)

    def _has_better_engine(self) -> bool:
        return self.game.best_engine() is not self.shared.engine

    def _begin_tree(self, engine: Game, old_root: int | None) -> None:
        """Start afresh at `self.state`: one engine's handles mean nothing to another."""
        evaluator, guide = self.parts.evaluator, self.parts.guide
        plays_out = evaluator is random_playouts and not guide
        has_ucb1 = not (self._user_rule or guide or self.settings.variant)
        self.candidates = choosing.candidates(
            self.settings, has_playouts=plays_out and engine.engine == "circuit", has_ucb1=has_ucb1
        )
        # Only our own evaluator and rule are known to be safe on several threads.
        threads = self.settings.threads if plays_out and has_ucb1 else 1
        settings = dataclasses.replace(self.settings, threads=threads)
        capacity = capacity_for(settings, engine, self.candidates)
        new_seed = functools.partial(self._random.getrandbits, 64)
        self.shared = SharedTree(engine, self.role, settings, capacity, new_seed, self._user_rule)
        self.shared.evaluator = evaluator
        self.shared.plant(self.shared.simulator.store(0, self.state))
        self.setup, self._study_seconds, self._has_dead_nodes = None, math.inf, False
        if self.reporter:
            self.reporter.begin_tree(self.shared, old_root)

    def _install(self, setup: Setup, tuned: SearchSettings) -> None:
        """Put started techniques to work in a new tree, and settle the size of a round."""
        shared, first = self.shared, self.shared.workers[0]
        self.setup, self.tuned_settings = setup, tuned
        shared.install(setup.running, tuned.exploration)
        playouts = playouts_per_leaf(tuned, shared.simulator, self.root)
        useful = min([math.inf, *(each.most_leaves for each in setup.running.values())])
        lanes = shared.simulator.lanes
        self._round_size = RoundSize(tuned, playouts, lanes, useful, len(first.scratch))
        spare = int(self.tree.counters[MOST_NODES]) // _SPARE_DIVISOR
        self._nodes_needed = self._round_size.most_leaves * len(shared.workers) + spare
        is_one_by_one = tuned.batch == playouts == len(shared.workers) == 1
        is_in_kernels = shared.evaluator is random_playouts and setup.running.keys() <= _IN_KERNELS
        self._sequential = (
            SequentialSearch(shared, setup.spare_bytes, merges=tuned.transpositions)
            if is_one_by_one and is_in_kernels and shared.simulator.survey
            else None
        )

    def _root_leaf(self, seed: int, deadline: float) -> Leaves:
        handles = np.array([self.root], np.int32)
        return self.shared.leaves(self.shared.workers[0], handles, 1, seed, deadline)

    def _play_rounds(self, budget: Budget, even_role: int) -> None:
        """Play at least one round, and more until the budget is spent or the tree needs room."""
        shared, (first, *others) = self.shared, self.shared.workers
        for worker in shared.workers:
            worker.selection.even_role[0] = even_role
        if index.is_crowded(self.tree):
            index.grow(self.tree)
        for technique in shared.techniques.values():
            technique.prepare_root(self.tree, self._root_leaf(seed=0, deadline=0.0))
        if self._sequential:
            self._iterate(self._sequential, budget)
            return
        if not others or budget.playouts is not None:
            self._work(first, budget)
            return
        with ThreadPoolExecutor(len(others)) as threads:
            helpers = [threads.submit(self._work, each, budget) for each in others]
            self._work(first, budget)
        for helper in helpers:
            helper.result()

    def _work(self, worker: Worker, budget: Budget) -> None:
        shared, is_caller = self.shared, worker is self.shared.workers[0]
        roots, has_played = self.tree.counters[ROOT : ROOT + 1], False
        try:
            while True:
                with shared.lock:
                    if (has_played or not is_caller) and not self._goes_on(budget, is_caller):
                        return
                    began, seed = time.monotonic(), self._random.getrandbits(63)
                    descents, each = self._round_size.take_from(budget, self.tree.visits[self.root])
                    self.playouts += descents * each
                paths = play_round(shared, worker, roots, descents, each, seed, budget.deadline)
                with shared.lock:
                    budget.round_seconds, has_played = time.monotonic() - began, True
                    self._round_size.note_round(budget.round_seconds)
                    if self.reporter:
                        self.reporter.after_round(self.tree, worker.batch, paths, budget.progress)
        except BaseException:
            budget.is_called_off = True
            raise

    def _iterate(self, sequential: SequentialSearch, budget: Budget) -> None:
        batch, move_count = self.shared.workers[0].batch, self.game.move_count
        while True:
            room = max(recycling.room(self.tree, self._nodes_needed, move_count), 1)
            began = time.monotonic()
            done, paths = sequential.play(1 if self.reporter else min(room, budget.playouts_left))
            budget.round_seconds = time.monotonic() - began
            budget.begun, self.playouts = budget.begun + done, self.playouts + done
            if self.reporter:
                self.reporter.after_round(self.tree, batch, paths, budget.progress)
            if not self._goes_on(budget, is_caller=True):
                return

    def _goes_on(self, budget: Budget, is_caller: bool) -> bool:
        tree = self.tree
        needs_room = recycling.is_full(tree, self._nodes_needed) or index.is_crowded(tree)
        is_over = needs_room or tree.status[self.root] != INNER or self._has_better_engine()
        return not is_over and budget.allows_a_round(asking=is_caller)

    def _make_room(self, new_nodes: int, seconds: float) -> None:
        if self._has_dead_nodes:
            recycling.free_unreachable(self.tree, seconds)
        if is_full := recycling.is_full(self.tree, new_nodes):
            recycling.make_room(self.tree, seconds)
        if self.reporter and (is_full or self._has_dead_nodes):
            self.reporter.after_freeing(self.tree)
        self._has_dead_nodes = False
