"""The rulesheets that people have uploaded or written in the page, each as a plain file."""

import contextlib
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import gdl
from gdl import Rulesheet
from gdl.checks.analysis import analyse
from gdl.files import decode, write_atomically
from ggp_player.boards.presentation import (
    SUFFIX,
    Presentation,
    parse_presentation,
    presentation_from,
)
from ggp_player.errors import UsageError, unknown
from ggp_player.plumbing.files import on_os_error, read_bytes

_SUFFIXES = (".kif", ".gdl", ".hrf", ".txt")
_LONGEST_STEM = 60


class File(NamedTuple):
    name: str
    content: bytes


class OwnGame(NamedTuple):
    """Rules that came from a page. They may have errors."""

    rules: File
    board: File | None = None

    def rulesheet(self) -> Rulesheet:
        rulesheet = gdl.parse(decode(self.rules.content), self.rules.name)
        analyse(rulesheet)
        return rulesheet

    def presentation(self, rulesheet: Rulesheet, warnings: list[str] | None = None) -> Presentation:
        if not self.board:
            return presentation_from(None, rulesheet)
        warn = ([] if warnings is None else warnings).append
        return parse_presentation(self.board.content, self.board.name, rulesheet, warn)


class Shelf:
    """Whatever is replaced or removed goes to the folder `earlier`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __iter__(self) -> Iterator[OwnGame]:
        for name in self.names():
            with contextlib.suppress(UsageError):
                yield self[name]

    def __getitem__(self, name: str) -> OwnGame:
        if name not in (names := self.names()):
            raise unknown("game", name, names)
        path = self._folder / name
        board = path.with_suffix(SUFFIX)
        return OwnGame(_read(path), _read(board) if board.is_file() else None)

    def names(self) -> list[str]:
        return sorted(path.name for path in self._folder.glob("*") if path.suffix in _SUFFIXES)

    def put(self, game: OwnGame) -> str:
        """Return the name that it has here. Without a board file, it keeps its earlier one."""
        given = Path(game.rules.name)
        stem = re.sub(r"[^\w-]+", "_", given.stem)[:_LONGEST_STEM] or "game"
        path = self._folder / (stem + (given.suffix if given.suffix in _SUFFIXES else _SUFFIXES[0]))
        with on_os_error(f"cannot write to {self._folder}"):
            self._folder.mkdir(parents=True, exist_ok=True)
            for file, place in ((game.rules, path), (game.board, path.with_suffix(SUFFIX))):
                if file and not (place.is_file() and place.read_bytes() == file.content):
                    self._set_aside(place)
                    write_atomically(place, file.content)
        return path.name

    def remove(self, name: str) -> None:
        path = self._folder / self[name].rules.name
        with on_os_error(f"cannot write to {self._folder}"):
            self._set_aside(path)
            self._set_aside(path.with_suffix(SUFFIX))

    def _set_aside(self, path: Path) -> None:
        if path.is_file():
            (earlier := self._folder / "earlier").mkdir(exist_ok=True)
            digest = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
            path.replace(earlier / f"{path.stem}.{digest}{path.suffix}")


def _read(path: Path) -> File:
    return File(path.name, read_bytes(path))
