"""An experiment's folder: its settings, and one line for each finished match."""

import contextlib
import dataclasses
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
from ggp_player.files import append_whole, lock, on_os_error, write_bytes
from ggp_player.match.failures import FAILED
from ggp_player.players.resources import available_cores

_logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
SETTINGS_FILE = "experiment.json"
MATCHES_FILE = "matches.jsonl"

_LIBRARIES = ("numpy", "numba", "llvmlite", "clingo", "pyswip", "scipy")
_READ_BYTES = 2**20
_BULK_BEGINS = b', "moves": ['
"""All that statistics need stands before this in a record, so the rest is never parsed."""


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


def by_seat(by_role: list[Any], record: dict[str, Any]) -> list[Any]:
    """Leave out the entry of a role that was left to chance."""
    if len(by_role) == len(record["experiment"]["lineup"]):
        return by_role
    chance = [role.lower() for role in record["gameRoleNames"]].index(CHANCE_ROLE.key)
    return by_role[:chance] + by_role[chance + 1 :]


def read_outcome(text: bytes, line: int, design: Design | None = None) -> Outcome:
    """Raises `ValueError`, `LookupError` or `TypeError` if `text` is no experiment's record."""
    if not text.rstrip().endswith(b"}"):
        raise ValueError("the line is cut off")
    head, has_bulk, _ = text.partition(_BULK_BEGINS)
    fields = json.loads(head + b"}" if has_bulk else text)
    if not {"experiment", "gameRoleNames", "errors", "goalValues"} <= fields.keys():
        fields = json.loads(text)
    details, goals = fields["experiment"], fields.get("goalValues")
    faults = [""] * len(fields["gameRoleNames"])
    for errors in filter(any, fields["errors"]):
        faults = [seen + error[:2] for seen, error in zip(faults, errors, strict=True)]
    warnings = json.loads(text)["warnings"] if goals is None or any(faults) else []
    warnings = [warning for warning in warnings if not warning.startswith(FAILED)]
    causes = tuple(re.sub(r"^(start|turn \d+): \S+: ", "", warning) for warning in warnings)
    faults, goals = by_seat(faults, fields), goals and by_seat(goals, fields)
    fixture = design.fixture_of(details) if design else Fixture(details["table"], details["number"])
    return Outcome(line, fixture, goals, faults, causes)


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
                seats = len(design.lineup(outcome.fixture))
                if len(outcome.faults) != seats or len(outcome.goals or outcome.faults) != seats:
                    raise ValueError("it does not fit the settings")
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                if text.strip():
                    place = f"{self.path / MATCHES_FILE}:{self.lines}"
                    _logger.warning("%s: not a match of this experiment: %s", place, error)
            else:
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
        with on_os_error(f"cannot write in {self.path}"):
            self.path.mkdir(parents=True, exist_ok=True)
            self._matches = (self.path / MATCHES_FILE).open("a+b", buffering=0)
        with self._matches:
            lock(self._matches, f"an experiment is already running in {self.path}")
            self._record_run(design)
            with on_os_error(f"cannot write in {self.path}"):
                _mend_last_line(self._matches)
            yield

    def append(self, record: bytes) -> Outcome:
        assert self._matches is not None
        try:
            append_whole(self._matches, record + b"\n")
        except OSError as error:
            raise UsageError(
                f"cannot write in {self.path}: {error.strerror}. "
                "The matches so far are kept, and the same command resumes"
            ) from None
        self.lines += 1
        return read_outcome(record, self.lines)

    def write_settings(self, design: Design, runs: list[dict[str, str]]) -> None:
        fields = {"formatVersion": FORMAT_VERSION, "settings": design.to_json(), "runs": runs}
        write_bytes(self.path / SETTINGS_FILE, f"{json.dumps(fields, indent=2)}\n".encode())

    def _record_run(self, design: Design) -> None:
        runs: list[dict[str, str]] = []
        if self.has_matches():
            earlier, runs = self.read_settings()
            if differences := "; ".join(_differences("", *_comparable(earlier, design))):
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
        del fields["games"][len(earlier.games) :], fields["players"][len(earlier.players) :]
        fields["swiss"] = bool(fields["swiss"])
        for player in fields["players"]:
            player["model_hashes"] = " ".join(player["model_hashes"].split()[: len(earlier.games)])
    return both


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
