"""Write match records as PGN or SGF, for a game whose board file says that it has the notation."""

import contextlib
import functools
import json
import logging
import string
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import ggp_player
from gdl import Game, Move, Rulesheet, State, parse, read
from ggp_player.boards.notations.algebraic import Algebraic
from ggp_player.boards.presentation import SUFFIX, Presentation, presentation_of
from ggp_player.catalogue import games_folder, load_at_once, with_facts_of, without_start
from ggp_player.errors import UsageError
from ggp_player.players.stored import stored_label
from ggp_player.plumbing.files import AnyPath
from ggp_player.plumbing.outputs import PGN_RECORD, SGF_RECORD, Output
from ggp_player.records.algebraic import algebraic_notation
from ggp_player.records.files import read_records
from ggp_player.records.match_record import MatchRecord
from ggp_player.records.othello_rules import square_of
from ggp_player.records.packing import printable
from ggp_player.records.sgf import HEX
from ggp_player.records.stones import PASS, SWAP, Stones, word_of

_logger = logging.getLogger(__name__)

_LINE_WIDTH = 79
_RESULTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1"}
_parse = functools.lru_cache(maxsize=16)(parse)


class Writer(ABC):
    """Writes the matches of one game. It raises `UsageError` if the game lacks the notation."""

    output: Output

    def __init__(self, game: Game) -> None:
        self.game = game
        self._presentation: Presentation = presentation_of(game.rulesheet)

    @abstractmethod
    def check_start(self, state: State) -> None:
        """Raise `UsageError` unless the notation can hold a match that begins there."""

    @abstractmethod
    def text(self, record: MatchRecord) -> str: ...

    def save(self, record: MatchRecord, path: AnyPath) -> None:
        self.output.write(path, self.text(record).encode())


class SgfWriter(Writer):
    output = SGF_RECORD

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._stones = Stones(game.rulesheet, self._presentation)

    def check_start(self, state: State) -> None:
        stones = self._stones
        if stones.state(self.game.initial_state, stones.on(state), stones.mover(state)) != state:
            raise UsageError("SGF holds only the stones and who moves, and this start has more")

    def text(self, record: MatchRecord) -> str:
        black, white = (name.replace("\\", "\\\\").replace("]", "\\]") for name in _names(record))
        root = (
            f"(;FF[4]GM[{self._stones.number}]CA[UTF-8]AP[ggp-player:{ggp_player.__version__}]"
            f"SZ[{self._stones.side}]DT[{_date(record):%Y-%m-%d}]\nPB[{black}]PW[{white}]"
        )
        nodes = [
            f";{'BW'[seat]}[{self._point(word)}]"
            for moves in record.joint_moves()
            for seat, move in enumerate(moves)
            if (word := word_of(move))
        ]
        rows = ["".join(nodes[first : first + 10]) for first in range(0, len(nodes), 10)]
        return "\n".join([root + self._result(record) + self._setup(record.state(0)), *rows, ")\n"])

    def _result(self, record: MatchRecord) -> str:
        if not record.goals:
            return ""
        black, white = record.goals
        if black == white:
            return "RE[0]"
        lead = f"{abs(record.scores[0] - record.scores[1]):g}" if record.scores else ""
        return f"RE[{'BW'[white > black]}+{lead}]"

    def _setup(self, state: State) -> str:
        if state == self.game.initial_state:
            return ""
        self.check_start(state)
        stones = self._stones
        placed = dict.fromkeys(stones.on(self.game.initial_state), 2) | stones.on(state)
        lists = (
            "".join(f"[{self._point(each)}]" for each in placed if placed[each] == kind)
            for kind in range(3)
        )
        setup = (tag + own for tag, own in zip(("AB", "AW", "AE"), lists, strict=True) if own)
        return f"\n{''.join(setup)}PL[{'BW'[stones.mover(state)]}]"

    def _point(self, word: str) -> str:
        """Hex has squares such as `f5`, and other games have Go's two letters."""
        if word in (PASS, SWAP):
            return "" if word == PASS else "swap-pieces"
        is_hex = self._stones.number == HEX
        return word if is_hex else word[0] + string.ascii_lowercase[int(word[1:]) - 1]


