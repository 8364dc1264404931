"""One tree, and the workers that search it: one for each thread.

Workers select and evaluate side by side. They take turns to attach leaves, and to keep count of the
budget. They back up without a lock: a round touches each node once, so two seldom meet, and the few
counts lost then do no harm. A lost proof would, so with the solver they take turns for that too.
"""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import Game, JointMove, Move
from gdl.policy import NO_ROLE, Policy
from gdl.simulator import BEST_GOAL, Expansion, Handles, Simulator
from ggp_player.search import tree as trees
from ggp_player.search.budget import MOST_LEAVES
from ggp_player.search.evaluation import Evaluation, Evaluator, Leaves, playouts_by, random_playouts
from ggp_player.search.phases import attachment, backup, descent
from ggp_player.search.proofs.solver import outright_wins
from ggp_player.search.selection import Selection, new_selection, with_room_for_moves
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.base import Round, Technique
from ggp_player.search.techniques.minimax import Minimax
from ggp_player.search.techniques.table import SPARE_SHARE, TECHNIQUES, Row
from ggp_player.search.tree import ARMS, FINAL, NONE, ROOT, UNPROVEN, index, ranking
from ggp_player.search.tree.batch import Batch, new_batch
from ggp_player.search.user_code.selection import UserSelection

_FEWEST_NODES = 8
_NODES_PER_BUDGETED_PLAYOUT = 8
"""Room for what earlier moves leave in the tree, when the budget is a count."""
_MOST_ARMS_PER_NODE = 256
_ROUND_SHARE = 0.25
"""Of the memory, the most that is set aside for one round's new arms. There is room for them even
if every move of the game is legal in every leaf. Nodes and arms get half of the rest each."""


class Capacity(NamedTuple):
    nodes: int
    arms: int
    leaves: int
    """The most in one worker's round."""
    threads: int = 1
    spare_arms: int = 0
    """For the round in which the tree becomes full."""


