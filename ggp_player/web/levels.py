"""Opponents by names that a person understands."""

from typing import NamedTuple

from gdl import Rulesheet
from ggp_player.players import PlayerSpec
from ggp_player.web.seats import specialists


class Level(NamedTuple):
    name: str
    spec: str
    summary: str


WEAKER_LEVELS = (
    Level("Beginner", "random", "Moves at random. A child can beat it."),
    Level("Easy", "plain:iterations=30", "Has a rough idea, and overlooks a lot."),
    Level("Medium", "plain:iterations=300", "Sees simple threats."),
    Level("Hard", "uct:iterations=3000", "Looks several moves ahead."),
)
"""They go by a count, so that they are the same on every machine."""


def levels(rulesheet: Rulesheet) -> list[Level]:
    """The weakest first."""
    own, by_the_clock = specialists(rulesheet), "Uses all its time, and what it has studied."
    if not own:
        return [*WEAKER_LEVELS, Level("Strongest", "uct", by_the_clock)]
    expert = Level("Expert", "uct", by_the_clock)
    return [*WEAKER_LEVELS, expert, Level("Strongest", own[0], "Was made for this very game.")]


def is_level(spec: PlayerSpec) -> bool:
    return any(spec.label == level.spec for level in WEAKER_LEVELS)
