"""Find files of records, open them, and tell their format from what they hold."""

import functools
import glob
import gzip
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from gdl import GdlError
from gdl.files import decode
from ggp_player.errors import UsageError
from ggp_player.files import read_bytes
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.records.matches import match_entries, read_match
from ggp_player.learning.records.othello import GGF_GAME, PGN_GAME, OthelloReader
from ggp_player.learning.records.transcripts import SkippedRecord, Transcript

_RECORD_FILE = re.compile(r"\.(jsonl?|ggf|pgn)(\.gz)?$", re.IGNORECASE)
_GZIP_MARK = b"\x1f\x8b"


def find_files(names: Sequence[str]) -> list[Path]:
    """A name is a file, a pattern, an experiment's folder or a folder of records."""
    found = []
    for name in names:
        path = Path(name).expanduser()
        if (path / "matches.jsonl").is_file():
            files = [path / "matches.jsonl"]
        elif path.is_dir():
            files = [each for each in path.iterdir() if _RECORD_FILE.search(each.name)]
        else:
            files = [path] if path.exists() else list(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not files:
            raise UsageError(
                f"{name} holds no records" if path.is_dir() else f"there is no file {name!r}"
            )
        found += sorted(files)
    return list({path.resolve(): path for path in found}.values())


def read_file(batched: BatchedGame, path: Path) -> Iterator[Transcript | SkippedRecord]:
    """A record that cannot be used is skipped, and the rest of its file is read."""
    text = _text_of(path)
    entries: Iterable[tuple[int, str]]
    read: Callable[[str, str], Transcript]
    if text.lstrip().startswith("{"):
        entries, read = match_entries(text), functools.partial(read_match, batched)
    elif re.search(r"\(;\s*[A-Za-z]+\[", text):
        entries, read = _found(GGF_GAME, text), OthelloReader(batched, str(path)).read_ggf
    elif re.search(r'^\s*(\[\w+\s+"|1\.\s*[A-Za-z][0-9])', text, re.MULTILINE):
        entries, read = _found(PGN_GAME, text + "\n"), OthelloReader(batched, str(path)).read_pgn
    else:
        problem = "is none of a match record, GGF and PGN" if text.strip() else "is empty"
        yield SkippedRecord(str(path), f"the file {problem}")
        return
    for line, entry in entries:
        try:
            yield read(f"{path}:{line}", entry)
        except (UsageError, GdlError) as error:
            yield SkippedRecord(f"{path}:{line}", str(error))


def _found(game: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    """Yield the text of each game, with the number of the line on which it begins."""
    line, counted = 1, 0
    for each in game.finditer(text):
        line, counted = line + text.count("\n", counted, each.start()), each.start()
        if each[0].strip():
            yield line, each[0]


def _text_of(path: Path) -> str:
    content = read_bytes(path)
    if content.startswith(_GZIP_MARK):
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise UsageError(f"{path} cannot be unpacked: {error}") from None
    return decode(content).replace("\r\n", "\n").replace("\r", "\n")
