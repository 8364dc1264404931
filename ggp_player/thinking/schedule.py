"""How time is divided among the methods. Every share of a clock stands here."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from gdl import Game
from ggp_player.thinking.answer import Answer


class Aim(NamedTuple):
    """What thinking is for. Each share is of what is left of a *spell*; the tree gets the rest."""

    trial: float = 0.0
    proving: float = 0.0
    planning: float = 0.0
    learning: float = 0.0
    first_look: float = 0.0
    """Of all the time, for the tree alone. It proves a small game before others are set up."""
    first_spell: float = math.inf
    """In seconds. Spells grow, so that a quick proof waits for little."""
    quickening: float = 0.0
    """Seconds in which to look for the quickest win, once a win is proven."""
    values_each_move: bool = False
    is_even: bool = False
    """Each move gets the same effort."""
    insists: bool = False
    """Try for a proof even where it seems out of reach."""


PREPARE = Aim(trial=1.0, proving=0.3, planning=0.85, learning=0.95)
PONDER = Aim(planning=0.85)
MOVE = Aim(trial=0.5, proving=0.3, planning=0.85, learning=0.1, quickening=0.5)
ANALYSE = MOVE._replace(proving=0.5, first_look=0.05, first_spell=0.05, values_each_move=True)
COMPARE = ANALYSE._replace(is_even=True)
PROVE = Aim(proving=0.9, planning=0.9, first_look=0.005, first_spell=0.05)
SOLVE = PROVE._replace(quickening=2.0, insists=True)
ESTIMATE = Aim(learning=0.1)

WAITING_FOR_THE_CIRCUIT = 0.7
"""Of a start clock. On one core a search on Prolog would double the time that the build takes."""
STUDYING_THE_BOARD = 0.2
"""Of the time at hand when a net is made, the most for finding symmetries."""
LEARNING_ANEW = 0.6
"""In place of `Aim.learning`, for a net that knows nothing yet."""
SHOWING_A_PROOF = 0.2
"""Of what a proof has left of a move's time, to value the other moves for whoever watches."""
LAST_TOUCHES = 0.1
"""Beyond an analysis' time: for a proof's line, and for moves that have had no visit."""
PONDERING_PAUSE = 0.25
"""Of the last move's time. The next turn must not find the tree in a long pause."""
REVIEWING, FIRST_ESTIMATES = 0.9, 0.2
"""Of a review's seconds for a position: what it spends in all, and on a first look at each."""
FEWEST_REVIEW_TURNS = 40
"""A review that has not yet proven where a game turned may take the time of so many turns."""
BALANCING_TO_START, BALANCING_A_MOVE = 0.9, 0.6
"""For regret minimisation, where information is hidden."""

# Of a trial's time.
TRIAL_FIRST_LOOK, TRIAL_TUNING, TRIAL_TRAINING, TRIAL_END = 0.05, 0.25, 0.65, 0.95
FEWEST_TRIAL_SECONDS = 3.0
"""Half as many do for a net that has been trained for that long already."""
TRIAL_OF_A_MATCH, TRIAL_OF_A_REVIEW = 0.3, 0.2
"""Of the time for all its moves, the most for a trial that the start clock had no room for."""

REPORT_SECONDS = 0.05
_SPELL_GROWTH = 3
LONGEST_SPELL, LONGEST_PUZZLE_SPELL = 15.0, 1.0
_WAIT_SECONDS = 0.02


@dataclass(frozen=True)
class Limits:
    aim: Aim = MOVE
    deadline: float = math.inf
    """On `time.monotonic()`. A player with a count of playouts ignores it."""
    interrupted: Callable[[], bool] = lambda: False
    report: Callable[[Answer], None] | None = None
    """Is told the best few moves so far, many times a second."""
    seconds_in_sight: float = 0.0
    """With those for the positions to come, if the caller knows them."""

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def allow(self) -> bool:
        return time.monotonic() < self.deadline and not self.interrupted()

    def at_most(self, seconds: float) -> Self:
        return replace(self, deadline=min(self.deadline, time.monotonic() + seconds))

    def share(self, share: float) -> Self:
        return self.at_most(share * self.seconds_left if share else 0.0)

    def spells(self, longest: float) -> Iterator[Self]:
        """Yield the limits of ever longer spells, until the time is up."""
        seconds = min(self.aim.first_spell, longest)
        while self.allow():
            # A last spell that is short would only start again from the top.
            yield self if self.seconds_left < 2 * seconds else self.at_most(seconds)
            seconds = min(_SPELL_GROWTH * seconds, longest)


def wait_for_circuit(game: Game, limits: Limits) -> None:
    while game.is_building and limits.allow():
        game.best_engine(min(_WAIT_SECONDS, max(limits.seconds_left, 0.0)))
