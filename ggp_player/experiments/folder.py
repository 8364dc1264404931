"""An experiment's folder: its settings, and one line for each finished match."""

import contextlib
import dataclasses
import hashlib
import json
import logging
import os
import platform
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import ggp_player
from gdl.rules import CHANCE_ROLE
from ggp_player.errors import UsageError
from ggp_player.experiments.design import Design, Fixture
from ggp_player.match.failures import DESERTED, FAILED, is_absent
from ggp_player.plumbing.cores import available_cores
from ggp_player.plumbing.files import append_whole, lock, on_os_error, write_bytes
from ggp_player.plumbing.outputs import EXPERIMENT_FOLDER

_logger = logging.getLogger(__name__)

FORMAT_VERSION = 3
SETTINGS_FILE = EXPERIMENT_FOLDER.marker
MATCHES_FILE = "matches.jsonl"

_LIBRARIES = ("numpy", "numba", "llvmlite", "clingo", "pyswip", "scipy")
_READ_BYTES = 2**20
_MOVES_BEGIN, _MOVES_END = b', "moves": [', b"]], "
"""The bulk of a record is its moves and what follows them. Statistics seldom parse that."""


class Outcome(NamedTuple):
    """What statistics need to know of one match."""

    line: int
    """In the file of matches, from 1. Users name a match by this."""
    fixture: Fixture
    goals: list[int] | None
    """None if the match was not completed."""
    faults: list[str]
    """For each seat, the codes of its errors, run together."""
    causes: tuple[str, ...] = ()
    """Why players or the match itself failed."""
    course: bytes = b""
    """A digest of the start and the moves: two matches of a game that have the same are repeats."""
    roles: tuple[str, ...] = ()
    """That of each seat."""
    has_chance: bool = False
    """Whether a further role was left to chance."""
    absent: tuple[int, ...] = ()
    """The remote players that were not there to play it."""


def by_seat(by_role: list[Any], record: dict[str, Any]) -> list[Any]:
    """Leave out the entry of a role that was left to chance."""
    if len(by_role) == len(record["experiment"]["lineup"]):
        return by_role
    chance = [role.lower() for role in record["gameRoleNames"]].index(CHANCE_ROLE.key)
    return by_role[:chance] + by_role[chance + 1 :]


def read_outcome(text: bytes, line: int, design: Design) -> Outcome:
    """Raises `ValueError`, `LookupError` or `TypeError` if `text` is no experiment's record."""
    if not text.rstrip().endswith(b"}"):
        raise ValueError("the line is cut off")
    head, has_bulk, bulk = text.partition(_MOVES_BEGIN)
    fields = json.loads(head + b"}" if has_bulk else text)
    moves = b"[%s]]" % bulk.partition(_MOVES_END)[0]
    if not (has_bulk and {"experiment", "gameRoleNames", "errors", "goalValues"} <= fields.keys()):
        fields = json.loads(text)
        moves = json.dumps(fields["moves"]).encode()
    fixture, goals = design.fixture_of(fields["experiment"]), fields.get("goalValues")
    lineup, roles = design.lineup(fixture), by_seat(fields["gameRoleNames"], fields)
    rows = fields["errors"] or [[""] * len(fields["gameRoleNames"])]
    opening = design.opening_of(fixture)
    del rows[1 : 1 + len(opening.moves)]  # Nobody was asked for those turns.
    if opening.state is not None:
        moves += json.dumps(opening.state).encode()
    errors = by_seat(list(zip(*rows, strict=True)), fields)
    goals = goals and by_seat(goals, fields)
    if len(roles) != len(lineup) or len(goals or roles) != len(lineup):
        raise ValueError("it does not fit the settings")
    faults = ["".join(error[:2] for error in own if error) for own in errors]
    warnings = json.loads(text)["warnings"] if goals is None or any(faults) else []
    causes = [each for each in warnings if not (each.startswith(FAILED) or each.endswith(DESERTED))]
    labels = {role: design.players[n].label for role, n in zip(roles, lineup, strict=True)}
    absent = tuple(
        player
        for player, own in zip(lineup, errors, strict=True)
        if design.players[player].is_remote and is_absent(own, has_ended=True)
    )
    return Outcome(
        line,
        fixture,
        None if absent else goals,
        faults,
        tuple(_cause(each, labels) for each in causes),
        hashlib.blake2b(moves, digest_size=12).digest(),
        tuple(roles),
        len(roles) < len(fields["gameRoleNames"]),
        absent,
    )


def _cause(warning: str, labels: dict[str, str]) -> str:
    """A record's warning names a turn and a role. Across matches, it is the player that matters."""
    found = re.match(r"(?:start|turn \d+): (\S+): ", warning)
    return f"{labels.get(found[1], found[1])}: {warning[found.end() :]}" if found else warning


