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

from gdl import Game, JointMove, Move, Role, State
from gdl.simulator import Simulator
from ggp_player.search import proofs
from ggp_player.search import tree as trees
from ggp_player.search.budget import Budget, RoundSize, playouts_per_leaf
from ggp_player.search.evaluation import (
    Evaluation,
    Evaluator,
    Guide,
    Leaves,
    evaluate,
    random_playouts,
)
from ggp_player.search.events import Watcher
from ggp_player.search.events.reporter import Reporter
from ggp_player.search.phases.attachment import open_handles
from ggp_player.search.quickest_win import QuickestWin
from ggp_player.search.settings import MoveStatistics, SearchSettings, Solution
from ggp_player.search.techniques import tuning
from ggp_player.search.techniques.base import Setup, Technique
from ggp_player.search.techniques.table import Row
from ggp_player.search.tree import INNER, MOST_NODES, NODES, ROOT, SOLVED, index, recycling
from ggp_player.search.user_selection import SelectionRule, UserSelection
from ggp_player.search.value_net.trainer import NetTrainer
from ggp_player.search.workers import SharedTree, Worker, capacity_for

_PAUSE_SHARE = 0.25
"""Of the time that is left, the most that freeing nodes may take."""
_STUDY_SHARE = 0.5
"""Of the time at hand, the most that choosing and starting the techniques may take."""
_MOVE_STUDY_SHARE = 0.1
_RUSHED_SECONDS = 0.5
_QUICKENING_SECONDS = 0.5
_SPARE_DIVISOR = 64
"""A little of the pool is kept for the nodes that following the match needs."""
_DEFAULT_SETTINGS = SearchSettings()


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
    """One role's search through a match: `run` it, read `moves`, then `advance` it."""

    _shared: SharedTree
    _candidates: list[Row]
    _tuned: SearchSettings | None
    _running: dict[str, Technique]
    _study_seconds: float
    _has_dead_nodes: bool
    _quickest_win: QuickestWin | None

    def __init__(
        self,
        game: Game,
        role: Role | str,
        settings: SearchSettings = _DEFAULT_SETTINGS,
        *,
        state: State | None = None,
        seed: int | None = None,
        evaluator: Evaluator = random_playouts,
        select: SelectionRule | None = None,
        watcher: Watcher | None = None,
        guide: Guide | None = None,
        trainer: NetTrainer | None = None,
        on_new_trainer: Callable[[NetTrainer], None] = lambda trainer: None,
    ) -> None:
        """A `guide` takes the place of `evaluator` and `select`.

        A `trainer` brings a value net. Without one, `on_new_trainer` may fill the net that is made.
        """
        self.trained, self._on_new_trainer = trainer, on_new_trainer
        self.game = game
        self.role = game.role_index(role)
        self.settings = settings
        self.state = game.initial_state if state is None else state
        self._evaluator = evaluator
        self._guide = guide
        self._random = random.Random(seed)
        self._user_rule = UserSelection(select) if select else None
        self._reporter = Reporter(watcher, self.role, self.edge_moves) if watcher else None
        self._begin_tree(game.best_engine(), old_root=None)

    @property
    def engine(self) -> str:
        return self._shared.engine.engine

    @property
    def tree(self) -> trees.Tree:
        return self._shared.tree

    @property
    def simulator(self) -> Simulator:
        return self._shared.simulator

    @property
    def root(self) -> int:
        return int(self.tree.counters[ROOT])

    @property
    def node_count(self) -> int:
        return int(self.tree.counters[NODES])

    @property
    def solution(self) -> Solution | None:
        """How the game ends from here with best play, once that is proven."""
        if self.tree.status[self.root] == INNER:
            return None
        goals = tuple(self.tree.proven_goals[self.root].tolist())
        return Solution(goals, int(self.tree.proven_turns[self.root]))

    @property
    def tuned_settings(self) -> SearchSettings | None:
        """The settings with the search's own choices of technique, once it has run."""
        return self._tuned

    def run(
        self,
        playouts: int | None = None,
        *,
        deadline: float = math.inf,
        longest_pause: float = math.inf,
        keep_going: Callable[[int], bool] = lambda playouts_so_far: True,
        study_share: float = _MOVE_STUDY_SHARE,
    ) -> int:
        """Search for exactly `playouts`, or until `time.monotonic()` nears `deadline`.

        `keep_going` is asked between rounds. Freeing nodes holds the search up, and for less long
        the fewer are kept; `longest_pause` bounds that. A technique that learns may first take
        `study_share` of the time. Returns the number of playouts made.
        """
        budget = Budget(playouts, deadline, keep_going)
        if self._reporter:
            self._reporter.begin_thinking()
        study_seconds = min(deadline - time.monotonic(), 2 * longest_pause)
        if self._study_seconds < min(_RUSHED_SECONDS, study_seconds / 4) and not self.solution:
            # The circuit came as a clock ran out, and its techniques were chosen blind.
            self._begin_tree(self._shared.engine, self.root)
        studied = None
        while budget.allows_a_round(asking=True):
            if self._has_better_engine():
                self._begin_tree(self.game.best_engine(), self.root)
            if self.solution:
                if playouts is not None and self.tree.status[self.root] == SOLVED:
                    proofs.credit_playouts(self._shared, playouts - budget.begun)
                    budget.begun = playouts
                break
            if self._tuned is None:
                self.tune(min(deadline - time.monotonic(), 2 * longest_pause))
            if studied is not self._shared:
                studied = self._shared
                self._study(budget, study_share)
                continue
            pause = min(longest_pause, _PAUSE_SHARE * (deadline - time.monotonic()))
            self._make_room(self._nodes_needed, pause)
            self._play_rounds(budget)
        if self._reporter:
            self._reporter.end_thinking(self.tree)
        return budget.begun

    def advance(self, moves: Sequence[Move | str]) -> None:
        """Follow the match by one joint move, and free what it leaves behind.

        In a large tree the freeing waits for the next `run`, which knows how much time there is.
        """
        joint_move = self._shared.engine.joint_move(self.state, moves)
        if recycling.is_full(self.tree, 1):
            self._make_room(1, 0.0 if self.settings.playouts_per_move is None else math.inf)
        edge = self._shared.edge_from(self.root, self._shared.arms_of(self.root, joint_move))
        if self._reporter:
            self._reporter.moved(self.tree, edge)
        self.tree.counters[ROOT] = self.tree.edge_child[edge]
        self.state = self.simulator.state(self.root)
        self._has_dead_nodes = self.settings.reuse
        if not self.settings.reuse:
            recycling.forget(self.tree)
        elif recycling.is_quick(self.tree):
            self._make_room(0, math.inf)
        if self._reporter:
            self._reporter.after_freeing(self.tree)
        if self._quickest_win:
            # The tree has only the main line of that win, and the match may have left it.
            self._adopt(self._quickest_win.known_line(self.state) if self.settings.reuse else None)

    def explore_with(self, exploration: float) -> None:
        """Give this tree's further rounds another exploration constant."""
        for worker in self._shared.workers:
            worker.selection.exploration[:] = exploration

    def return_to(self, state: State) -> None:
        """Begin a new tree at any state, with the techniques as they are."""
        tuned, running = self._tuned, self._running
        self.state = state
        self._begin_tree(self._shared.engine, self.root)
        if tuned:
            self._install(running, tuned)

    def change_settings(self, settings: SearchSettings) -> None:
        """Begin a new tree, and choose the techniques again. The value net is kept."""
        self.settings = settings
        self._begin_tree(self._shared.engine, self.root)

    def open_choices(self) -> list[Row]:
        """Return the techniques that were left to `auto`, and that a trial may switch."""
        if self.solution or self._tuned is None:
            return []
        return tuning.open_choices(self._candidates, self._setup(math.inf), self._running)

    def trainer(self) -> NetTrainer:
        """Return the value net's trainer, and make it if need be."""
        self.trained = self._setup(math.inf).trainer
        return self.trained

    def tune(self, seconds: float) -> None:
        """Settle the techniques, as the first `run` would. `seconds` limits how much is learned."""
        if any(row.needs_playouts for row in self._candidates):
            self._study_seconds = seconds
        setup = self._setup(time.monotonic() + _STUDY_SHARE * seconds)
        tuned = tuning.start_techniques(self._candidates, setup)
        self.trained = setup.trained
        self._install(setup.running, tuned)

    def quicken(
        self, deadline: float = math.inf, keep_going: Callable[[], bool] = lambda: True
    ) -> None:
        """Where a role is proven to win outright, look for its quickest win and the best defence.

        With a count of playouts this tries as many states, and otherwise it takes a moment.
        """
        solution, shared, count = self.solution, self._shared, self.settings.playouts_per_move
        if solution is None or solution.turns <= 1:
            return
        self._quickest_win = self._quickest_win or QuickestWin.of(
            shared.engine, solution.goals, shared.chance_role, count
        )
        if self._quickest_win:
            if count is None:
                deadline = min(deadline, time.monotonic() + _QUICKENING_SECONDS)
            line = self._quickest_win.line(self.state, solution.turns, deadline, keep_going)
            self._adopt(line or self._quickest_win.known_line(self.state))

    def moves(
        self, role: int | None = None, node: int | None = None, *, most: int | None = None
    ) -> list[MoveStatistics]:
        """Return a role's moves at a node, best first. By default: all of ours, at the root."""
        tree, moves = self.tree, []
        node = self.root if node is None else node
        for arm in self._shared.ranked_arms(node, self.role if role is None else role)[:most]:
            visits = int(tree.arm_visits[arm])
            value = float(tree.arm_goal_sums[arm]) / visits if visits else None
            moves.append(MoveStatistics(self._shared.arm_move(arm), visits, value))
        return moves

    def strategy(self) -> dict[Move, float]:
        """Return the chance with which we should make each move now.

        The best move has it all, unless several roles choose at once and a technique mixes.
        """
        tree, arms = self.tree, self._shared.ranked_arms(self.root, self.role)
        choosers = set(np.flatnonzero(tree.arm_counts[self.root] > 1)) - {self._shared.chance_role}
        if len(choosers) > 1 and not self.solution:
            for technique in self._shared.techniques.values():
                if chances := technique.strategy(tree, self.root, arms):
                    return {self._shared.arm_move(arm): chance for arm, chance in chances.items()}
        return {self._shared.arm_move(arms[0]): 1.0}

    def edge_moves(self, edge: int) -> JointMove:
        tree, move = self.tree, self.simulator.move
        first_arm = tree.first_arm.item(tree.edge_parent.item(edge))
        arms = tree.edge_arms[edge].tolist()
        return tuple([move(tree.arm_move.item(first_arm + arm)) for arm in arms])

    def _study(self, budget: Budget, share: float) -> None:
        for technique in self._shared.techniques.values():
            if proof := technique.study(self._root_leaf(0, budget.deadline), budget, share):
                proofs.enter_line(self._shared, [proof.best_moves], proof.goals, proof.turns)
                return

    def _adopt(self, line: list[JointMove] | None) -> None:
        """Enter a forced win from the root. Without one, stop looking."""
        if line and self._quickest_win:
            proofs.enter_line(self._shared, line, self._quickest_win.goals, len(line))
        else:
            self._quickest_win = None

    def _has_better_engine(self) -> bool:
        return self.game.best_engine() is not self._shared.engine

    def _begin_tree(self, engine: Game, old_root: int | None) -> None:
        """Start afresh at `self.state`: one engine's handles mean nothing to another."""
        plays_out = self._evaluator is random_playouts and not self._guide
        has_ucb1 = not (self._user_rule or self._guide or self.settings.variant)
        self._candidates = tuning.candidates(
            self.settings, has_playouts=plays_out and engine.engine == "circuit", has_ucb1=has_ucb1
        )
        # Only our own evaluator and rule are known to be safe on several threads.
        threads = self.settings.threads if plays_out and has_ucb1 else 1
        settings = dataclasses.replace(self.settings, threads=threads)
        capacity = capacity_for(settings, engine, self._candidates)
        new_seed = functools.partial(self._random.getrandbits, 64)
        self._shared = SharedTree(engine, self.role, settings, capacity, new_seed, self._user_rule)
        self._shared.evaluator = self._evaluator
        self._shared.plant(self.simulator.store(0, self.state))
        self._tuned, self._study_seconds, self._has_dead_nodes = None, math.inf, False
        self._quickest_win, self._running = None, {}
        if self._reporter:
            self._reporter.begin_tree(self.tree, self._shared.workers[0].batch, old_root)

    def _setup(self, deadline: float) -> Setup:
        root = self._root_leaf(self._random.getrandbits(63), deadline)
        return Setup(
            self.settings,
            self.role,
            self.state,
            root,
            self._guide,
            self.trained,
            self._on_new_trainer,
        )

    def _install(self, running: dict[str, Technique], tuned: SearchSettings) -> None:
        """Put started techniques to work in a new tree, and settle the size of a round."""
        shared, first = self._shared, self._shared.workers[0]
        self._running, self._tuned = running, tuned
        shared.install(running, tuned.exploration)
        playouts = playouts_per_leaf(tuned, self.simulator, self.root, shared.step_limit)
        useful = min([math.inf, *(each.most_leaves for each in running.values())])
        lanes = self.simulator.lanes
        self._round_size = RoundSize(tuned, playouts, lanes, useful, len(first.scratch))
        spare = int(self.tree.counters[MOST_NODES]) // _SPARE_DIVISOR
        self._nodes_needed = self._round_size.most_leaves * len(shared.workers) + spare

    def _root_leaf(self, seed: int, deadline: float) -> Leaves:
        handles = np.array([self.root], np.int32)
        return self._shared.leaves(self._shared.workers[0], handles, 1, seed, deadline)

    def _play_rounds(self, budget: Budget) -> None:
        """Play at least one round, and more until the budget is spent or the tree needs room."""
        shared, (first, *others) = self._shared, self._shared.workers
        if index.is_crowded(self.tree):
            index.grow(self.tree)
        for technique in shared.techniques.values():
            technique.prepare_root(self.tree, self._root_leaf(seed=0, deadline=0.0))
        if not others or budget.playouts is not None:
            self._work(first, budget)
            return
        with ThreadPoolExecutor(len(others)) as threads:
            helpers = [threads.submit(self._work, each, budget) for each in others]
            self._work(first, budget)
        for helper in helpers:
            helper.result()

    def _work(self, worker: Worker, budget: Budget) -> None:
        shared, is_caller = self._shared, worker is self._shared.workers[0]
        roots, has_played = self.tree.counters[ROOT : ROOT + 1], False
        try:
            while True:
                with shared.lock:
                    if (has_played or not is_caller) and not self._goes_on(budget, is_caller):
                        return
                    began, seed = time.monotonic(), self._random.getrandbits(63)
                    descents, each = self._round_size.take_from(budget, self.tree.visits[self.root])
                paths = play_round(shared, worker, roots, descents, each, seed, budget.deadline)
                with shared.lock:
                    budget.round_seconds, has_played = time.monotonic() - began, True
                    self._round_size.note_round(budget.round_seconds)
                    if self._reporter:
                        self._reporter.after_round(self.tree, worker.batch, paths, budget.progress)
        except BaseException:
            budget.is_called_off = True
            raise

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
        if self._reporter and (is_full or self._has_dead_nodes):
            self._reporter.after_freeing(self.tree)
        self._has_dead_nodes = False
