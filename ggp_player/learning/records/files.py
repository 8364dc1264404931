"""Find files of records, open them, and tell their format from what they hold."""

import glob
import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from gdl.files import decode
from ggp_player.errors import UsageError
from ggp_player.files import read_bytes
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.records.matches import read_matches
from ggp_player.learning.records.othello import OthelloReader
from ggp_player.learning.records.transcripts import SkippedRecord, Transcript

_SUFFIXES = (".json", ".jsonl", ".ggf", ".pgn")
_GZIP_MARK = b"\x1f\x8b"


def find_files(names: Sequence[str]) -> list[Path]:
    """A name is a file, a pattern, an experiment's folder or a folder of records."""
    found = []
    for name in names:
        path = Path(name).expanduser()
        if (path / "matches.jsonl").is_file():
            files = [path / "matches.jsonl"]
        elif path.is_dir():
            files = [
                each
                for each in path.iterdir()
                if each.name.lower().removesuffix(".gz").endswith(_SUFFIXES)
            ]
        else:
            files = [path] if path.exists() else list(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not files:
            raise UsageError(
                f"{name} holds no records" if path.is_dir() else f"there is no file {name!r}"
            )
        found += sorted(files)
    return list({path.resolve(): path for path in found}.values())


def read_file(batched: BatchedGame, path: Path) -> Iterator[Transcript | SkippedRecord]:
    text = _text_of(path)
    if text.lstrip().startswith("{"):
        return read_matches(batched, text, str(path))
    if re.search(r"\(;\s*[A-Za-z]+\[", text):
        return OthelloReader(batched, str(path)).read_ggf(text)
    if re.search(r'^\s*(\[\w+\s+"|1\.\s*[A-Za-z][0-9])', text, re.MULTILINE):
        return OthelloReader(batched, str(path)).read_pgn(text)
    problem = "is none of a match record, GGF and PGN" if text.strip() else "is empty"
    return iter([SkippedRecord(str(path), f"the file {problem}")])


def _text_of(path: Path) -> str:
    content = read_bytes(path)
    if content.startswith(_GZIP_MARK):
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise UsageError(f"{path} cannot be unpacked: {error}") from None
    return decode(content).replace("\r\n", "\n").replace("\r", "\n")
