"""The settings of an experiment, from flags, from Python or from a TOML file."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from annotated_types import Interval

from gdl.files import read_text
from ggp_player.errors import UsageError
from ggp_player.players.resources import DEFAULT_MEGABYTES
from ggp_player.plumbing.files import AnyPath, toml_table
from ggp_player.plumbing.settings import CheckedSettings

DEFAULT_MATCHES = 100
DEFAULT_MATCHES_WITH_SPRT = 20_000

Budgets = Annotated[
    int | float | str | Sequence[int | float | str] | None, "a number, a list or a sweep"
]
"""One budget, several, or a sweep such as `100..6400x4`."""


@dataclass(frozen=True)
class Sprt(CheckedSettings):
    """A sequential probability ratio test: is the first player `elo0` (H0) or `elo1` (H1) ahead?

    H1 is wrongly accepted at most `alpha` of the time, and H0 at most `beta`.
    """

    elo0: Annotated[float, Interval(ge=-1000, le=1000)] = 0.0
    elo1: Annotated[float, Interval(ge=-1000, le=1000)] = 20.0
    alpha: Annotated[float, Interval(gt=0, lt=0.5)] = 0.05
    beta: Annotated[float, Interval(gt=0, lt=0.5)] = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.elo0 >= self.elo1:
            raise UsageError("the SPRT needs elo0 below elo1")

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-likelihood ratios at which H0 and H1 are accepted."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    @staticmethod
    def _called(name: str) -> str:
        return f"the SPRT's {name}"


@dataclass(frozen=True, kw_only=True)
class Experiment(CheckedSettings):
    """Which players meet in which games, how often, and with how much thought for each move."""

    games: Annotated[Sequence[AnyPath], "a list of names or paths"]
    players: Annotated[Sequence[str] | Mapping[str, str], "a list of specs, or a table of them"]
    """Specs, which may hold sweeps. `NAME=SPEC`, or a dictionary, gives them names."""
    matches: Annotated[int, Interval(ge=1)] | None = None
    """For each game, budget and matchup of players; in a game for one, for each player."""
    gauntlet: bool = False
    """Play the first player against each of the others, instead of a round robin."""
    iterations: Budgets = None
    """Playouts a move, for each search that has no `iterations` of its own."""
    play_clock: Budgets = None
    start_clock: float | None = None
    """By default, the same as the play clock."""
    opening: Annotated[int, Interval(ge=0)] = 0
    """Turns played at random before the players take over, after any of `openings`."""
    openings: Annotated[AnyPath | None, "the path of a file"] = None
    """A position or a line of moves in each row. Each group of matches begins from the next."""
    seed: int = 0
    sprt: Annotated[Sprt | None, "true, or a table of elo0, elo1, alpha and beta"] = None
    memory: int = DEFAULT_MEGABYTES
    """Megabytes for each job."""
    swiss: Annotated[int, Interval(ge=0)] = 0
    """Play so many rounds, each pairing players of like rating, instead of a round robin."""
    scramble: bool = False
    """Send remote players the rules under nonsense names, new in each match."""
    facts: Annotated[Sequence[str], "a list of facts"] = ()
    """In place of each game's own. Each value of a sweep, as in `(komi 0..4)`, makes a game."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "sprt", _as_sprt(self.sprt))
        super().__post_init__()
        if self.swiss and (self.gauntlet or self.sprt):
            raise UsageError("a Swiss tournament can be neither a gauntlet nor an SPRT")

    @property
    def match_limit(self) -> int:
        if self.matches is not None:
            return self.matches
        return DEFAULT_MATCHES_WITH_SPRT if self.sprt else DEFAULT_MATCHES


def read_experiment(path: AnyPath) -> Experiment:
    """Read a TOML file whose keys are `Experiment`'s. Paths in it start from its folder."""
    return experiment_from(toml_table(read_text(path), str(path)), path)


def experiment_from(table: dict[str, object], path: AnyPath) -> Experiment:
    folder = Path(path).parent
    try:
        table |= {key: _as_sprt(value) for key, value in table.items() if key.lower() == "sprt"}
        experiment = Experiment.from_table(table, games=[], players=[])
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    players = experiment.players
    if isinstance(players, Mapping):
        players = {name: _code_beside(folder, spec) for name, spec in players.items()}
    else:
        players = [_code_beside(folder, spec) for spec in players]
    return dataclasses.replace(
        experiment,
        games=[folder / game if (folder / game).is_file() else game for game in experiment.games],
        players=players,
        openings=experiment.openings and folder / Path(experiment.openings).expanduser(),
    )


def _as_sprt(value: object) -> object:
    """An SPRT may also be given as true, as false, or as a table of its fields."""
    if isinstance(value, bool):
        return Sprt() if value else None
    return Sprt.from_table(value, "sprt") if isinstance(value, dict) else value


def _code_beside(folder: Path, spec: str) -> str:
    def resolve(found: re.Match[str]) -> str:
        return str(folder / found[0]) if (folder / found[0]).is_file() else found[0]

    return re.sub(r"[^=,|:]+\.py(?=:)", resolve, spec)
