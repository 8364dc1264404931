"""Settle what the settings leave open, from a game's structure and from a few measurements.

docs/strength.md has the experiments behind each rule.
"""

import dataclasses
import time
from typing import NamedTuple

from gdl import State
from gdl.simulator import Handles, Simulator
from ggp_player.search.fluent_values import learn_fluent_values
from ggp_player.search.guided import GuidedPlayouts
from ggp_player.search.settings import SearchSettings

_STUDIED_POSITIONS = 60_000
_STUDY_SHARE = 0.5
"""Of the time or the playouts at hand, the most that learning may take."""


class Tuned(NamedTuple):
    settings: SearchSettings
    """With no technique left open."""
    playouts: GuidedPlayouts | None
    """None where they are uniform."""


def without_guidance(settings: SearchSettings) -> SearchSettings:
    return dataclasses.replace(settings, take_wins=False, mast=False, grave=False, cutoff=0)


def tune(
    settings: SearchSettings,
    simulator: Simulator,
    state: State,
    scratch: Handles,
    seed: int,
    deadline: float,
) -> Tuned:
    """Overwrites the states at `scratch`. The `deadline` only limits how much is learned."""
    survey = simulator.survey
    if survey is None:
        return Tuned(without_guidance(settings), None)
    settings = dataclasses.replace(
        settings,
        take_wins=bool(settings.take_wins),
        mast=bool(settings.mast),
        grave=bool(settings.grave),
        cutoff=settings.cutoff or 0,
    )
    weights = None
    if settings.cutoff:
        now = time.monotonic()
        learned = learn_fluent_values(
            simulator,
            state,
            scratch,
            seed,
            _STUDIED_POSITIONS,
            now + _STUDY_SHARE * (deadline - now),
        )
        weights = learned.weights if learned else None
    if settings == without_guidance(settings):
        return Tuned(settings, None)
    return Tuned(settings, GuidedPlayouts(settings, survey, weights))
