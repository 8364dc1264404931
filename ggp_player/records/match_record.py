"""The match record: ggp-base's JSON, with all that is needed to reopen the match.

A record that ggp-base or Tiltyard wrote only names its rules. `MatchRecord.fitted` gives it them.
"""

import functools
import json
import math
import os
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from html import escape
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gdl
from gdl.language.kif import abbreviate, parse_list
from gdl.terms import kif_list
from ggp_player.errors import UsageError
from ggp_player.players import Decision, PlayerSpec
from ggp_player.plumbing.outputs import MATCH_RECORD
from ggp_player.records.packing import printable

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT_VERSION = 1

TIMEOUT = "TO"
CONNECTION_ERROR = "CE"
"""Also stands for a local player that crashed."""
ILLEGAL_MOVE = "IL"

_OTHER_KEYS = {"roles": "gameRoleNames", "players": "playerNamesFromHost", "goals": "goalValues"}
"""The keys of the file that are not simply a field's name in camel case."""
_OPTIONAL_KEYS = ("seed", "goalValues", "scores", "percepts")
_LONGEST_NAME_IN_ID = 60
_GGP_BASE_KEYS = (
    *("matchId", "randomToken", "startTime", "startClock", "playClock", "isCompleted", "isAborted"),
    *("gameRoleNames", "playerNamesFromHost", "goalValues", "errors", "moves", "states"),
    "stateTimes",
)
UNKNOWN_CLOCK = 1.0
"""Seconds. It stands in where another program's record gives none."""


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
    """How many of the first turns the game master played: those of a given line, then at random."""
    goals: list[int] | None = None
    scores: list[float] | None = None
    """In a game that keeps a score besides its goals."""
    errors: list[list[str]] = field(default_factory=list)
    """For each state and role, what went wrong on the way to it. The first row is for START."""
    moves: list[list[str]] = field(default_factory=list)
    percepts: list[list[list[str]]] | None = None
    """For each turn and role, in a game of hidden information."""
    start_seconds: list[float] = field(default_factory=list)
    """How long each role took to answer START, where the game master wrote the record."""
    searches: list[list[dict[str, Any]]] = field(default_factory=list)
    """For each turn and role, as `describe_search` gives it."""
    warnings: list[str] = field(default_factory=list)
    states: list[str] = field(default_factory=list)
    state_times: list[int] = field(default_factory=list)
    rules_hash: str
    rules: str
    """Empty in a record of ggp-base or Tiltyard, until it is `fitted`."""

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
            percepts=[] if rulesheet.is_hidden else None,
            code_hashes={
                path: digest for spec in specs if spec for path, digest in spec.code_hashes.items()
            },
        )

    def clear_turns(self) -> None:
        """Leave only the row of `errors` for START, with no fault in it."""
        self.moves, self.searches, self.states, self.state_times = [], [], [], []
        self.percepts = None if self.percepts is None else []
        self.errors = [[""] * len(self.roles)]

    def keep_turns(self, count: int) -> None:
        """Drop every turn after the first `count`."""
        del self.moves[count:], self.searches[count:], (self.percepts or [])[count:]
        del self.states[count + 1 :], self.state_times[count + 1 :], self.errors[count + 1 :]
        self.opening_turns = min(self.opening_turns, count)

    def add_moves(self, moves: gdl.JointMove, searches: list[dict[str, Any]]) -> None:
        """Add a turn, with no fault in its row of `errors`."""
        self.moves.append(list(map(str, moves)))
        self.searches.append(searches)
        self.errors.append([""] * len(moves))

    def add_percepts(self, percepts: Sequence[Sequence[gdl.Term]]) -> None:
        self.percepts = self.percepts or []
        self.percepts.append([list(map(str, own)) for own in percepts])

    def add_state(self, state: gdl.State) -> None:
        self.states.append(kif_list(sorted(state)))
        self.state_times.append(milliseconds_now())

    def rulesheet(self) -> gdl.Rulesheet:
        if not self.rules:
            raise UsageError(
                f"the record names its rules, {self.game_name}, but does not hold them"
            )
        return gdl.parse(self.rules, self.game_name)

    def fitted(self, game: gdl.Game, source: str = "the match record") -> "MatchRecord":
        """Return this record as a match of `game`, or raise a `UsageError` that says why it is not.

        One that lacks its rules is replayed, and the copy has the rules and every state. One that
        holds them may have another `init`.
        """
        rulesheet = game.rulesheet
        if self.rules:
            kin = (rulesheet, rulesheet.as_hidden())
            is_same = self.rules_hash in (each.digest for each in kin)
            if not is_same and self.rulesheet().family not in (each.family for each in kin):
                raise UsageError(
                    f"{source} is a match of other rules ({printable(self.game_name)})"
                )
            return self
        try:
            states = self._replayed(game)
        except UsageError as error:
            raise UsageError(
                f"{source} is a match of {self.game_name} that does not fit {rulesheet.source}: "
                f"{printable(str(error))}"
            ) from None
        roles = list(map(str, game.roles))
        return replace(
            self,
            game_name=Path(rulesheet.source).stem,
            rules=rulesheet.kif,
            rules_hash=rulesheet.digest,
            roles=roles,
            players=padded(self.players, len(roles), ""),
            states=[kif_list(sorted(state)) for state in states],
            state_times=padded(self.state_times, len(states), self.start_time),
            errors=[padded(row, len(roles), "") for row in padded(self.errors, len(states), [])],
            searches=[[describe_search(None, 0) for _ in roles] for _ in self.moves],
        )

    def _replayed(self, game: gdl.Game) -> list[gdl.State]:
        """Games may share their moves, so the states and the goals must agree as well."""
        states, place = [game.initial_state], "at the start"
        try:
            self._check_state(0, states[0])
            for turn, moves in enumerate(self.moves, 1):
                place = f"in turn {turn}"
                if game.is_terminal(states[-1]):
                    raise UsageError("the game is already over")
                states.append(game.next_state(states[-1], moves))
                place = f"after turn {turn}"
                self._check_state(turn, states[-1])
            if self.goals and not self.is_aborted:
                self._check_goals(game, states[-1], self.goals)
        except (UsageError, gdl.GdlError) as error:
            raise UsageError(f"{place}, {error}") from None
        return states

    def _check_state(self, turns_played: int, state: gdl.State) -> None:
        written = self.state(turns_played) if turns_played < len(self.states) else state
        if extra := written - state:
            raise UsageError(f"the record has {abbreviate(min(extra))}, and the rules do not")
        if lacking := state - written:
            raise UsageError(f"the rules have {abbreviate(min(lacking))}, and the record does not")

    @staticmethod
    def _check_goals(game: gdl.Game, state: gdl.State, written: list[int]) -> None:
        if not game.is_terminal(state):
            raise UsageError("the record gives goals, but by the rules the game goes on")
        allowed = game.goal_values(state)
        pairs = zip(written, allowed, strict=False)
        if len(written) != len(allowed) or any(each and goal not in each for goal, each in pairs):
            raise UsageError(
                f"the record gives the goals {written}, and the rules {list(game.scores(state))}"
            )

    def joint_moves(self) -> list[gdl.JointMove]:
        return [tuple(map(gdl.parse_term, moves)) for moves in self.moves]

    def state(self, turns_played: int) -> gdl.State:
        return frozenset(parse_list(self.states[turns_played]))

    def _repr_html_(self) -> str:
        from ggp_player.boards.drawing.notebook import match_html
        from ggp_player.catalogue import load_at_once

        seats = (
            f"{role} is {player}" if player else role
            for role, player in zip_longest(self.roles, self.players[: len(self.roles)])
        )
        heading = f"<p>{escape(self.game_name)}: {escape(', '.join(seats))}</p>"
        if not (self.rules and self.states):
            goals = ", ".join(map(str, self.goals or ())) or "none"
            return f"{heading}<p>Turns: {len(self.moves)}. Goals: {escape(goals)}</p>"
        states = list(map(self.state, range(len(self.states))))
        with load_at_once(self.rulesheet()) as game:
            return heading + match_html(game, states, self.joint_moves(), self.goals)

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
        """Read a record of ours or of ggp-base, bare or as Tiltyard's archive wraps it."""
        if isinstance(fields, dict) and isinstance(fields.get("data"), dict):
            fields = fields["data"]
        if not isinstance(fields, dict) or not fields.keys() & {"formatVersion", "moves"}:
            raise UsageError(f"{source} is not a match record: it has no moves")
        if "formatVersion" not in fields:
            return cls._from_ggp_base(fields, source)
        if not isinstance(fields["formatVersion"], int):
            raise UsageError(f"{source} has a damaged formatVersion")
        if fields["formatVersion"] > FORMAT_VERSION:
            raise UsageError(f"{source} has format {fields['formatVersion']}; upgrade to read it")
        missing = [key for key in _JSON_NAMES.values() if key not in (*fields, *_OPTIONAL_KEYS)]
        if missing:
            raise UsageError(f"{source} lacks {', '.join(missing)}")
        return cls(**{name: fields[key] for name, key in _JSON_NAMES.items() if key in fields})

    @classmethod
    def _from_ggp_base(cls, fields: dict[str, Any], source: str) -> "MatchRecord":
        """Only the moves are needed. A key that is null counts as absent."""
        given: dict[str, Any] = {"match_id": "", "roles": [], "players": [], "moves": None}
        for name, key in _JSON_NAMES.items():
            if key in _GGP_BASE_KEYS and fields.get(key) is not None:
                given[name] = fields[key]
        for clock in ("start_clock", "play_clock"):
            if given.get(clock, 0) in (0, -1):
                given[clock] = UNKNOWN_CLOCK
        if isinstance(given["players"], list):
            given["players"] = [name or "" for name in given["players"]]
        return cls(**given, game_name=_game_named(fields), rules="", rules_hash="").checked(source)

    def checked(self, source: str) -> "MatchRecord":
        """Return a copy that can be played on. Raises `UsageError` if a field is damaged."""
        import pydantic

        try:
            record = _adapter().validate_python(vars(self))
        except pydantic.ValidationError as error:
            keys = dict.fromkeys(_JSON_NAMES[str(each["loc"][0])] for each in error.errors())
            raise UsageError(f"{source} has a damaged {', '.join(keys)}") from None
        if not 0 < record.play_clock < math.inf:
            raise UsageError(f"{source} has a damaged playClock")
        return record

    def save(self, path: str | os.PathLike[str], game: gdl.Game | None = None) -> None:
        """Write the record as JSON, or as the suffix `.pgn` or `.sgf` asks.

        It appears whole or not at all, and replaces only a record of its kind. Those notations
        need the `game` if it is not bundled, for the board file beside its rules.
        """
        from ggp_player.catalogue import load_at_once
        from ggp_player.records.writing import WRITERS, notation_of, usual_rules

        if (notation := notation_of(path)) is None:
            MATCH_RECORD.write(path, self.to_bytes())
        elif game:
            WRITERS[notation](game).save(self.fitted(game), path)
        else:
            with load_at_once(usual_rules(self.rulesheet())) as usual:
                self.save(path, usual)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "MatchRecord":
        """Read one game from a file in any format. Of several, `FILE:N` is the Nth."""
        from ggp_player.records.files import read_record

        return read_record(path)


