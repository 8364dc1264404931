"""UCT (Kocsis and Szepesvári, 2006), in batches under virtual loss."""

import dataclasses
import math
import random
import time
from collections.abc import Callable, Sequence

from gdl import Game, JointMove, Move, Role, State
from gdl.simulator import Simulator
from ggp_player.search import choosing, recycling
from ggp_player.search import tree as trees
from ggp_player.search.effort import Effort
from ggp_player.search.evaluation import Evaluator, random_playouts
from ggp_player.search.events import Watcher
from ggp_player.search.grower import Grower
from ggp_player.search.puct import Guide
from ggp_player.search.reporter import Reporter
from ggp_player.search.settings import MoveStatistics, SearchSettings, Solution
from ggp_player.search.tree import INNER, NODES, ROOT, SOLVED
from ggp_player.search.user_selection import SelectionRule, UserSelection

_PAUSE_SHARE = 0.25
_RUSHED_SECONDS = 0.5
_DEFAULT_SETTINGS = SearchSettings()


class Search:
    """One role's search through a match: `run` it, read `moves`, then `advance` it."""

    _grower: Grower
    _has_dead_nodes: bool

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
    ) -> None:
        """A `guide` takes the place of `evaluator` and `select`."""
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
        return self._grower.engine.engine

    @property
    def tree(self) -> trees.Tree:
        return self._grower.tree

    @property
    def simulator(self) -> Simulator:
        return self._grower.simulator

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
        return self._grower.tuned

    def run(
        self,
        playouts: int | None = None,
        *,
        deadline: float = math.inf,
        longest_pause: float = math.inf,
        keep_going: Callable[[int], bool] = lambda playouts_so_far: True,
    ) -> int:
        """Search for exactly `playouts`, or until `time.monotonic()` nears `deadline`.

        `keep_going` is asked between rounds. Freeing nodes holds the search up, and for less long
        the fewer are kept; `longest_pause` bounds that. Returns the number of playouts made.
        """
        effort = Effort(playouts, deadline, keep_going)
        reporter = self._reporter
        if reporter:
            reporter.begin_thinking()
        study_seconds = min(deadline - time.monotonic(), 2 * longest_pause)
        if (
            self._grower.study_seconds < min(_RUSHED_SECONDS, study_seconds / 4)
            and not self.solution
        ):
            # The circuit came as a clock ran out, and its techniques were chosen blind.
            self._begin_tree(self._grower.engine, self.root)
        while effort.allows_a_round(asking=True):
            if self._has_better_engine():
                self._begin_tree(self.game.best_engine(), self.root)
            if self.tree.status[self.root] != INNER:
                self._spend_on_the_solution(effort)
                break
            if self._grower.tuned is None:
                self._grower.tune(min(deadline, time.monotonic() + 2 * longest_pause))
            pause = min(longest_pause, _PAUSE_SHARE * (deadline - time.monotonic()))
            self._make_room(self._grower.nodes_needed, pause)
            self._grower.grow(
                effort, self._has_better_engine, reporter.after_round if reporter else None
            )
        if reporter:
            reporter.end_thinking(self.tree)
        return effort.begun

    def _spend_on_the_solution(self, effort: Effort) -> None:
        """A count of playouts is exact. Once all is proven, they would all take the best move."""
        tree, root = self.tree, self.root
        if effort.playouts is None or tree.status[root] != SOLVED:
            return
        left, effort.begun = effort.playouts_left, effort.playouts
        tree.visits[root] += left
        tree.goal_sums[root] += left * tree.proven_goals[root]
        for role in range(len(self.game.roles)):
            best = choosing.ranked_arms(tree, root, role, self.settings.final_move)[0]
            tree.arm_visits[best] += left
            tree.arm_goal_sums[best] += left * tree.proven_goals[root, role]

    def _has_better_engine(self) -> bool:
        return self.game.best_engine() is not self._grower.engine

    def advance(self, moves: Sequence[Move | str]) -> None:
        """Follow the match by one joint move, and free what it leaves behind.

        In a large tree the freeing waits for the next `run`, which knows how much time there is.
        """
        joint_move = self._grower.engine.joint_move(self.state, moves)
        if recycling.is_full(self.tree, 1):
            self._make_room(1, 0.0 if self.settings.playouts_per_move is None else math.inf)
        first_arm, chosen = int(self.tree.first_arm[self.root]), []
        for role, move in enumerate(joint_move):
            arms = trees.arms_of(self.tree, self.root, role)
            legal = [self._arm_move(arm) for arm in arms]
            chosen.append(arms[legal.index(move)] - first_arm)
        edge = self._grower.edge_from_root(chosen)
        if self._reporter:
            self._reporter.moved(self.tree, edge)
        self.tree.counters[ROOT] = self.tree.edge_child[edge]
        self.state = self.simulator.state(self.root)
        self._has_dead_nodes = True
        if not self.settings.reuse:
            self._forget()
        elif recycling.is_quick(self.tree):
            self._make_room(0, math.inf)
        if self._reporter:
            self._reporter.after_freeing(self.tree)

    def _forget(self) -> None:
        tree = self.tree
        recycling.keep_reachable(tree, math.inf)
        tree.visits[self.root] = tree.goal_sums[self.root] = 0
        for array in (
            tree.arm_visits,
            tree.arm_goal_sums,
            tree.arm_proof,
            tree.arm_amaf,
            tree.arm_regret,
        ):
            array[: tree.counters[trees.ARMS]] = 0
        tree.arm_minimax[: tree.counters[trees.ARMS]] = math.nan
        if tree.status[self.root] != trees.FINAL:
            tree.status[self.root], tree.proven_turns[self.root] = INNER, 0
        self._has_dead_nodes = False

    def moves(self, role: int | None = None, node: int | None = None) -> list[MoveStatistics]:
        """Return a role's moves at a node, best first. By default: ours, at the root."""
        tree = self.tree
        node = self.root if node is None else node
        role = self.role if role is None else role
        moves = []
        for arm in choosing.ranked_arms(tree, node, role, self.settings.final_move):
            visits = int(tree.arm_visits[arm])
            value = float(tree.arm_goal_sums[arm]) / visits if visits else None
            moves.append(MoveStatistics(self._arm_move(arm), visits, value))
        return moves

    def strategy(self) -> dict[Move, float]:
        """Return the chance with which we should make each move now. Mostly one has it all."""
        chances = choosing.strategy(
            self.tree, self.root, self.role, self.settings, self._grower.chance_role
        )
        return {self._arm_move(arm): chance for arm, chance in chances.items()}

    def edge_moves(self, edge: int) -> JointMove:
        first_arm = self.tree.first_arm[self.tree.edge_parent[edge]]
        return tuple(self._arm_move(first_arm + arm) for arm in self.tree.edge_arms[edge])

    def _arm_move(self, arm: int) -> Move:
        return self.simulator.move(int(self.tree.arm_move[arm]))

    def _make_room(self, new_nodes: int, seconds: float) -> None:
        if self._has_dead_nodes:
            recycling.free_unreachable(self.tree, seconds)
        if is_full := recycling.is_full(self.tree, new_nodes):
            recycling.make_room(self.tree, seconds)
        if self._reporter and (is_full or self._has_dead_nodes):
            self._reporter.after_freeing(self.tree)
        self._has_dead_nodes = False

    def _begin_tree(self, engine: Game, old_root: int | None) -> None:
        """Start afresh at `self.state`: one engine's handles mean nothing to another."""
        # Only our own evaluator is known to be safe on several threads.
        is_ours = self._evaluator is random_playouts and not (self._user_rule or self._guide)
        self._grower = Grower(
            engine,
            self.state,
            self.role,
            self.settings if is_ours else dataclasses.replace(self.settings, threads=1),
            seeds=self._random,
            evaluator=self._evaluator,
            user_rule=self._user_rule,
            guide=self._guide,
        )
        self._has_dead_nodes = False
        if self._reporter:
            self._reporter.begin_tree(self.tree, self._grower.workers[0].batch, old_root)
