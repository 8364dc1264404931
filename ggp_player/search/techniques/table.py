"""The one list of techniques. Spec keys, search settings and the tree's columns all come from it.

No technique is imported until a search needs it, so that reading a spec loads no kernel.
"""

import math
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ggp_player.plumbing.keys import Key, off, switch, whole_number

if TYPE_CHECKING:
    from ggp_player.search.techniques.base import Setup, Technique

MOST_OWN_STATISTICS = 8
"""The numbers that a user's variant may keep for each move."""

SPARE_SHARE = 0.25
"""Of a search's memory, what the tree leaves over if any row `needs_memory`."""


@dataclass(frozen=True)
class Row:
    name: str
    """In a spec, and in `SearchSettings`."""
    implementation: str
    """Its subclass of `Technique`, as module:Class."""
    key: Key | None
    """Its default and help in a spec. A technique without one is always left to `auto`."""
    parameters: Mapping[str, Key] = field(default_factory=dict)
    auto: Callable[["Setup"], bool] = lambda setup: False
    """Whether to use it where the settings leave that open."""
    applies: Callable[["Setup"], bool] = lambda setup: True
    """Whether it can work in this game at all."""
    needs_playouts: bool = True
    """It builds on the circuit's playouts, so it is off on Prolog and with another evaluator."""
    needs_ucb1: bool = False
    """It is off where a user's rule or PUCT selects the moves."""
    needs_memory: bool = False
    """It keeps a large table or a net outside the tree."""
    excludes: tuple[str, ...] = ()
    """Techniques that are off while this one runs. `auto` gives way to one that was asked for."""
    displaces: tuple[str, ...] = ()
    """Techniques that `auto` leaves out while this one runs."""
    arm_columns: tuple[float, ...] = ()
    node_columns: tuple[float, ...] = ()
    """The numbers that it keeps for each arm and each node, as they are in a new one."""
    columns_by_role: bool = False
    """It keeps those numbers once for each role."""

    def blank_columns(self, roles: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Return its numbers in a new arm, and in a new node."""
        repeats = roles if self.columns_by_role else 1
        return self.arm_columns * repeats, self.node_columns * repeats

    def load(self) -> "type[Technique]":
        technique: type[Technique] = pkgutil.resolve_name(self.implementation)
        return technique


def auto_switch(meaning: str) -> Key:
    return Key(None, switch, meaning, unset="auto")


# Where two techniques would both give priors or choose a move, the later row does.
TECHNIQUES = (
    Row(
        "solver",
        "ggp_player.search.proofs.solver:Solver",
        Key(True, switch, "prove results, and stop when ours is proven"),
        needs_playouts=False,
    ),
    Row(
        "mixed",
        "ggp_player.search.techniques.equilibrium:RootEquilibrium",
        auto_switch("where roles move at once, play the root's equilibrium")._replace(read=off),
        auto=lambda setup: True,
        needs_playouts=False,
    ),
    Row(
        "value_net",
        "ggp_player.search.techniques.net_minimax:NetMinimax",
        auto_switch("learn an evaluation by self-play, and search it by minimax, with no playouts"),
        auto=lambda setup: setup.parts.net_beats_playouts and not setup.settings.leaf_playouts,
        applies=lambda setup: setup.room_for_trainers > 0,
        needs_ucb1=True,
        needs_memory=True,
        excludes=("take_wins", "avoid_losses", "mast", "grave", "material", "learn"),
        arm_columns=(math.nan,),
        node_columns=(math.nan,),
        columns_by_role=True,
    ),
    Row(
        "alpha_beta",
        "ggp_player.search.proofs.endgame:Endgame",
        auto_switch("prove the end of a game for two by alpha-beta, once that is within reach"),
        auto=lambda setup: setup.is_timed and setup.traits.is_contest and setup.traits.takes_turns,
        applies=lambda setup: (
            setup.settings.solver and setup.is_duel and setup.room_for_trainers > 0
        ),
        needs_memory=True,
    ),
    Row(
        "take_wins",
        "ggp_player.search.playouts.decisive_moves:TakeWins",
        auto_switch("playouts take a win in one"),
        applies=lambda setup: setup.traits.sees_wins,
    ),
    Row(
        "avoid_losses",
        "ggp_player.search.playouts.decisive_moves:AvoidLosses",
        auto_switch("playouts take a win in one, and allow none if they can help it"),
        auto=lambda setup: setup.traits.is_narrow_race and setup.settings.take_wins is not False,
        applies=lambda setup: setup.traits.sees_wins,
    ),
    Row(
        "mast",
        "ggp_player.search.playouts.mast:Mast",
        auto_switch("playouts favour moves that have done well anywhere"),
        auto=lambda setup: setup.traits.has_few_moves and not setup.traits.is_placing,
    ),
    Row(
        "grave",
        "ggp_player.search.playouts.grave:Grave",
        auto_switch("judge a new move by the playouts that made it later"),
        {
            "grave_reference": Key(
                100, whole_number, "the descents a node needs for that; 0 is RAVE"
            )
        },
        auto=lambda setup: setup.traits.is_placing and setup.traits.is_wide,
        needs_ucb1=True,
        arm_columns=(0.0, 0.0),
    ),
    Row(
        "material",
        "ggp_player.search.playouts.material:Material",
        auto_switch("where pieces are taken, back a count of them up by minimax too"),
        auto=lambda setup: setup.is_timed,
        applies=lambda setup: setup.is_duel,
        needs_ucb1=True,
        excludes=("grave", "learn"),
        # MAST rushes pieces forward, which the count of them then has to argue with.
        displaces=("mast",),
        arm_columns=(math.nan,),
        node_columns=(math.nan,),
    ),
    Row(
        "learn",
        "ggp_player.search.playouts.learn:Learn",
        auto_switch("fit an evaluation to the playouts, and back it up by minimax too"),
        auto=lambda setup: setup.is_timed and not (setup.traits.is_race or setup.traits.is_wide),
        applies=lambda setup: (
            setup.is_duel and setup.traits.is_contest and setup.traits.takes_turns
        ),
        needs_ucb1=True,
        arm_columns=(math.nan,),
        node_columns=(math.nan,),
    ),
    Row(
        "variant",
        "ggp_player.search.user_code.variant_technique:UserVariant",
        None,
        needs_playouts=False,
        arm_columns=(0.0,) * MOST_OWN_STATISTICS,
    ),
    Row(
        "puct",
        "ggp_player.search.techniques.puct:Puct",
        None,
        auto=lambda setup: setup.parts.guide is not None,
        needs_playouts=False,
        arm_columns=(0.0,),
    ),
)

TECHNIQUE_KEYS = {
    name: key
    for row in TECHNIQUES
    for name, key in {row.name: row.key, **row.parameters}.items()
    if key
}

TECHNIQUES_OFF = {name: key.default for name, key in TECHNIQUE_KEYS.items()} | {
    row.name: False for row in TECHNIQUES if row.key
}
"""Each of those keys, with the value that gives textbook UCT."""