_JSON_NAMES = {
    name: _OTHER_KEYS.get(name) or re.sub(r"_(.)", lambda found: found[1].upper(), name)
    for name in MatchRecord.__dataclass_fields__
}


@functools.cache
def _adapter() -> "TypeAdapter[MatchRecord]":
    from pydantic import TypeAdapter

    return TypeAdapter(MatchRecord)


def _game_named(fields: dict[str, Any]) -> str:
    """A repository's address of a game ends in its key and its version: `/games/reversi/v0/`."""
    address = re.sub(r"/v[0-9]+$", "", str(fields.get("gameMetaURL") or "").rstrip("/"))
    name = address.rpartition("/")[2] or str(fields.get("gameName") or "an unnamed game")
    return printable(name[:_LONGEST_NAME_IN_ID])


def padded(items: list[Any], length: int, filler: Any) -> list[Any]:
    return [*items, *[filler] * length][:length]


def describe_search(decision: Decision | None, seconds: float) -> dict[str, Any]:
    """Return a record's entry for one move. What a remote player does not tell is null."""
    best_moves: Sequence[Any] = decision.best_moves if decision else ()
    proof = {"isProven": True} if decision and decision.is_proven else {}
    return {
        **proof,
        **({"activity": decision.activity} if decision and decision.activity else {}),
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