class Folder:
    """The files of one experiment. Anyone may read them; to add matches, `claim` the folder."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.lines = 0
        self._matches: BinaryIO | None = None

    def read_settings(self) -> tuple[Design, list[dict[str, str]]]:
        """Return the design, and the date and versions of each run."""
        path = self.path / SETTINGS_FILE
        try:
            fields = json.loads(path.read_bytes())
            if fields["formatVersion"] <= FORMAT_VERSION:
                return Design.from_json(fields["settings"]), fields["runs"]
        except OSError as error:
            raise UsageError(f"{self.path} holds no experiment: {path}: {error.strerror}") from None
        except UsageError as error:
            raise UsageError(f"{path} is damaged: {error}") from None
        except (ValueError, LookupError, TypeError) as error:
            raise UsageError(f"{path} is damaged: {error!r}") from None
        raise UsageError(f"{path} has format {fields['formatVersion']}; upgrade to read it")

    def has_matches(self) -> bool:
        try:
            return (self.path / MATCHES_FILE).stat().st_size > 0
        except OSError:
            return False

    def outcomes(self, design: Design) -> list[Outcome]:
        """Return each finished match once. A damaged line is reported, and counts as unplayed."""
        found: dict[Fixture, Outcome] = {}
        for line, text in enumerate(self.match_lines(), start=1):
            self.lines = line
            try:
                outcome = read_outcome(text, self.lines, design)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                if text.strip():
                    place = f"{self.path / MATCHES_FILE}:{self.lines}"
                    _logger.warning("%s: not a match of this experiment: %s", place, error)
            else:
                if not outcome.absent:  # Such a match is still to be played.
                    found.setdefault(outcome.fixture, outcome)
        return list(found.values())

    def match_lines(self) -> Iterator[bytes]:
        with (
            contextlib.suppress(FileNotFoundError),
            (self.path / MATCHES_FILE).open("rb", _READ_BYTES) as file,
        ):
            yield from file

    @contextlib.contextmanager
    def claim(self, design: Design) -> Iterator[None]:
        """Make or resume the experiment, and keep other runs out until the block ends."""
        EXPERIMENT_FOLDER.claim(self.path, with_reports=False)
        with on_os_error(f"cannot write in {self.path}"):
            self.path.mkdir(parents=True, exist_ok=True)
            self._matches = (self.path / MATCHES_FILE).open("a+b", buffering=0)
        with self._matches:
            lock(self._matches, f"an experiment is already running in {self.path}")
            self._record_run(design)
            with on_os_error(f"cannot write in {self.path}"):
                _mend_last_line(self._matches)
            yield

    def append(self, record: bytes) -> None:
        assert self._matches is not None
        try:
            append_whole(self._matches, record + b"\n")
        except OSError as error:
            raise UsageError(
                f"cannot write in {self.path}: {error.strerror}. "
                "The matches so far are kept, and the same command resumes"
            ) from None
        self.lines += 1

    def write_settings(self, design: Design, runs: list[dict[str, str]]) -> None:
        fields = {"formatVersion": FORMAT_VERSION, "settings": design.to_json(), "runs": runs}
        write_bytes(self.path / SETTINGS_FILE, f"{json.dumps(fields, indent=2)}\n".encode())

    def _record_run(self, design: Design) -> None:
        runs: list[dict[str, str]] = []
        if self.has_matches():
            earlier, runs = self.read_settings()
            changes = [*_differences("", *_comparable(earlier, design))]
            if differences := "; ".join(changes or _changed_openings(earlier, design)):
                raise UsageError(
                    f"{self.path} holds a different experiment: {differences}. Use another --out"
                )
            design = dataclasses.replace(design, matches=max(design.matches, earlier.matches))
        self.write_settings(design, [*runs, _run()])


def _comparable(earlier: Design, design: Design) -> list[dict[str, Any]]:
    """Return both as JSON, without what may grow: matches, rounds, and further games or players."""
    both = [earlier.to_json(), design.to_json()]
    for fields in both:
        del fields["matches"], fields["settled"], fields["founders"], fields["pairings"]
        del fields["openings"]
        del fields["games"][len(earlier.games) :], fields["players"][len(earlier.players) :]
        fields["swiss"] = bool(fields["swiss"])
        for player in fields["players"]:
            player["model_hashes"] = " ".join(player["model_hashes"].split()[: len(earlier.games)])
    return both


def _changed_openings(earlier: Design, design: Design) -> Iterator[str]:
    old, new = (each.openings[0].rows if each.openings else [] for each in (earlier, design))
    if len(old) != len(new):
        yield f"it had {len(old)} openings and now has {len(new)}"
    elif changed := [n for n in range(len(old)) if old[n] != new[n]]:
        yield f"opening {changed[0] + 1} of the file of openings has changed"


def _mend_last_line(file: BinaryIO) -> None:
    """A run that was killed may have left half a record, which the next must not run on from."""
    end = start = file.seek(0, os.SEEK_END)
    tail = b""
    while start and b"\n" not in tail:
        start = file.seek(max(0, start - 2**20))
        tail = file.read(end - start)
    unended = tail.rpartition(b"\n")[2]
    try:
        json.loads(unended)
        file.write(b"\n")
    except ValueError:
        file.truncate(end - len(unended))


def _differences(name: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            if key != "label":
                yield from _differences(f"{name}.{key}".lstrip("."), old[key], new[key])
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(f"{name}[{place}]", *pair)
    elif old != new:
        yield f"{name} was {_brief(old)} and is now {_brief(new)}"


def _brief(value: Any) -> str:
    if isinstance(value, list):
        names = (str(each.get("label") or each.get("name") or each) for each in value)
        return f"[{', '.join(names)}]"
    return json.dumps(value)


def _run() -> dict[str, str]:
    return {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "ggp-player": ggp_player.__version__,
        "python": platform.python_version(),
        **{library: metadata.version(library) for library in _LIBRARIES},
        "machine": f"{platform.system()} {platform.machine()}, {available_cores()} cores",
    }
