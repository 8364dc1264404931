"""Find files of records, open them, and tell their format from what they hold."""

import glob
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from gdl import Rulesheet
from ggp_player.boards.presentation import SUFFIX
from ggp_player.catalogue import games_folder, load_at_once, read_game
from ggp_player.errors import UsageError
from ggp_player.plumbing.files import read_bytes
from ggp_player.records import algebraic, ggf, lines, pgn, sgf, stones, wthor
from ggp_player.records.algebraic import AlgebraicGame, algebraic_notation
from ggp_player.records.match_record import MatchRecord
from ggp_player.records.othello import OthelloGame
from ggp_player.records.othello_rules import as_match
from ggp_player.records.packing import json_entries, text_of, unpacked
from ggp_player.records.stones import StonesGame

_RECORD_FILE = re.compile(
    r"(?!\.)(.*\.(jsonl?|[gs]gf|pgn|wtb|txt|[ct]sv|gz|bz2|xz|zip|tar|tgz)|allMatches)",
    re.IGNORECASE,
)
_JSON_OBJECT = re.compile(r'^[ \t\[]*\{\s*"\w+"\s*:', re.MULTILINE)
_FORMATS = "a match record, GGF, SGF, PGN, WTHOR's .wtb and a list of Othello games"

WrittenGame = MatchRecord | OthelloGame | StonesGame | AlgebraicGame
Entry = tuple[str, WrittenGame | UsageError]
"""A place in a file, and the game that is written there, or else what is wrong with it."""


def find_files(names: Sequence[str]) -> list[Path]:
    """A name is a file, a pattern, an experiment's folder or a folder of records."""
    found = []
    for name in names:
        path = Path(name).expanduser()
        if (path / "matches.jsonl").is_file():
            files = [path / "matches.jsonl"]
        elif path.is_dir():
            files = [each for each in path.iterdir() if _is_record_file(each)]
        else:
            files = [path] if path.exists() else list(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not files:
            raise UsageError(
                f"{name} holds no records" if path.is_dir() else f"there is no file {name!r}"
            )
        found += sorted(files)
    return list({path.resolve(): path for path in found}.values())


def _is_record_file(path: Path) -> bool:
    """`ggp serve` keeps the messages of a match as text beside its record."""
    is_messages = path.suffix == ".txt" and path.with_suffix(".json").exists()
    return bool(_RECORD_FILE.fullmatch(path.name)) and path.is_file() and not is_messages


def entries_in(source: str, content: bytes) -> Iterator[Entry]:
    """A game that cannot be read does not hold up the rest of its file.

    What lies beside the records in an archive, such as WTHOR's list of players, is passed over.
    """
    problem: str | None = "is empty"
    for name, plain in unpacked(source, content):
        for entry in _entries_in_plain(name, plain):
            problem = None
            yield entry
        if problem and plain.strip():
            problem = f"is none of {_FORMATS}"
    if problem:
        yield source, UsageError(f"the file {problem}")


def _entries_in_plain(name: str, content: bytes) -> Iterator[Entry]:
    if wthor.is_wthor(content):
        return ((f"{name}, game {number}", game) for number, game in wthor.games(content))
    text = text_of(content)
    if _JSON_OBJECT.search(text):
        return ((f"{name}:{line}", _match(entry)) for line, entry in json_entries(text))
    for notation in (sgf, ggf, pgn, lines):
        if notation.SIGN.search(text):
            return ((f"{name}:{line}", game) for line, game in notation.games(text))
    return iter(())


def _match(entry: Any) -> MatchRecord | UsageError:
    try:
        return entry if isinstance(entry, UsageError) else MatchRecord.from_json(entry, "it")
    except UsageError as error:
        return error


def read_record(path: str | os.PathLike[str], rules: Rulesheet | None = None) -> MatchRecord:
    """Read one game, from whatever `find_files` takes. Of several, `NAME:N` is the Nth.

    A game in a notation such as SGF is played by `rules`, or else by the bundled ones.
    """
    name, number = str(path), None
    if (numbered := re.fullmatch(r"(.+):([0-9]{1,9})", name)) and not Path(name).exists():
        name, number = numbered[1], int(numbered[2])
    files = (entries_in(str(file), read_bytes(file)) for file in find_files([name]))
    return _picked(itertools.chain.from_iterable(files), name, number, rules)


def record_in(source: str, content: bytes) -> MatchRecord:
    """Like `read_record`, for a file that was uploaded."""
    return _picked(entries_in(source, content), source, None, None)


def read_records(name: str, rules: Rulesheet) -> Iterator[tuple[str, MatchRecord]]:
    """Yield every game of a file or a folder, with its place; or the one of `NAME:N`."""
    if re.fullmatch(r".+:[0-9]+", name) and not Path(name).exists():
        yield name, read_record(name, rules)
        return
    for file in find_files([name]):
        for place, game in entries_in(str(file), read_bytes(file)):
            try:
                if isinstance(game, UsageError):
                    raise game
                yield place, played(game, rules)
            except UsageError as error:
                raise UsageError(f"{place}: {error}") from None


def played(game: WrittenGame, rules: Rulesheet | None) -> MatchRecord:
    if isinstance(game, MatchRecord):
        return game
    if isinstance(game, StonesGame):
        return stones.as_match(game, rules or _bundled_with("sgf", "game", game.number))
    if isinstance(game, OthelloGame) and rules and algebraic_notation(rules):
        game = AlgebraicGame(" ".join(game.squares))
    if isinstance(game, AlgebraicGame):
        with load_at_once(rules or _bundled_with("notation", "style", "algebraic")) as loaded:
            return algebraic.as_match(game, loaded)
    with load_at_once(rules or read_game("othello")) as loaded:
        return as_match(game, loaded)


def _bundled_with(part: str, key: str, value: object) -> Rulesheet:
    """Return the bundled game whose board file has this value."""
    for path in games_folder().glob(f"*{SUFFIX}"):
        if json.loads(path.read_bytes()).get(part, {}).get(key) == value:
            return read_game(str(path).removesuffix(SUFFIX) + ".kif")
    raise UsageError(f"no bundled game has the {key} {value} in its `{part}`; name the rules")


def _picked(
    entries: Iterable[Entry], source: str, number: int | None, rules: Rulesheet | None
) -> MatchRecord:
    first = (number or 1) - 1
    found = list(itertools.islice(entries, first, first + (2 if number is None else 1)))
    if not found or number == 0:
        raise UsageError(f"{source} holds no match {number}")
    place, game = found[0]
    try:
        if isinstance(game, UsageError):
            raise game
        if len(found) == 1:
            return played(game, rules)
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None
    raise UsageError(f"{source} holds several matches; pick one, as in --record {source}:2")
