"""What a technique is: a subclass of `Technique` that overrides the hooks which it needs."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gdl import State
from gdl.policy import NO_ROLE, Policy, Survey
from ggp_player.search.evaluation import Evaluation, Evaluator, Guide, Leaves, random_playouts
from ggp_player.search.selection import RoleChoice, Selection
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.table import SPARE_SHARE
from ggp_player.search.techniques.traits import Traits, measure_traits
from ggp_player.search.tree import NONE, Tree
from ggp_player.search.tree.batch import Batch
from ggp_player.search.user_code.selection import SelectionRule, UserSelection
from ggp_player.search.value_net.trainer import NetTrainer


class Parts(NamedTuple):
    """What a search is given from outside, in place of its own."""

    evaluator: Evaluator = random_playouts
    select: SelectionRule | None = None
    guide: Guide | None = None
    """It takes the place of both of those."""
    trainer_for: "Callable[[Setup], NetTrainer]" = lambda setup: NetTrainer(setup.root)
    """Returns that of the value net, which may outlast the search."""
    net_beats_playouts: bool = False
    """In an earlier trial."""
    lends_a_net: bool = False
    """Another search has paid for the net's memory."""


@dataclass
class Setup:
    """What a technique is chosen by, and started with."""

    settings: SearchSettings
    """As they were asked for, with None where the choice is open."""
    role: int
    state: State
    root: Leaves
    """The root as a leaf, with the seed, the time and the scratch handles for studying the game."""
    parts: Parts = field(default_factory=Parts)
    running: dict[str, "Technique"] = field(default_factory=dict)
    """The techniques that have started so far."""

    @property
    def is_timed(self) -> bool:
        return self.settings.playouts_per_move is None

    @property
    def survey(self) -> Survey:
        assert self.root.simulator.survey is not None, "only for a technique that needs playouts"
        return self.root.simulator.survey

    @functools.cached_property
    def traits(self) -> Traits:
        return measure_traits(self.state, self.root, self.survey)

    @property
    def spare_bytes(self) -> float:
        """What the tree leaves to the techniques whose rows ask for memory, all together."""
        return SPARE_SHARE * self.settings.memory_bytes

    @property
    def room_for_trainers(self) -> int:
        """How many threads have the memory to train a value net."""
        room = NetTrainer.threads_within(self.root.simulator, self.spare_bytes / 4)
        return max(room, self.parts.lends_a_net)

    @property
    def is_duel(self) -> bool:
        """There are two roles, and no chance."""
        return len(self.survey.best_goals) == 2 and self.root.chance_role == NO_ROLE

    @property
    def players(self) -> int:
        return len(self.survey.best_goals) - (self.root.chance_role != NO_ROLE)


class Slot(NamedTuple):
    """What a technique's kernels know of it."""

    arm_column: int
    node_column: int
    """Its first in `Tree.arm_columns`, and in `Tree.node_columns`."""
    parameter: float


class Round(NamedTuple):
    """A round whose goals have been backed up."""

    tree: Tree
    batch: Batch
    paths: int
    leaves: int
    weight: int
    """The visits that one descent counts for: the playouts from each leaf."""


class Strategy(NamedTuple):
    chances: list[float]
    values: list[float]
    """Both for each of a role's arms. A value is against the others' strategies."""
    goals: list[float]
    """For each role."""


class Technique:
    """The threads of a search share one instance. The hooks come in the order of their calls."""

    arm_column = node_column = 0
    """Set once it has started, as in `Slot`."""
    parameter = 0.0
    """Passed to its kernels in their `Slot`, afresh for each round."""
    evaluator: Evaluator | None = None
    """To take the place of playouts."""
    most_leaves = math.inf
    """In a round. A larger batch would gain it nothing, or harm it."""
    blank_arm: tuple[float, ...] | None = None
    """Its numbers in a new arm, if they are fewer or other than its row says."""
    selection_rule: UserSelection | None = None
    """To take the place of UCB1."""

    def start(self, setup: Setup) -> bool:
        """Get ready for a search. Return False if the game turns out not to suit."""
        return True

    def adjust(self, settings: SearchSettings) -> SearchSettings:
        """Return the settings as this technique needs them."""
        return settings

    def prepare_root(self, tree: Tree, root: Leaves) -> None:
        """Called before the rounds from a root, and again after each pause in them."""

    def before_select(self, tree: Tree, batch: Batch, selection: Selection) -> None:
        """Called as each round begins."""

    @staticmethod
    def fill_priors(
        tree: Tree, batch: Batch, selection: Selection, slot: Slot, choice: RoleChoice
    ) -> bool:
        """A kernel. Where one role chooses, fill `selection.priors` for UCB1; or return False."""
        return False

    @staticmethod
    def choose(
        tree: Tree, batch: Batch, selection: Selection, slot: Slot, choice: RoleChoice
    ) -> int:
        """A kernel. Do what `selection.share_out` does, in its place; or return NONE."""
        return NONE

    def steer(self, policy: Policy, seed: int) -> Policy:
        """Return the policy for one round's playouts."""
        return policy

    def observe(self, leaves: Leaves, evaluation: Evaluation) -> Any:
        """Learn from a round's leaves, under no lock. The result is passed to `back_up`."""

    def back_up(self, finished: Round, observed: Any) -> None:
        """Bring its columns up to date. `observed` is None if the round had no leaves."""

    def preferences(self, tree: Tree, arms: range) -> list[float] | None:
        """Return what breaks a tie between arms when they are ranked; the higher, the better."""
        return None

    def strategy(self, tree: Tree, node: int, role: int) -> Strategy | None:
        """Where several roles choose, say how a role should mix its moves."""
        return None

    def warm_up(self, empty: Round, leaves: Leaves) -> None:
        """Call each kernel that it calls from Python, to compile it. `start` has not run."""
