"""The match record: ggp-base's JSON, with all that is needed to reopen the match."""

import json
import math
import os
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gdl
from gdl.files import read_text
from gdl.language.kif import parse_list
from gdl.terms import kif_list
from ggp_player.errors import UsageError
from ggp_player.files import write_bytes
from ggp_player.players import Decision, PlayerSpec

FORMAT_VERSION = 1

TIMEOUT = "TO"
CONNECTION_ERROR = "CE"
"""Also stands for a local player that crashed."""
ILLEGAL_MOVE = "IL"

_OTHER_KEYS = {"roles": "gameRoleNames", "players": "playerNamesFromHost", "goals": "goalValues"}
"""The keys of the file that are not simply a field's name in camel case."""
_OPTIONAL_KEYS = ("seed", "goalValues", "scores")
_LONGEST_NAME_IN_ID = 60


def new_match_id(game_name: str) -> str:
    """Return an id that is unique, and safe both in a message and as a file's name."""
    name = re.sub(r"[^A-Za-z0-9_]", "_", game_name)[:_LONGEST_NAME_IN_ID] or "game"
    return f"{name}.{secrets.token_hex(6)}"


def milliseconds_now() -> int:
    return time.time_ns() // 1_000_000


@dataclass(kw_only=True)
class MatchRecord:
    """All that happened in one match. States and moves are held as KIF text.

    The file has the fields in this order, with the bulky ones from `moves` on, so that a reader of
    many records can stop there.
    """

    match_id: str
    random_token: str = field(default_factory=lambda: secrets.token_hex(16))
    start_time: int = field(default_factory=milliseconds_now)
    start_clock: float
    play_clock: float
    is_completed: bool = False
    is_aborted: bool = False
    game_name: str
    roles: list[str]
    players: list[str]
    """Specs with every default filled in, one for each role."""
    seed: int | None = None
    code_hashes: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each file of a user's code that the players name."""
    opening_turns: int = 0
    """How many of the first turns the game master played at random."""
    goals: list[int] | None = None
    scores: list[float] | None = None
    """In a game that keeps a score besides its goals."""
    errors: list[list[str]] = field(default_factory=list)
    """For each state and role, what went wrong on the way to it. The first row is for START."""
    moves: list[list[str]] = field(default_factory=list)
    start_seconds: list[float] = field(default_factory=list)
    """How long each role took to answer START, where the game master wrote the record."""
    searches: list[list[dict[str, Any]]] = field(default_factory=list)
    """For each turn and role, as `describe_search` gives it."""
    warnings: list[str] = field(default_factory=list)
    states: list[str] = field(default_factory=list)
    state_times: list[int] = field(default_factory=list)
    rules_hash: str
    rules: str

    @classmethod
    def begin(
        cls,
        rulesheet: gdl.Rulesheet,
        specs: Sequence[PlayerSpec | None],
        start_clock: float,
        play_clock: float,
        seed: int | None = None,
    ) -> "MatchRecord":
        """Return the record of a match that is about to start. An unknown player is None."""
        name = Path(rulesheet.source).stem
        return cls(
            match_id=new_match_id(name),
            game_name=name,
            rules=rulesheet.kif,
            rules_hash=rulesheet.digest,
            roles=list(map(str, rulesheet.roles)),
            players=[str(spec or "") for spec in specs],
            start_clock=start_clock,
            play_clock=play_clock,
            seed=seed,
            code_hashes={
                path: digest for spec in specs if spec for path, digest in spec.code_hashes.items()
            },
        )

    def clear_turns(self) -> None:
        """Leave only the row of `errors` for START, with no fault in it."""
        self.moves, self.searches, self.states, self.state_times = [], [], [], []
        self.errors = [[""] * len(self.roles)]

    def keep_turns(self, count: int) -> None:
        """Drop every turn after the first `count`."""
        del self.moves[count:], self.searches[count:]
        del self.states[count + 1 :], self.state_times[count + 1 :], self.errors[count + 1 :]
        self.opening_turns = min(self.opening_turns, count)

    def add_moves(self, moves: gdl.JointMove, searches: list[dict[str, Any]]) -> None:
        """Add a turn, with no fault in its row of `errors`."""
        self.moves.append(list(map(str, moves)))
        self.searches.append(searches)
        self.errors.append([""] * len(moves))

    def add_state(self, state: gdl.State) -> None:
        self.states.append(kif_list(sorted(state)))
        self.state_times.append(milliseconds_now())

    def rulesheet(self) -> gdl.Rulesheet:
        return gdl.parse(self.rules, self.game_name)

    def joint_moves(self) -> list[gdl.JointMove]:
        return [tuple(map(gdl.parse_term, moves)) for moves in self.moves]

    def state(self, turns_played: int) -> gdl.State:
        return frozenset(parse_list(self.states[turns_played]))

    def to_json(self) -> dict[str, Any]:
        fields = {key: getattr(self, name) for name, key in _JSON_NAMES.items()}
        for clock in ("startClock", "playClock"):
            if float(fields[clock]).is_integer():
                fields[clock] = int(fields[clock])
        # ggp-base takes a key that is present to have a value.
        present = {key: value for key, value in fields.items() if value is not None}
        return {"formatVersion": FORMAT_VERSION, **present}

    def to_bytes(self) -> bytes:
        """Return the content of the record's file."""
        return (json.dumps(self.to_json()) + "\n").encode()

    @classmethod
    def from_json(cls, fields: Any, source: str = "the match record") -> "MatchRecord":
        if not isinstance(fields, dict) or not isinstance(fields.get("formatVersion"), int):
            raise UsageError(f"{source} is not a match record: it has no formatVersion")
        if fields["formatVersion"] > FORMAT_VERSION:
            raise UsageError(f"{source} has format {fields['formatVersion']}; upgrade to read it")
        missing = [key for key in _JSON_NAMES.values() if key not in (*fields, *_OPTIONAL_KEYS)]
        if missing:
            raise UsageError(f"{source} lacks {', '.join(missing)}")
        return cls(**{name: fields[key] for name, key in _JSON_NAMES.items() if key in fields})

    def checked(self, source: str) -> "MatchRecord":
        """Return a copy that can be played on. Raises `UsageError` if a field is damaged."""
        import pydantic

        try:
            record = pydantic.TypeAdapter(MatchRecord).validate_python(vars(self))
        except pydantic.ValidationError as error:
            keys = dict.fromkeys(_JSON_NAMES[str(each["loc"][0])] for each in error.errors())
            raise UsageError(f"{source} has a damaged {', '.join(keys)}") from None
        if not 0 < record.play_clock < math.inf:
            raise UsageError(f"{source} has a damaged playClock")
        return record

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the record as JSON. The file appears whole or not at all."""
        write_bytes(path, self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "MatchRecord":
        try:
            return cls.from_json(json.loads(read_text(path)), str(path))
        except json.JSONDecodeError as error:
            raise UsageError(f"{path}:{error.lineno}: not a match record: {error.msg}") from None


_JSON_NAMES = {
    name: _OTHER_KEYS.get(name) or re.sub(r"_(.)", lambda found: found[1].upper(), name)
    for name in MatchRecord.__dataclass_fields__
}


def describe_search(decision: Decision | None, seconds: float) -> dict[str, Any]:
    """Return a record's entry for one move. What a remote player does not tell is null."""
    best_moves: Sequence[Any] = decision.best_moves if decision else ()
    return {
        "engine": decision.engine if decision else None,
        "playouts": decision.playouts if decision else 0,
        "nodes": decision.nodes if decision else 0,
        "seconds": round(seconds, 4),
        "confidence": _rounded(decision.confidence) if decision else None,
        "bestMoves": [
            {"move": str(move), "visits": visits, "value": _rounded(value)}
            for move, visits, value in best_moves
        ],
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 2)
