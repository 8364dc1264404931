"""Best-first minimax on a value net, which is learned by self-play before and during the match.

A new leaf is not played out: the net values all of its children. Each node then keeps the values
of its chooser's best move, or chance's mean. Selection adds UCB1's bonus to those values, in place
of the mean goals. Where several roles choose at once, a move's value is a mean over the
others' moves.
"""

import math
from dataclasses import replace

import numpy as np

from gdl.jit import inlined, kernel, random_below, subkernel
from gdl.simulator import BEST_GOAL, Expansion, Handles
from ggp_player.search.evaluation import Evaluation, Leaves
from ggp_player.search.selection import RoleChoice, Selection, highest
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.base import Round, Setup, Slot
from ggp_player.search.techniques.minimax import Minimax
from ggp_player.search.tree import NONE, UNPROVEN, Tree
from ggp_player.search.tree.batch import Batch
from ggp_player.search.value_net.lookahead import ALL_MOVES, Valuer
from ggp_player.search.value_net.net import Values

_EXPLORATION_SHARE = 0.25
"""Of `c`. An evaluation varies far less than a playout's result."""
_MOST_MOVES = 16
"""Of a leaf's moves, a net with a policy values only so many."""
_DRAWS = 1024
_MEAN_SHARE_AMONG_MANY = 0.5
"""With three players or more, the rivals' best replies are too unsure to be counted on."""
_TAKEN = 1000.0
"""A second descent by a move that has no node yet would only make the same leaf again."""


class NetMinimax(Minimax):
    best_value, replaces_means = 1.0, True
    most_leaves = 256
    parameter = 10.0
    """A descent that is under way counts as so much worse than the move's value."""

    def start(self, setup: Setup) -> bool:
        self.trainer = setup.parts.trainer_for(setup)
        self.columns = len(setup.survey.best_goals)
        self.evaluator, self._chance_role = self._evaluate, setup.root.chance_role
        self.mean_share = _MEAN_SHARE_AMONG_MANY * (setup.players > 2)
        self._valuers: dict[int, Valuer] = {}
        return True

    def adjust(self, settings: SearchSettings) -> SearchSettings:
        exploration = _EXPLORATION_SHARE * settings.exploration
        return replace(settings, exploration=exploration, leaf_playouts=1)

    def prepare_root(self, tree: Tree, root: Leaves) -> None:
        (node,) = root.handles
        if math.isnan(tree.node_columns[node, self.node_column]):
            found = self._look_ahead(root, root.handles, root.simulator.describe(root.handles))
            _give_values(tree, root.handles, *found, self._slot)

    @staticmethod
    @subkernel
    def choose(
        tree: Tree, batch: Batch, selection: Selection, slot: Slot, choice: RoleChoice
    ) -> int:
        if math.isnan(tree.node_columns[choice.node, slot.node_column]):
            return NONE
        if choice.is_simultaneous:
            return _draw_by_values(tree, selection, slot, choice)
        return _share_by_values(tree, selection, slot, choice)

    def observe(self, leaves: Leaves, evaluation: Evaluation) -> tuple[Values, Values]:
        assert evaluation.lookahead is not None
        return evaluation.lookahead

    def back_up(self, finished: Round, observed: tuple[Values, Values] | None) -> None:
        if observed is not None:
            nodes = finished.batch.nodes[finished.batch.leaf_paths[: finished.leaves]]
            _give_values(finished.tree, nodes, *observed, self._slot)
        self.back_up_values(finished, self._chance_role)

    def warm_up(self, empty: Round, leaves: Leaves) -> None:
        self.start(Setup(SearchSettings(), 0, frozenset(), leaves))
        self.trainer.train_on(1, lambda: True)
        found = self._look_ahead(leaves, leaves.handles, leaves.simulator.describe(leaves.handles))
        self.back_up(empty, found)

    @property
    def _slot(self) -> Slot:
        return Slot(self.arm_column, self.node_column, self.parameter)

    def _evaluate(self, leaves: Leaves) -> Evaluation:
        assert leaves.expanded is not None
        handles, expansion = leaves.expanded
        values, move_values = self._look_ahead(leaves, handles, expansion, _MOST_MOVES)
        open_values = values[expansion.is_open].astype(np.float64)
        return Evaluation(BEST_GOAL * open_values, lookahead=(values, move_values))

    def _look_ahead(
        self, leaves: Leaves, handles: Handles, expansion: Expansion, most_moves: int = ALL_MOVES
    ) -> tuple[Values, Values]:
        net, thread = self.trainer.net, id(leaves.simulator)
        if thread not in self._valuers:
            self._valuers[thread] = Valuer(leaves.simulator, net, self._chance_role)
        return self._valuers[thread].look_ahead(net, handles, expansion, most_moves)[:2]


@inlined
def _share_by_values(tree: Tree, selection: Selection, slot: Slot, choice: RoleChoice) -> int:
    visits = tree.visits[choice.node] + (choice.descents + 1) / 2
    reach = selection.exploration[choice.role] * math.sqrt(math.log(visits + 1))
    for move in range(choice.moves):
        selection.shares[move] = 0
        selection.scores[move] = _score(tree, selection, slot, choice, move, reach)
    move = 0
    for _ in range(choice.descents):
        move = highest(selection.scores, choice.moves, selection.random_state)
        selection.shares[move] += 1
        tree.arm_visits[choice.first_arm + move] += 1
        selection.scores[move] = _score(tree, selection, slot, choice, move, reach)
    return move


@inlined
def _draw_by_values(tree: Tree, selection: Selection, slot: Slot, choice: RoleChoice) -> int:
    """Each move gets a random part of its bonus, so that no rival can count on the choice."""
    reach = selection.exploration[choice.role] * math.sqrt(math.log(tree.visits[choice.node] + 2))
    for move in range(choice.moves):
        arm, part = choice.first_arm + move, random_below(_DRAWS, selection.random_state) / _DRAWS
        value = BEST_GOAL * tree.arm_columns[arm, slot.arm_column + choice.role]
        selection.scores[move] = value + 2 * part * reach / math.sqrt(tree.arm_visits[arm] + 1)
    move = highest(selection.scores, choice.moves, selection.random_state)
    tree.arm_visits[choice.first_arm + move] += 1
    return move


@inlined
def _score(
    tree: Tree, selection: Selection, slot: Slot, choice: RoleChoice, move: int, reach: float
) -> float:
    arm, under_way = choice.first_arm + move, selection.shares[move]
    if tree.arm_proof[arm] != UNPROVEN:
        return -math.inf
    visits = tree.arm_visits[arm] + 1
    doubt = slot.parameter / visits if tree.arm_child[arm] != NONE else _TAKEN
    value = BEST_GOAL * tree.arm_columns[arm, slot.arm_column + choice.role]
    return float(value + reach / math.sqrt(visits) - doubt * under_way)


@kernel
def _give_values(
    tree: Tree, nodes: Handles, values: Values, move_values: Values, slot: Slot
) -> None:
    """Enter what `look_ahead` found in the nodes that have no values yet."""
    roles, first_move = values.shape[1], 0
    for row, node in enumerate(nodes):
        arms = 0
        for role in range(roles):
            arms += tree.arm_counts[node, role]
        if math.isnan(tree.node_columns[node, slot.node_column]):
            for arm in range(arms):
                for role in range(roles):
                    value = move_values[first_move + arm, role]
                    tree.arm_columns[tree.first_arm[node] + arm, slot.arm_column + role] = value
            for role in range(roles):
                tree.node_columns[node, slot.node_column + role] = values[row, role]
        first_move += arms
