"""Read a board from text: as `ggp show` prints it, or its squares alone, row by row."""

import itertools
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from gdl import Term
from gdl.language.kif import abbreviate, parse_list
from ggp_player.boards.board import Board, Layer, Pieces
from ggp_player.boards.drawing.text import has_lines, piece_symbols, printed_rows, spot_width
from ggp_player.boards.inferring.looks import role_by_initial
from ggp_player.boards.notations.fluents import Fluents
from ggp_player.boards.presenter import Presenter
from ggp_player.errors import UsageError

_EMPTY = (".", "-", "_", "·")
_USUAL_MARKS = {"x": 0, "*": 0, "o": 1}
"""The seats that these stand for in a game for two, as in Othello's files."""
_LEGAL_MOVES = re.compile(r"^\s*Legal moves of .*", re.DOTALL | re.MULTILINE)
_LAST_MOVE = re.compile(r"\[(\S+?)\]")
_WORD = re.compile(r"[^\s/,]+")


class Pasted(NamedTuple):
    pieces: Pieces
    on_the_board: list[Term]
    """The fluents of the pieces, without those of empty spots."""
    full: list[str]
    """The spots whose heaps `ggp show` may have cut short."""
    facts: list[Term]
    movers: list[int] | None
    """The seats that are said to move."""
    remark: str
    """What else follows the board, such as how the game has ended."""
    is_as_shown: bool
    """Whether it has the labels of `ggp show`, which prints the facts too."""


def read_pasted(presenter: Presenter, text: str, possible: Fluents) -> Pasted:
    board = presenter.board
    if not board or has_lines(board):
        raise UsageError("only a board of squares or points can be pasted; give the fluents")
    text, facts = _without_facts(_LAST_MOVE.sub(r" \1 ", _LEGAL_MOVES.sub("", text)), possible)
    possible.check(facts)
    rows = [keys for row in printed_rows(board) if (keys := [key for key, _ in row if key])]
    lines = [line for line in text.splitlines() if line.strip()]
    symbols = _Symbols(presenter, board, possible)
    lines[len(rows) :] = [line for line in lines[len(rows) :] if not symbols.learn(line)]
    labelled = _labelled(board, lines)
    marks, rest = labelled or _bare(rows, symbols.without_bars(" ".join(lines)))
    pieces = {key: own for key, mark in marks.items() if (own := symbols.pieces(mark, key))}
    fluents = [symbols.fluent(key, piece) for key, own in pieces.items() for piece in own]
    remark = " ".join(rest.partition(";")[0].split()).rstrip(".")
    movers = symbols.seats(remark)
    room = spot_width(piece_symbols(board, ()).values()) - 1
    full = [key for key, own in pieces.items() if len(own) > 1 and len(marks[key]) == room]
    return Pasted(pieces, fluents, full, facts, movers, "" if movers else remark, bool(labelled))


def fluent_at(layer: Layer, key: str, piece: str) -> Term | None:
    """Return what `Layer.read` takes for this piece on this spot."""
    places, rest = parse_list(f"({key})")[bool(layer.panel) :], list(parse_list(f"({piece})"))
    if not layer.is_main or (piece == layer.relation and layer.arity in (None, len(places))):
        del rest[0]
    for place, name in sorted(zip(layer.places, places, strict=False)):
        rest.insert(place, name)
    fluent = Term(layer.relation, rest)
    return fluent if layer.read(fluent) == (key, piece) else None


def _without_facts(text: str, possible: Fluents) -> tuple[str, list[Term]]:
    """Facts are written `step: 5` or `captured: black 0, white 1`."""
    name = "|".join(map(re.escape, possible.names))
    pattern = re.compile(rf"(?<![^\s;])({name}): (.*?)(?=[ ;]+(?:{name}): |;|$)", re.MULTILINE)
    facts = [
        Term(relation, () if args.strip() == "true" else parse_list(f"({args})"))
        for relation, listed in pattern.findall(text)
        for args in listed.split(",")
    ]
    return pattern.sub("", text), facts


def _labelled(board: Board, lines: list[str]) -> tuple[dict[str, str], str] | None:
    """Return each spot's mark and the rest of the text, if the labels are all in their places."""
    rows = printed_rows(board)
    captions = {word for spot in board.spots.values() for word in spot.caption.split()}
    marks, pending = {}, [line.split() for line in lines]
    for row in rows:
        words = pending.pop(0) if pending else []
        if len(words) < len(row) or not captions.issuperset(words[len(row) :]):
            return None
        for (key, label), word in zip(row, words, strict=False):
            if key:
                marks[key] = word
            elif word != label:
                return None
    rest = [" ".join(words) for words in pending if not captions.issuperset(words)]
    return marks, " ".join(rest)


