"""Settle what the settings leave open, from a game's structure and from a few measurements.

docs/strength.md has the experiments behind each rule.
"""

import dataclasses
import math
import time
from typing import NamedTuple

from gdl import State
from gdl.policy import NO_ROLE, Policy
from gdl.simulator import Handles, Simulator
from ggp_player.search.fluent_values import Learned, learn_fluent_values
from ggp_player.search.guided import GuidedPlayouts
from ggp_player.search.settings import SearchSettings
from ggp_player.search.traits import Traits, measure_traits

_STUDIED_POSITIONS = 60_000
_STUDY_SHARE = 0.5
"""Of the time at hand, the most that measuring and learning may take."""

_GRAVE_WIDTH = 30
_GRAVE_PERSISTENCE = 0.9
"""Where many moves stay legal, their order matters little, as in games of placing stones."""

_CUTOFF_TURNS = 4
_CUTOFF_LENGTH = 80
_CUTOFF_NANOSECONDS = 4_000
_CUTOFF_POSITIONS = 3_000
_CUTOFF_EXPLAINED = 0.6
_CUTOFF_EXPLORATION = 0.4
"""An evaluation varies far less than a playout's result, so less exploring tells moves apart."""


class Tuned(NamedTuple):
    settings: SearchSettings
    """With no technique left open."""
    playouts: GuidedPlayouts | None
    """None where they are uniform."""


def without_guidance(settings: SearchSettings) -> SearchSettings:
    return dataclasses.replace(
        settings, take_wins=False, avoid_losses=False, mast=False, grave=False, cutoff=0
    )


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
    settings = _choose_techniques(settings, traits)
    if chance_role != NO_ROLE and survey.best_goals[chance_role]:
        # The circuit would have chance take its wins too.
        settings = dataclasses.replace(settings, take_wins=False, avoid_losses=False)
    learned = None
    if settings.cutoff != 0:
        policy = Policy(avoids_losses=bool(settings.avoid_losses))
        learned = learn_fluent_values(
            simulator, state, scratch, seed, _STUDIED_POSITIONS, deadline, policy
        )
    settings = _choose_cutoff(settings, learned)
    if settings == without_guidance(settings):
        return Tuned(settings, None)
    return Tuned(settings, GuidedPlayouts(settings, survey, learned.weights if learned else None))


def _choose_techniques(settings: SearchSettings, traits: Traits) -> SearchSettings:
    """Leaves `cutoff` open only where it is worth learning an evaluation to find out."""
    is_slow = traits.length >= _CUTOFF_LENGTH and traits.playout_nanoseconds >= _CUTOFF_NANOSECONDS
    may_study = is_slow and settings.playouts_per_move is None
    is_placing = traits.width >= _GRAVE_WIDTH and traits.persistence >= _GRAVE_PERSISTENCE
    return dataclasses.replace(
        settings,
        take_wins=bool(settings.take_wins),
        avoid_losses=bool(settings.avoid_losses),
        mast=settings.mast is not False,
        grave=is_placing if settings.grave is None else settings.grave,
        cutoff=settings.cutoff if may_study else settings.cutoff or 0,
    )


def _choose_cutoff(settings: SearchSettings, learned: Learned | None) -> SearchSettings:
    if learned is None:
        return dataclasses.replace(settings, cutoff=0)
    if settings.cutoff is not None:
        return settings
    if learned.positions < _CUTOFF_POSITIONS or learned.explained < _CUTOFF_EXPLAINED:
        return dataclasses.replace(settings, cutoff=0)
    exploration = _CUTOFF_EXPLORATION * settings.exploration
    return dataclasses.replace(settings, cutoff=_CUTOFF_TURNS, exploration=exploration)