class AlgebraicPgnWriter(Writer):
    output = PGN_RECORD

    def __init__(self, game: Game, notation: Algebraic) -> None:
        super().__init__(game)
        self._notation, self._fen = notation, notation.fen
        self._written: dict[tuple[State, Move], str] = {}
        """SAN takes the engine, and a match is saved again after each turn."""

    def check_start(self, state: State) -> None:
        if self._fen.read(self.game, self._fen.write(state)) != state:
            raise UsageError("FEN cannot hold this start; write the record as JSON")

    def text(self, record: MatchRecord) -> str:
        start, words = record.state(0), []
        (white, black), goals = _names(record), record.goals
        result = _RESULTS[(goals[0] > goals[1]) - (goals[0] < goals[1])] if goals else "*"
        tags = {"White": white, "Black": black, "Result": result}
        if start == self.game.initial_state:
            tags["Variant"] = "Standard"  # It tells a few moves of pawns from Othello.
        else:
            self.check_start(start)
            tags |= {"SetUp": "1", "FEN": self._fen.write(start)}
        first = int(self._fen.side(start) == "b")
        for turn, moves in enumerate(record.joint_moves()):
            number, seat = divmod(first + turn, 2)
            if not (seat and turn):
                words.append(f"{number + 1}{'...' if seat else '.'}")
            state, move = made = record.state(turn), moves[seat]
            if made not in self._written:
                self._written[made] = self._notation.at(self.game, state).write(move)
            words.append(self._written[made])
        return _pgn(record, tags, words)


class SquaresPgnWriter(Writer):
    output = PGN_RECORD

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        style = json.loads(self._presentation.text or "{}").get("pgn")
        if style != "squares" or len(game.roles) != 2:
            raise UsageError(f"{game.rulesheet.source} has no PGN: its board file gives no `pgn`")

    def check_start(self, state: State) -> None:
        if state != self.game.initial_state:
            raise UsageError("this game's PGN cannot begin from a state; write JSON or SGF")

    def text(self, record: MatchRecord) -> str:
        """As in WTHOR's base: black is first, passes are left out, and the result is the score."""
        self.check_start(record.state(0))
        black, white = _names(record)
        result = "-".join(f"{each:g}" for each in record.scores) if record.scores else "*"
        squares = [each for moves in record.joint_moves() for each in map(square_of, moves) if each]
        words = [f"{n // 2 + 1}. " * (n % 2 == 0) + each for n, each in enumerate(squares)]
        return _pgn(record, {"White": white, "Black": black, "Result": result}, words)


def _pgn_writer(game: Game) -> Writer:
    notation = algebraic_notation(game.rulesheet)
    return AlgebraicPgnWriter(game, notation) if notation else SquaresPgnWriter(game)


WRITERS: dict[str, Callable[[Game], Writer]] = {"pgn": _pgn_writer, "sgf": SgfWriter}


def notation_of(path: AnyPath) -> str | None:
    """Return the key of `WRITERS` that a file's suffix asks for, or None for JSON."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    return suffix if suffix in WRITERS else None


def converted(name: str, rulesheet: Rulesheet, notation: str) -> Iterator[str]:
    """Yield each match of this game in a file or a folder, whatever its facts and its start."""
    writers: dict[str, Writer | None] = {}
    others = 0
    with contextlib.ExitStack() as stack:

        def writer_for(rules: Rulesheet) -> Writer:
            return WRITERS[notation](stack.enter_context(load_at_once(rules)))

        writers[rulesheet.family] = usual = writer_for(rulesheet)
        has_any = False
        for place, record in read_records(name, rulesheet):
            record = record.checked(place) if record.rules else record.fitted(usual.game, place)
            played = _parse(record.rules)
            if played.family not in writers:
                own = with_facts_of(without_start(played), rulesheet)
                writers[played.family] = writer_for(own) if own.family == played.family else None
            if not (found := writers[played.family]) or not record.states:
                others += 1
                continue
            try:
                yield found.text(record)
            except UsageError as error:
                raise UsageError(f"{place}: {error}") from None
            has_any = True
    if not has_any:
        raise UsageError(f"{name} holds no match of {Path(rulesheet.source).stem}")
    if others:
        _logger.warning("Left out, as of other games or never begun: %s of the matches.", others)


def usual_rules(played: Rulesheet) -> Rulesheet:
    """Return a record's rules with the `init` that a reader assumes: that of the bundled game."""
    board = json.loads(presentation_of(played).text or "{}")
    for path in games_folder().glob(f"*{SUFFIX}"):
        if json.loads(path.read_bytes()) == board:
            bundled = read(str(path).removesuffix(SUFFIX) + ".kif")
            usual = with_facts_of(without_start(played), bundled)
            return usual if usual.family == played.family else played
    return played


def _pgn(record: MatchRecord, own_tags: dict[str, str], words: list[str]) -> str:
    date = f"{_date(record):%Y.%m.%d}"
    tags = {"Event": record.game_name, "Site": "ggp-player", "Date": date, "Round": "-"} | own_tags
    head = (
        f"[{tag} {json.dumps(printable(text), ensure_ascii=False)}]" for tag, text in tags.items()
    )
    moves = textwrap.wrap(" ".join([*words, tags["Result"]]), _LINE_WIDTH, break_on_hyphens=False)
    return "\n".join([*head, "", *moves, "\n"])


def _names(record: MatchRecord) -> list[str]:
    return [printable(stored_label(spec)) if spec else "?" for spec in record.players]


def _date(record: MatchRecord) -> datetime:
    return datetime.fromtimestamp(record.start_time / 1000, UTC)
