"""The settings that `ggp play` starts with, from flags or a JSON file."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Interval

from ggp_player.errors import UsageError
from ggp_player.match.clocks import DEFAULT_PLAY_CLOCK
from ggp_player.plumbing.files import json_object, read_bytes
from ggp_player.plumbing.settings import CheckedSettings


@dataclass(frozen=True, kw_only=True)
class PlaySettings(CheckedSettings):
    game: str | None = None
    facts: Annotated[Sequence[str], "a list of facts"] = ()
    """In place of the game's own."""
    players: Annotated[Sequence[str], "a list of specs"] = ()
    remotes: Annotated[Sequence[str], "a list of addresses"] = ()
    """Remote players that a page may seat, even if the server listens beyond loopback."""
    play_clock: Annotated[float, Interval(gt=0, le=3600)] | None = None
    """None leaves a record its own, and gives a new match the usual one."""
    games: Annotated[int, Interval(ge=1, le=100_000)] = 1
    """How many games to play in a row."""
    seed: int | None = None
    record: str | None = None
    """A match record to open. One that does not hold its rules takes those of `game`."""
    turn: Annotated[int, Interval(ge=0)] | None = None
    """Begin a new match after so many turns of `record`, instead of opening it."""
    moves: str | None = None
    """Begin after this line."""
    state: str | None = None
    """Begin in this state, or in that of this file."""
    record_dir: str = "logs/play"
    host: str = "127.0.0.1"
    port: Annotated[int, Interval(ge=0, le=65535)] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(given is not None for given in (self.moves, self.state, self.record)) > 1:
            raise UsageError("give the position in one way: --moves, --state or --record")
        if self.turn is not None and not self.record:
            raise UsageError("--turn needs a --record")
        if self.game is None and (self.moves, self.state) != (None, None):
            raise UsageError("name the game that the position is of")
        if self.record and self.turn is None and (self.games > 1 or self.seed is not None):
            raise UsageError("a record is one game, and has its own seed")
        if self.facts and self.game is None:
            raise UsageError("name the game whose facts are to be set")

    @property
    def new_play_clock(self) -> float:
        return self.play_clock or DEFAULT_PLAY_CLOCK

    @staticmethod
    def _called(name: str) -> str:
        return "the " + {"play_clock": "seconds a move", "games": "number of games"}.get(name, name)


def read_settings(path: Path | None, **flags: Any) -> PlaySettings:
    """Return the settings of a JSON file, if one is given. Flags that are not None override it."""
    given = {key: value for key, value in flags.items() if value is not None}
    if given.keys() & {"game", "record", "moves", "state"}:
        given = dict.fromkeys(("record", "turn", "moves", "state")) | given
    if given.get("game") or given.get("record"):
        given = {"game": None, "facts": (), "record": None} | given
    return dataclasses.replace(_read_file(path) if path else PlaySettings(), **given)


def _read_file(path: Path) -> PlaySettings:
    """Paths in the file start from its own folder."""
    table = json_object(read_bytes(path), str(path))
    for key, value in table.items():
        if isinstance(value, str):
            name, beside = key.lower(), path.parent / Path(value).expanduser()
            if name.startswith("record") or (name in ("game", "state") and os.path.isfile(beside)):  # noqa: PTH113
                table[key] = str(beside)
    try:
        settings = PlaySettings.from_table(table)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return dataclasses.replace(settings, players=tuple(settings.players))
