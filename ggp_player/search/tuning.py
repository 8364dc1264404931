"""Settle what the settings leave open, from a game's structure and from a few measurements.

docs/strength.md has the experiments behind each rule.
"""

import math
import time
from dataclasses import replace
from typing import NamedTuple

from gdl import State
from gdl.policy import NO_ROLE, Policy, Survey
from gdl.simulator import Handles, Simulator
from ggp_player.search.fluent_values import learn_fluent_values
from ggp_player.search.guided import GuidedPlayouts
from ggp_player.search.implicit_minimax import StaticEvaluation
from ggp_player.search.material import Material, learn_material
from ggp_player.search.running_fit import RunningFit
from ggp_player.search.settings import SearchSettings
from ggp_player.search.traits import Traits, measure_traits

_STUDIED_POSITIONS = 40_000
_STUDY_SHARE = 0.5
"""Of the time at hand, the most that measuring and learning may take."""

_PLACING_PERSISTENCE = 0.9
"""Where moves stay legal, stones are being placed, and a move's worth depends on its neighbours."""

_MOST_MAST_MOVES = 1000
"""With more moves in the game, each is made too seldom for its average to mean much."""

_WIDE = 30
"""Beyond this many moves, finding the one that avoids a loss takes too many tries."""

_GRAVE_NANOSECONDS = 2_000
"""It allows a leaf only one playout, which loses too many where they are cheaper."""

_MATERIAL_WIDTH = 15
"""With fewer moves, the tree is deep enough to see an exchange through."""

_MATERIAL_LENGTH = 85
"""Playouts of more turns than this tell too little, however deep the tree is."""

_MATERIAL_EXPLORATION = 0.6
"""An evaluation varies far less than a playout's result, so less exploring tells moves apart."""


class Tuned(NamedTuple):
    settings: SearchSettings
    """With no technique left open."""
    playouts: GuidedPlayouts | None
    """None where they are uniform."""
    static: StaticEvaluation | None = None
    """For implicit minimax."""


def without_guidance(settings: SearchSettings) -> SearchSettings:
    switches = ("take_wins", "avoid_losses", "mast", "grave", "material", "learn")
    return replace(settings, cutoff=0, **dict.fromkeys(switches, False))  # type: ignore[arg-type]


def tune(
    settings: SearchSettings,
    simulator: Simulator,
    state: State,
    scratch: Handles,
    seed: int,
    deadline: float,
    chance_role: int = NO_ROLE,
) -> Tuned:
    """Overwrites the states at `scratch`. The `deadline` only limits how much is learned."""
    survey = simulator.survey
    if survey is None or settings == without_guidance(settings):
        return Tuned(without_guidance(settings), None)
    if deadline < math.inf:
        deadline -= (1 - _STUDY_SHARE) * (deadline - time.monotonic())
    traits = measure_traits(simulator, state, scratch, seed, deadline)
    settings = _by_structure(settings, traits, survey, chance_role)
    material = weights = None
    if settings.material is not False:
        material = learn_material(simulator, state, scratch, seed, deadline)
    if settings.cutoff:
        policy = Policy(avoids_losses=bool(settings.avoid_losses), chance_role=chance_role)
        weights = learn_fluent_values(
            simulator, state, scratch, seed, _STUDIED_POSITIONS, deadline, policy
        )
    settings = _by_what_was_learned(settings, material, weights is not None)
    if settings == without_guidance(settings):
        return Tuned(settings, None)
    static = RunningFit(survey.fluent_count) if settings.learn else material
    return Tuned(settings, GuidedPlayouts(settings, survey, weights), static)


def _by_structure(
    settings: SearchSettings, traits: Traits, survey: Survey, chance_role: int
) -> SearchSettings:
    """Leaves open only what learning will settle, where that is worth its time."""
    may_study = settings.playouts_per_move is None
    is_placing = traits.persistence >= _PLACING_PERSISTENCE
    is_wide = traits.width > _WIDE
    suits_mast = not is_placing and len(survey.move_roles) <= _MOST_MAST_MOVES
    is_race = traits.is_contest and traits.is_sudden
    suits_retreats = is_race and not is_wide and settings.take_wins is not False
    suits_grave = is_placing and is_wide and traits.playout_nanoseconds >= _GRAVE_NANOSECONDS
    is_duel = len(survey.best_goals) == 2 and chance_role == NO_ROLE
    suits_fit = may_study and not is_race and not is_wide
    has_minimax = is_duel and traits.is_contest and traits.takes_turns
    needs_count = traits.width >= _MATERIAL_WIDTH or traits.length >= _MATERIAL_LENGTH
    may_count = may_study and needs_count and not (settings.grave or settings.learn)
    # The circuit would have chance take its wins too.
    sees_wins = bool(survey.win_check_share) and (
        chance_role == NO_ROLE or not survey.best_goals[chance_role]
    )
    return replace(
        settings,
        take_wins=sees_wins and bool(settings.take_wins),
        avoid_losses=sees_wins and _or_else(settings.avoid_losses, suits_retreats),
        mast=settings.mast if suits_mast else bool(settings.mast),
        grave=_or_else(settings.grave, suits_grave),
        material=is_duel and (settings.material if may_count else bool(settings.material)),
        learn=has_minimax and _or_else(settings.learn, suits_fit),
    )


def _by_what_was_learned(
    settings: SearchSettings, material: Material | None, has_weights: bool
) -> SearchSettings:
    share = _MATERIAL_EXPLORATION if material and settings.material is None else 1.0
    return replace(
        settings,
        exploration=share * settings.exploration,
        # MAST rushes pieces forward, which the count of them then has to argue with.
        mast=_or_else(settings.mast, not material),
        grave=settings.grave and not material,
        material=bool(material),
        learn=settings.learn and not material,
        cutoff=settings.cutoff if has_weights else 0,
    )


def _or_else(switch: bool | None, choice: bool) -> bool:
    return choice if switch is None else switch