def _bare(rows: list[list[str]], text: str) -> tuple[dict[str, str], str]:
    """A word is a square, or else whole rows with a character for each square."""
    keys = list(itertools.chain(*rows))
    words = list(_WORD.finditer(text.partition(";")[0]))
    if len(words) >= len(keys):
        marks = (word[0] for word in words)
        return dict(zip(keys, marks, strict=False)), text[words[len(keys) - 1].end() :]
    squares, row_ends = "", set(itertools.accumulate(map(len, rows)))
    for word in words:
        squares += word[0]
        if len(squares) == len(keys) or (len(squares) == len(keys) + 1 and word is words[-1]):
            rest = squares[len(keys) :] + text[word.end() :]
            if len(squares) == len(keys) or len(word[0]) > 1:
                return dict(zip(keys, squares, strict=False)), rest
        if len(squares) not in row_ends:
            break
    count = len(words) if words and len(words[0][0]) == 1 else len(squares)
    raise UsageError(
        f"the state is neither fluents nor a board: that has {len(keys)} squares in {len(rows)} "
        f"rows, and here a row breaks off at square {count}. See how `ggp show` prints it"
    )


class _Symbols:
    """What the marks of a pasted board stand for."""

    def __init__(self, presenter: Presenter, board: Board, possible: Fluents) -> None:
        self._presenter, self._board, self._possible = presenter, board, possible
        self._own = {symbol: piece for piece, symbol in piece_symbols(board, ()).items()}

    def learn(self, line: str) -> bool:
        """Take in a legend such as `B black, W white`, and return whether the line is one."""
        entries = [each.strip().partition(" ")[::2] for each in line.split(", ")]
        if re.search(r"[;:]| to move|^[^(]*\)|\([^)]*$", line):
            return False
        keys = self._board.spots
        if all(piece and any(self._fluents(key, piece) for key in keys) for _, piece in entries):
            self._own |= dict(entries)
            return True
        return False

    def without_bars(self, text: str) -> str:
        """They part the squares, unless the game has walls."""
        return text if "|" in self._own else text.replace("|", " ")

    def pieces(self, mark: str, key: str) -> list[str]:
        if mark in self._own:
            return [self._own[mark]]
        if mark in _EMPTY or mark.lower() in self._board.blanks:
            return []
        if piece := self._piece(mark, key):
            return [piece]
        heap = re.findall("|".join(map(re.escape, sorted(self._own, key=len)[::-1])), mark)
        if "".join(heap) == mark:
            return [self._own[each] for each in heap]
        if mark == "0":
            return []
        known = ", ".join(f"{symbol} {piece}" for symbol, piece in self._own.items())
        raise UsageError(
            f"{mark!r:.20}, on the square {key}, does not say what stands there; "
            f"the pieces are {abbreviate(known)}, and `.` is empty"
        )

    def fluent(self, key: str, piece: str) -> Term:
        if not (found := self._fluents(key, piece)):
            raise UsageError(f"the rules cannot put {piece} on the square {key}")
        return found[0]

    def seats(self, remark: str) -> list[int] | None:
        """Read `Black to move`, or just a role's name, initial or piece."""
        names = re.sub(r" to (move|play)$", "", remark, flags=re.IGNORECASE).split(" and ")
        seats = [self._seat(name) for name in names if name]
        return [seat for seat in seats if seat is not None] if seats and None not in seats else None

    def _seat(self, name: str) -> int | None:
        roles = self._presenter.roles
        if Term(name) in roles:
            return roles.index(Term(name))
        piece = self._own.get(name) or self._in_any_case(name)
        seat = self._owners().get(piece or "", role_by_initial(name.lower(), roles))
        return self._usual_seat(name) if seat is None else seat

    def _piece(self, mark: str, key: str) -> str | None:
        if piece := self._in_any_case(mark):
            return piece
        if mark.isalnum() and self._fluents(key, mark.lower()):
            return mark.lower()
        seat = self._usual_seat(mark)
        own = [piece for piece, owner in self._owners().items() if owner == seat]
        return own[0] if len(own) == 1 else None

    def _in_any_case(self, mark: str) -> str | None:
        """Where case tells the sides apart, as in chess, it is not to be changed."""
        has_cases = len({symbol.lower() for symbol in self._own}) < len(self._own)
        return None if has_cases else self._own.get(mark.swapcase())

    def _usual_seat(self, mark: str) -> int | None:
        """X is black and X begins. Where black does not begin, X could be either."""
        roles = [role.key for role in self._presenter.roles]
        is_clear = len(roles) == 2 and roles[0] != "white" and roles[1] != "black"
        return _USUAL_MARKS.get(mark.lower()) if is_clear else None

    def _owners(self) -> dict[str, int]:
        """A piece is that role's who alone brings it to new spots."""
        bringers: dict[str, Counter[int]] = defaultdict(Counter)
        for step in self._presenter.steps:
            for own in self._board.pieces(step.after - step.before).values():
                for piece in own:
                    bringers[piece].update(self._presenter.to_move(step.legal))
        return {piece: min(seats) for piece, seats in bringers.items() if len(seats) == 1}

    def _fluents(self, key: str, piece: str) -> list[Term]:
        found = (fluent_at(layer, key, piece) for layer in self._board.layers)
        return [fluent for fluent in found if fluent and fluent in self._possible]
