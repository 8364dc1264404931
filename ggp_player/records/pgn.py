"""PGN, of chess or of Othello: tags such as `[Result "33-31"]`, and numbered moves."""

import re
from collections.abc import Iterator

from ggp_player.errors import UsageError
from ggp_player.records.algebraic import AlgebraicGame
from ggp_player.records.othello import OthelloGame, attempted, lead_in, rating_in, squares_in

SIGN = re.compile(r'^[^\S\n]*(\[\w+\s+["“]|1\.\s*[A-Za-z][0-9]+\s)|\}\s*\[\w+\s+"', re.MULTILINE)
_PART = re.compile(
    r"""(?=[\[{;]|^)  # This only saves time.
    (?: (?P<bracket> \[\s*(?P<tag>\w+)\s+["“](?P<value>.*?)["”]\s*\] | \[.* )
    | (?P<comment> \{[^{}]*\} | ;.* | ^[%\#].* )
    | ^[^\S\n]* 1\.(?!\.) )  # The first move.""",
    re.VERBOSE | re.MULTILINE,
)
_NOISE = re.compile(r"\d(?<![\w/].)[\d/]*-[\d/]+|\$\d+")
"""The result after the moves, and glyphs that assess a move."""
_ONLY_IN_SAN = re.compile(r"\b([KQRBN][a-h]?[1-8]?x?[a-h][1-8]|[a-h]x[a-h][1-8]|O-O)\b")
_NOT_A_MOVE = re.compile(r"\$\d+|[()]|(?<!\S)(1-0|0-1|1/2-1/2|½-½|\*|[!?]+)(?!\S)")
_SQUARE = re.compile(r"\b[a-z]\d", re.IGNORECASE)


def games(text: str) -> Iterator[tuple[int, OthelloGame | AlgebraicGame | UsageError]]:
    line, counted = 1, 0
    for start, tags, moves in _split(text):
        line, counted = line + text.count("\n", counted, start), start
        if tags or _SQUARE.search(moves):  # Anything else is a title.
            yield line, attempted(_game, tags, moves)


def _game(tags: dict[str, str], moves: str) -> OthelloGame | AlgebraicGame:
    """A few moves of pawns look like Othello. The rules tell them apart later."""
    is_standard = tags.get("variant", "").lower() == "standard"
    if is_standard or "k" in tags.get("fen", "") or _ONLY_IN_SAN.search(moves):
        return AlgebraicGame(_NOT_A_MOVE.sub(" ", _main_line(moves)), tags.get("fen"))
    if "fen" in tags:
        raise UsageError("it starts from a FEN position, which cannot be read")
    squares = squares_in(_NOISE.sub(" ", _main_line(moves)))
    ratings = rating_in(tags.get("blackelo")), rating_in(tags.get("whiteelo"))
    return OthelloGame(squares, lead_in(tags.get("result", "")), ratings)


def _split(text: str) -> Iterator[tuple[int, dict[str, str], str]]:
    """Yield where each game begins, its tags, and its moves without comments.

    A game ends at a tag or a first move that follows its moves, or at a second `Event`.
    """
    tags: dict[str, str] = {}
    moves: list[str] = []
    start = end = 0
    for part in _PART.finditer(text):
        if between := text[end : part.start()].strip():
            moves.append(between)
        end, tag = part.end(), (part["tag"] or "").lower()
        if part["comment"] or (part["bracket"] and not tag):
            continue
        if moves or (tag == "event" and tag in tags):
            yield start, tags, " ".join(moves)
            tags, moves = {}, []
        if not tags:
            start = part.start()
        if tag:
            tags[tag] = part["value"]
    yield start, tags, " ".join([*moves, text[end:]])


def _main_line(moves: str) -> str:
    """Leave out variations, which are in parentheses."""
    kept, depth = [], 0
    for piece in re.split(r"([()])", moves):
        depth += (piece == "(") - (piece == ")")
        if depth <= 0:
            kept.append(piece)
    return " ".join(kept) if depth == 0 else moves
