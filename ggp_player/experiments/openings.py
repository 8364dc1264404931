"""Read a file of openings: a position or a line of moves in each row."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from gdl import Game, GdlError, Rulesheet
from ggp_player.catalogue import load_at_once
from ggp_player.errors import UsageError
from ggp_player.experiments.design import Opening, Openings
from ggp_player.match.start import Start, read_start
from ggp_player.plumbing.files import AnyPath, read_bytes
from ggp_player.records.packing import text_of

_COLUMNS = ("moves", "line", "position", "state", "fen", "epd", "board", "opening", "openings")
"""The first that a header has is used, since `opening` may hold a name."""
_COMMENT = re.compile(r"^\s*(#|//|%|;|sep=.$).*|\s(#|//)(\s.*|$)")
_EPD_OPERATIONS = re.compile(r"^((?:\w+/)+\w+ [wb] \S+ \S+(?: \d+ \d+)?)[ ;]+[a-zA-Z].*")


def read_openings(path: AnyPath, games: list[tuple[str, Rulesheet]]) -> list[Openings]:
    """Return the file's openings in each game. A row that does not fit one is a `UsageError`."""
    if not (rows := list(_rows(Path(path)))):
        raise UsageError(f"{path} holds no openings")
    found = []
    for name, rulesheet in games:
        openings = []
        with load_at_once(rulesheet) as game:
            for line, text in rows:
                try:
                    state, moves = _start(game, text)
                except (UsageError, GdlError) as error:
                    where = f"in {name}, " if len(games) > 1 else ""
                    raise UsageError(f"{path}:{line}: {where}{error}") from None
                fluents = None if state is None else list(map(str, sorted(state)))
                openings.append(Opening(fluents, [list(map(str, turn)) for turn in moves]))
        has_states = any(each.state is not None for each in openings)
        found.append(Openings(openings, rulesheet.kif if has_states else ""))
    return found


def _start(game: Game, text: str) -> Start:
    try:
        return read_start(game, moves=text)
    except (UsageError, GdlError) as error:
        if isinstance(error, UsageError) and not str(error).startswith("turn 1:"):
            raise
        as_line = error
    try:
        return read_start(game, state=_EPD_OPERATIONS.sub(r"\1", text))
    except (UsageError, GdlError) as error:
        raise UsageError(f"as a line of moves, {as_line}. As a position, {error}") from None


def _rows(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each opening with its line. Without a header, all the cells of a row are one."""
    lines = text_of(read_bytes(path)).replace("\N{NO-BREAK SPACE}", " ").split("\n")
    is_csv = path.suffix.lower() == ".csv"
    # In a spreadsheet, a row that begins with a semicolon has an empty first cell.
    lines = [
        line if is_csv and re.match(r";\S", line) else _COMMENT.sub("", line) for line in lines
    ]
    first = next((line for line in lines if line.strip(' \t,;"')), "")
    is_table = is_csv or _column(re.split("[,;]", first)) is not None
    delimiter = max("\t,;", key=re.sub('".*?"', "", first).count) if is_table else "\t"
    if is_csv and delimiter not in first:
        delimiter = ","
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    column, has_begun, line = None, False, 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and not cells[0].startswith("#"):
                if has_begun or (column := _column(cells)) is None:
                    own = cells if column is None else cells[column : column + 1]
                    # KIF would take the rest of `f5;d6` for a comment.
                    if not (text := re.sub(r"(?<=\S);(?=\S)", " ", " ".join(own)).strip()):
                        raise UsageError(f"{path}:{line}: the row's opening is empty")
                    yield line, text
                has_begun = True
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{path}:{line}: {error}") from None


def _column(cells: list[str]) -> int | None:
    names = [cell.strip(' "').lower() for cell in cells]
    return next((names.index(name) for name in _COLUMNS if name in names), None)