def capacity_for(settings: SearchSettings, engine: Game, techniques: list[Row]) -> Capacity:
    """Return the largest tree that the settings allow, if all of these techniques run."""
    blanks = [row.blank_columns(len(engine.roles)) for row in techniques]
    arm_columns, node_columns = (sum(len(each[kind]) for each in blanks) for kind in (0, 1))
    node_bytes, arm_bytes = trees.bytes_needed(len(engine.roles), node_columns, arm_columns)
    spares = settings.batch == 1 or any(row.needs_memory for row in techniques)
    memory = int(settings.memory_bytes * (1 - SPARE_SHARE * spares))
    affordable = engine.rows_within(int(_ROUND_SHARE * memory), arm_bytes)
    most_leaves = min((settings.batch or MOST_LEAVES) * settings.threads, affordable)
    half = max(memory - most_leaves * engine.move_count * arm_bytes, 0) // 2
    nodes = min(half // (node_bytes + engine.state_bytes), trees.MOST_ROWS)
    arms = min(half // arm_bytes, trees.MOST_ROWS)
    if settings.nodes is not None:
        nodes = min(nodes, settings.nodes)
    elif settings.playouts_per_move is not None:
        nodes = min(nodes, _NODES_PER_BUDGETED_PLAYOUT * settings.playouts_per_move)
    nodes = max(nodes, _FEWEST_NODES)
    # Recycling frees half of the pool, which must be enough for a round on every thread.
    threads = min(settings.threads, max(nodes // MOST_LEAVES, 1), most_leaves)
    leaves = min(settings.batch or MOST_LEAVES, nodes // 3 // threads, most_leaves // threads)
    arms = max(min(arms, _MOST_ARMS_PER_NODE * nodes), nodes)
    return Capacity(nodes, arms, leaves, threads, leaves * threads * engine.move_count)


@dataclass
class Worker:
    """What each thread has of its own."""

    simulator: Simulator
    batch: Batch
    scratch: Handles
    selection: Selection
    in_tree: threading.Lock = field(default_factory=threading.Lock)
    """Held while its kernels use the tree's arrays, which must not be replaced meanwhile."""

    def expand(self, leaves: int) -> Expansion:
        """Work out the states of the batch's leaves, in its spare handles."""
        batch = self.batch
        return self.simulator.expand(
            batch.leaf_parents[:leaves], batch.leaf_moves[:leaves], batch.spares[:leaves]
        )


class SharedTree:
    """A tree with its workers and techniques. Its methods are the phases of `uct.play_round`."""

    def __init__(
        self,
        engine: Game,
        role: int,
        settings: SearchSettings,
        capacity: Capacity,
        new_seed: Callable[[], int],
        user_rule: UserSelection | None = None,
    ) -> None:
        self.engine, self._settings, self._user_rule = engine, settings, user_rule
        self.roles, chance = len(engine.roles), engine.rulesheet.chance_role
        self.chance_role = chance if settings.chance and chance not in (None, role) else NO_ROLE
        self.lock = threading.Lock()
        self._proving = threading.Lock() if settings.solver else contextlib.nullcontext()
        self.evaluator: Evaluator = random_playouts
        self.techniques: dict[int, Technique] = {}
        """By their rows' numbers in the table, the last first."""
        nodes, arms, leaves, threads, spare_arms = capacity
        self.simulator = engine.simulator(nodes + 2 * leaves * threads)
        self.tree = trees.allocate(nodes, arms, self.roles, leaves * threads, spare_arms)
        siblings = filter(None, (self.simulator.sibling() for _ in range(threads - 1)))
        self.workers, wins = [], outright_wins(self.simulator, self.roles)
        for number, simulator in enumerate([self.simulator, *siblings]):
            first = nodes + number * leaves
            scratch = np.arange(first, first + leaves, dtype=np.int32) + np.int32(leaves * threads)
            selection = new_selection(settings, wins, role, self.chance_role, new_seed())
            batch = new_batch(self.tree.pool[first : first + leaves], self.roles)
            self.workers.append(Worker(simulator, batch, scratch, selection))

    def plant(self, roots: Expansion) -> None:
        """Make roots of the states at the first free handles of the pool."""
        self.tree = trees.with_room_for_arms(self.tree, len(roots.legal_moves))
        attachment.plant(self.tree, roots, self.simulator.unfinished_goal)

    def install(self, running: dict[str, Technique], exploration: float) -> None:
        """Give started techniques their columns in the tree, and their say in each round."""
        columns = np.full((len(TECHNIQUES), 2), NONE)
        blank_arm: list[float] = []
        blank_node: list[float] = []
        for number, row in reversed(list(enumerate(TECHNIQUES))):
            if technique := running.get(row.name):
                self.techniques[number] = technique
                columns[number] = len(blank_arm), len(blank_node)
                technique.arm_column, technique.node_column = columns[number].tolist()
                own_arm, own_node = row.blank_columns(self.roles)
                blank_arm += own_arm if technique.blank_arm is None else technique.blank_arm
                self._user_rule = technique.selection_rule or self._user_rule
                blank_node += own_node
                self.evaluator = technique.evaluator or (
                    self._steered_playouts if row.needs_playouts else self.evaluator
                )
        self.tree = trees.with_columns(self.tree, blank_node, blank_arm)
        rule = self._user_rule.address if self._user_rule else 0
        for worker in self.workers:
            worker.selection.exploration[:] = exploration
            probes = worker.selection.probes and not rule
            worker.selection = worker.selection._replace(
                columns=columns, probes=probes, user_rule=rule
            )

    def _steered_playouts(self, leaves: Leaves) -> Evaluation:
        policy = Policy()
        for technique in self.techniques.values():
            policy = technique.steer(policy, leaves.seed)
        return playouts_by(policy, leaves)

    def leaves(
        self, worker: Worker, handles: Handles, each: int, seed: int, deadline: float
    ) -> Leaves:
        return Leaves(
            worker.simulator, handles, each, seed, deadline, worker.scratch, self.chance_role
        )

    def select(
        self, worker: Worker, roots: NDArray[np.int64], descents: int, weight: int
    ) -> tuple[int, int]:
        """Fill the worker's batch. Return how many paths it has, and how many leaves."""
        for number, technique in self.techniques.items():
            worker.selection.parameters[number] = technique.parameter
            technique.before_select(self.tree, worker.batch, worker.selection)
        with worker.in_tree:
            worker.selection = with_room_for_moves(worker.selection, len(self.tree.arm_move))
            found = descent.descend(
                self.tree, worker.batch, worker.selection, roots, descents, weight
            )
        self.check_user_rule(worker)
        return found

    def check_user_rule(self, worker: Worker) -> None:
        if self._user_rule and worker.selection.user_rule_failed[0]:
            raise self._user_rule.failure()

    def attach(self, worker: Worker, expansion: Expansion) -> None:
        """Make nodes of the worker's leaves."""
        arms = len(expansion.legal_moves)
        with self.lock:
            if self.tree.counters[ARMS] + arms > len(self.tree.arm_move):
                with contextlib.ExitStack() as others_out:
                    for each in self.workers:
                        others_out.enter_context(each.in_tree)
                    self.tree = trees.with_room_for_arms(self.tree, arms)
            merges, dead_end_goal = self._settings.transpositions, self.simulator.unfinished_goal
            attachment.attach(self.tree, worker.batch, expansion, merges, dead_end_goal)

    def back_up(
        self,
        worker: Worker,
        paths: int,
        leaves: int,
        weight: int,
        values: NDArray[np.float64],
        observed: dict[int, object],
    ) -> None:
        with worker.in_tree, self._proving:
            backup.back_up(self.tree, worker.batch, worker.selection, paths, leaves, values, weight)
            finished = Round(self.tree, worker.batch, paths, leaves, weight)
            for number, technique in self.techniques.items():
                technique.back_up(finished, observed.get(number))

    def arm_move(self, arm: int) -> Move:
        return self.simulator.move(int(self.tree.arm_move[arm]))

    def arms_of(self, node: int, joint_move: JointMove) -> list[int]:
        """Return a joint move as offsets from the node's first arm."""
        first_arm = int(self.tree.first_arm[node])
        return [
            next(arm for arm in trees.arms_of(self.tree, node, role) if self.arm_move(arm) == move)
            - first_arm
            for role, move in enumerate(joint_move)
        ]

    def edge_moves(self, edge: int) -> JointMove:
        first_arm = self.tree.first_arm.item(self.tree.edge_parent.item(edge))
        return tuple([self.arm_move(first_arm + arm) for arm in self.tree.edge_arms[edge].tolist()])

    def node_values(self, nodes: NDArray[np.int32]) -> NDArray[np.float64]:
        """Return the goals [nodes, roles] that the tree expects there, or NaN if it has no idea."""
        tree = self.tree
        values = _means(tree.goal_sums[nodes], tree.visits[nodes, None])
        if (minimax := self._minimax) is not None:
            known = minimax.node_values(tree)[nodes].astype(np.float64) * BEST_GOAL
            values = np.where(np.isnan(known), values, known)
        return np.where(tree.status[nodes, None] >= FINAL, tree.proven_goals[nodes], values)

    def arm_values(self, node: int, role: int) -> NDArray[np.float64]:
        """Like `node_values`, for a role after each of its moves."""
        tree, arms = self.tree, trees.arms_of(self.tree, node, role)
        own = slice(arms.start, arms.stop)
        values = _means(tree.arm_goal_sums[own], tree.arm_visits[own])
        chooses_alone = tree.arm_counts[node].sum() == len(arms) + self.roles - 1
        if (minimax := self._minimax) is not None and chooses_alone and len(arms) > 1:
            known = minimax.arm_values(tree)[own, role].astype(np.float64) * BEST_GOAL
            values = np.where(np.isnan(known) | (tree.arm_proof[own] > UNPROVEN), values, known)
        return values

    @property
    def _minimax(self) -> Minimax | None:
        """The technique whose values take the place of the mean goals."""
        found = (each for each in self.techniques.values() if isinstance(each, Minimax))
        return next((each for each in found if each.replaces_means), None)

    def ranked_arms(self, node: int, role: int, rule: str | None = None) -> list[int]:
        arms, rule = trees.arms_of(self.tree, node, role), rule or self._settings.final_move
        offers = (each.preferences(self.tree, arms) for each in self.techniques.values())
        preferences = next(filter(None, offers), [0.0] * len(arms))
        values = np.nan_to_num(self.arm_values(node, role))
        return ranking.ranked_arms(self.tree, node, arms, values, rule, preferences)

    def credit_playouts(self, count: int) -> None:
        """Count playouts from a solved root without making them. All would take the best moves."""
        tree, root = self.tree, int(self.tree.counters[ROOT])
        tree.visits[root] += count
        tree.goal_sums[root] += count * tree.proven_goals[root]
        for role in range(self.roles):
            best = self.ranked_arms(root, role)[0]
            tree.arm_visits[best] += count
            tree.arm_goal_sums[best] += count * tree.proven_goals[root, role]

    def edge_from(self, node: int, arms: list[int]) -> int:
        """Return the edge of a joint move, and make it if need be. The pool must have room."""
        worker, batch = self.workers[0], self.workers[0].batch
        batch.arms[1] = arms
        if index.find_edge(self.tree, node, batch.arms[1]) == NONE:
            batch.leaf_paths[0], batch.leaf_parents[0] = 1, node
            batch.leaf_moves[0] = self.tree.arm_move[self.tree.first_arm[node] + batch.arms[1]]
            self.attach(worker, worker.expand(1))
        return index.find_edge(self.tree, node, batch.arms[1])


def _means(sums: NDArray[np.float64], visits: NDArray[np.float64]) -> NDArray[np.float64]:
    return sums / np.where(visits > 0, visits, np.nan)
