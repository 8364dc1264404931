"""Draw a position in plain characters, for a terminal."""

import itertools
import math
import re
import shutil
import string
from collections.abc import Collection, Iterable

from ggp_player.boards.board import FLAT_SHAPES, SIDES, Board, Look, Pieces
from ggp_player.boards.inferring.looks import CHESS, COLOURS, is_chess_piece

_Cell = tuple[float, float, str]

_MARKS = {"cross": "X", "ring": "O"}
_LINES = {"across": "---", "down": "|"}
_WALLS = {"north": "^", "south": "_", "east": "|", "west": "|"}


def board_text(board: Board, pieces: Pieces, last: Collection[str] = ()) -> str:
    """What the `last` move touched is in brackets. A legend follows, where one is needed."""
    in_use = set(itertools.chain(*pieces.values()))
    symbols = piece_symbols(board, in_use)
    width = spot_width(symbols.values())
    is_lined = has_lines(board)
    cells: list[_Cell] = [*board.labels, *board.clues]
    for key, (x, y, shape, *_) in board.spots.items():
        names = sorted(pieces.get(key, ()), key=lambda name: board.look(name).shape in SIDES)
        text = "".join(symbols[name] for name in names)[: width - 1] or ("" if is_lined else ".")
        if shape in _LINES:
            across, down = (0.75, 0) if shape == "across" else (0, 0.75)
            cells += [(x + end * across, y + end * down, "+") for end in (-1, 1)]
            text = _LINES[shape] if names else ""
        cells.append((x, y, f"[{text}]" if key in last and len(text) < width - 1 else text))
    lines = _laid_out(cells, width)
    if captions := [
        (spot.x, spot.y, spot.caption) for spot in board.spots.values() if spot.caption
    ]:
        lines = _side_by_side(lines, _laid_out(captions, spot_width(each[2] for each in captions)))
    legend = [
        f"{symbols[name]} {name}"
        for name in sorted(in_use)
        if symbols[name].lower() != name and not (is_lined or is_chess_piece(name))
    ]
    return "\n".join([*lines, ", ".join(legend)]).rstrip()


def has_lines(board: Board) -> bool:
    return any(spot.shape in _LINES for spot in board.spots.values())


def printed_rows(board: Board) -> list[list[tuple[str, str]]]:
    """Return the words of `board_text`, line by line: each a spot's key, or else a label."""
    labels = [*board.labels, *board.clues]
    cells = [(x, y, "", word) for x, y, text in labels for word in text.split()]
    cells += [(spot.x, spot.y, key, "") for key, spot in board.spots.items()]
    cells.sort(key=lambda cell: (_row(cell[:3]), cell[0]))
    rows = itertools.groupby(cells, lambda cell: _row(cell[:3]))
    return [[cell[2:] for cell in own] for _, own in rows]


def wrapped(start: str, items: Iterable[str]) -> str:
    """Return a list that fills the terminal's lines, and breaks no item."""
    lines, columns = [start], shutil.get_terminal_size().columns
    for item in items:
        if len(lines[-1]) + len(item) + 2 >= columns:
            lines.append("")
        lines[-1] += f"  {item}"
    return "\n".join(lines)


def spot_width(texts: Iterable[str]) -> int:
    """It is even, since hexagons stand half a spot apart."""
    return 2 + 2 * math.ceil(max(map(len, texts), default=1) / 2)


def _side_by_side(left: list[str], right: list[str]) -> list[str]:
    width = max(map(len, left)) + 4
    if width + max(map(len, right)) >= shutil.get_terminal_size().columns:
        return [*left, "", *right]
    return [
        one.ljust(width) + other for one, other in itertools.zip_longest(left, right, fillvalue="")
    ]


def _laid_out(cells: list[_Cell], width: int) -> list[str]:
    left = min(x for x, _, _ in cells)
    lines: list[str] = []
    last_y = None
    for y, own in itertools.groupby(sorted(cells, key=_row), _row):
        if last_y is not None and y - last_y > 1.1:
            lines.append("")
        line, last_y = "", y
        for x, text in {round(width * (x - left)): text for x, _, text in sorted(own)}.items():
            line = line.ljust(x + width // 2 - len(text) // 2) + text
        lines.append(line.rstrip())
    return lines


def _row(cell: _Cell) -> float:
    return round(2 * cell[1]) / 2 if cell[1] % 0.25 else cell[1]


def piece_symbols(board: Board, present: Iterable[str]) -> dict[str, str]:
    """Give each piece a short symbol of its own, the same in every position."""
    symbols: dict[str, str] = {}
    for name in dict.fromkeys([*sorted(board.looks), *sorted(present)]):
        wishes = [*_wishes(name, board.look(name)), *string.ascii_letters, name]
        symbols[name] = next(
            each for each in wishes if each not in symbols.values() or each == name
        )
    return symbols


def _wishes(name: str, look: Look) -> list[str]:
    if look.shape in _MARKS or look.shape in SIDES:
        return [(_MARKS | _WALLS)[look.shape]]
    if look.shape == "fill":
        return ["#"]
    if look.shape in ("round", "square"):
        words = re.findall(r"[^\s_()-]+", name)
        return ["".join(word[0] for word in words) if len(words) > 1 else name]
    if look.text.isdecimal():
        return [look.text, name.replace(" ", "")[:3]]
    colour = next((word for word, code in COLOURS.items() if code == look.colour), name)
    if look.shape in CHESS.values() and " ".join(name.split()) not in COLOURS:
        letter = next(code for code, kind in CHESS.items() if kind == look.shape)
        return [letter.upper() if colour == "white" else letter, colour[0] + letter]
    initial = (name if look.shape in ("tile", *FLAT_SHAPES) or name in COLOURS else colour)[0]
    return [initial.upper(), initial, name[:2]]
