"""What an experiment is asked to be, from flags, from Python or from a TOML file."""

import dataclasses
import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gdl.language.parser import read_text
from ggp_player.errors import UsageError, unknown
from ggp_player.experiments.sprt import Sprt
from ggp_player.players.memory import DEFAULT_MEGABYTES

DEFAULT_MATCHES = 100
DEFAULT_MATCHES_WITH_SPRT = 20_000

Budgets = float | str | Sequence[float] | None
"""One budget, several, or a sweep such as `100..6400x4`."""


@dataclass(frozen=True, kw_only=True)
class Experiment:
    games: Sequence[str | os.PathLike[str]]
    players: Sequence[str]
    """Specs, which may hold sweeps."""
    matches: int | None = None
    """For each game, budget and table of players; in a game for one, for each player."""
    gauntlet: bool = False
    """Play the first player against each of the others, instead of a round robin."""
    iterations: Budgets = None
    """Playouts a move, for each search that has no `iterations` of its own."""
    play_clock: Budgets = None
    start_clock: float | None = None
    """By default, the same as the play clock."""
    opening: int = 0
    """Turns played at random before the players take over."""
    seed: int = 0
    sprt: Sprt | None = None
    memory: int = DEFAULT_MEGABYTES
    """Megabytes for each job."""

    @property
    def match_limit(self) -> int:
        if self.matches is not None:
            return self.matches
        return DEFAULT_MATCHES_WITH_SPRT if self.sprt else DEFAULT_MATCHES


_NUMBER = (int, float)
_TOML_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "games": ((list,), "a list of strings"),
    "players": ((list,), "a list of strings"),
    "matches": ((int,), "a whole number"),
    "gauntlet": ((bool,), "true or false"),
    "iterations": ((int, str, list), "a number, a list or a sweep"),
    "play_clock": ((*_NUMBER, str, list), "a number, a list or a sweep"),
    "start_clock": (_NUMBER, "a number"),
    "opening": ((int,), "a whole number"),
    "seed": ((int,), "a whole number"),
    "sprt": ((bool, dict), "true, or a table of elo0, elo1, alpha and beta"),
    "memory": ((int,), "a whole number"),
}


def read_experiment(path: str | os.PathLike[str]) -> Experiment:
    """Read a TOML file whose keys are `Experiment`'s. Paths in it start from its folder."""
    try:
        table = tomllib.loads(
            re.sub(r"\r\n?", "\n", read_text(path)).replace("\N{NO-BREAK SPACE}", " ")
        )
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}") from None
    fields: dict[str, Any] = {"games": [], "players": []}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if key not in _TOML_TYPES:
            raise UsageError(f"{path}: {unknown('setting', written, _TOML_TYPES)}")
        types, expected = _TOML_TYPES[key]
        is_names = key in ("games", "players")
        if type(value) not in types or (is_names and {*map(type, value)} - {str}):
            raise UsageError(f"{path}: {written} must be {expected}, not {value!r}")
        fields[key] = _read_sprt(path, value) if key == "sprt" else value
    beside = [(game, Path(path).parent / game) for game in fields["games"]]
    fields["games"] = [nearby if nearby.is_file() else game for game, nearby in beside]
    fields["players"] = [_code_beside(Path(path).parent, spec) for spec in fields["players"]]
    return Experiment(**fields)


def _code_beside(folder: Path, spec: str) -> str:
    def resolve(found: re.Match[str]) -> str:
        return str(folder / found[0]) if (folder / found[0]).is_file() else found[0]

    return re.sub(r"[^=,|:]+\.py(?=:)", resolve, spec)


def _read_sprt(path: str | os.PathLike[str], value: bool | dict[str, Any]) -> Sprt | None:
    if isinstance(value, bool):
        return Sprt() if value else None
    known = [field.name for field in dataclasses.fields(Sprt)]
    for key, number in value.items():
        if key not in known:
            raise UsageError(f"{path}: {unknown('sprt setting', key, known)}")
        if type(number) not in _NUMBER:
            raise UsageError(f"{path}: sprt.{key} must be a number, not {number!r}")
    return Sprt(**value)
