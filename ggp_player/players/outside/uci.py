"""A player that asks an engine in the Universal Chess Interface."""

import itertools
import math
import re
import time
from collections.abc import Sequence

from gdl import Move
from gdl.simulator import BEST_GOAL
from ggp_player.boards.inferring.looks import CHESS
from ggp_player.boards.notations.squares import plain_squares
from ggp_player.boards.presenter import presenter_of
from ggp_player.errors import UsageError, unknown, warn_once
from ggp_player.players.base import Clock, Decision, Seat
from ggp_player.players.outside.kinds import own_settings, refused
from ggp_player.players.outside.player import (
    Options,
    OutsidePlayer,
    legal_move,
    patience,
    seconds_to_think,
)
from ggp_player.players.outside.program import Program
from ggp_player.players.outside.turns import PASS, coordinates, squares
from ggp_player.plumbing.keys import switch
from ggp_player.search.settings import MoveStatistics

_COMMANDS = {
    *("id", "option", "uciok", "readyok", "info", "bestmove", "copyprotection", "registration")
}
_OPTION = re.compile("option name (.+?) type (.*)")
_SCORE = re.compile(r"\bscore (cp|mate) (-?\d+)")
_LETTERS = {name: letter for letter, name in CHESS.items()}
_STARTPOS = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
_NULL_MOVE = "0000"
_POLL_SECONDS = 0.02
_MARGIN_SECONDS, _MARGIN_SHARE = 0.05, 0.25
_CENTIPAWNS_FOR_TEN_TO_ONE = 400


class Engine:
    def __init__(self, options: Options) -> None:
        self.program, self._options = Program(options["command"]), options
        self._is_unregistered = False
        offered, settings = self._offered(), own_settings(options)
        if "uci_elo" in map(_plain, settings) and "UCI_LimitStrength" in offered:
            self.program.send("setoption name UCI_LimitStrength value true")  # Or it is ignored.
        for key, value in settings.items():
            try:
                self.program.send(_setting(key, value, offered))
            except UsageError as error:
                self.program.close()
                raise refused(options, error) from None
            if _plain(key) == "variantpath":  # Fairy-Stockfish then offers more variants.
                offered = self._offered()
        self.ask("isready", "readyok")
        self.program.send("ucinewgame")
        self.ask("isready", "readyok")

    def _offered(self) -> dict[str, str]:
        """Return each option's name, and what follows its `type`."""
        matches = map(_OPTION.match, self.ask("uci", "uciok"))
        return {found[1]: found[2] for found in matches if found}

    def ask(self, command: str, last_line: str) -> list[str]:
        deadline = time.monotonic() + patience(self._options)
        self.program.send(command)
        lines = []
        while (line := _understood(self.program.receive(deadline))).split()[:1] != [last_line]:
            lines.append(line)
        if "copyprotection error" in lines:
            raise self.program.failure("has failed the check of its copy protection")
        if "registration error" in lines and not self._is_unregistered:
            self._is_unregistered = True
            self.program.send("register later")
            warn_once(f"warning: `{self._options['command']}` is not registered, and may be weaker")
        return lines


def _understood(line: str) -> str:
    """Words are parted by any white space, and those before a known command are skipped."""
    return " ".join(itertools.dropwhile(lambda word: word not in _COMMANDS, line.split()))


def _plain(name: str) -> str:
    return name.lower().replace(" ", "_")


def _setting(key: str, value: str, offered: dict[str, str]) -> str:
    """Engines ignore a name or a value that they do not know, so both are checked here."""
    names = {_plain(name): name for name in offered}
    if not (name := names.get(_plain(key))):
        raise unknown("option", key, offered)
    kind = offered[name].split()[0]
    if kind == "check":
        try:
            value = str(switch(value)).lower()
        except ValueError as expected:
            raise UsageError(f"{name} must be {expected}, not {value!r}") from None
    elif kind == "spin" and (ends := re.search(r"min (-?\d+) max (-?\d+)", offered[name])):
        if not (re.fullmatch(r"-?\d+", value) and int(ends[1]) <= int(value) <= int(ends[2])):
            raise UsageError(
                f"{name} must be a whole number from {ends[1]} to {ends[2]}, not {value!r}"
            )
    elif kind == "combo":
        choices = {each.lower(): each for each in offered[name].split(" var ")[1:]}
        if value.lower() not in choices:
            raise unknown(name, value, choices.values())
        value = choices[value.lower()]
    return f"setoption name {name}" + ("" if kind == "button" else f" value {value or '<empty>'}")


class UciPlayer(OutsidePlayer):
    def __init__(self, seat: Seat, options: Options) -> None:
        super().__init__(seat, options)
        self._program = Engine(options).program

    def close(self) -> None:
        self._program.close()

    def think(self, legal: Sequence[Move], clock: Clock) -> Decision:
        start = self._set_up()
        played = [self._spelled(ply.move) for ply in self.turns.plies(self.line)]
        self._program.send(" ".join(["position", start, *(["moves", *played] if played else [])]))
        if nodes := self.options["iterations"]:
            self._program.send(f"go nodes {nodes}")
        else:
            seconds = seconds_to_think(clock)
            seconds -= min(_MARGIN_SECONDS, _MARGIN_SHARE * seconds)
            self._program.send(f"go movetime {max(int(seconds * 1000), 1)}")
        *infos, last = self._lines_until_its_move(clock)
        moves = {self._spelled(move): move for move in legal}
        best = legal_move(self._program, "".join(last.split()[1:2]), moves)
        return _decision(best, infos, moves)

    def _lines_until_its_move(self, clock: Clock) -> list[str]:
        lines, seconds = list[str](), patience(self.options, clock)
        give_up_at = (time.monotonic() if clock.deadline == math.inf else clock.deadline) + seconds
        is_stopped = False
        while not (lines and lines[-1].startswith("bestmove")):
            if time.monotonic() > give_up_at:
                raise self._program.hung()
            if not is_stopped and (clock.seconds_left < 0 or clock.interrupted()):
                self._program.send("stop")
                is_stopped = True
            if line := _understood(self._program.poll(time.monotonic() + _POLL_SECONDS) or ""):
                lines.append(line)
        return lines

    def _spelled(self, move: Move | None) -> str:
        if move is None or move.key == PASS:
            return _NULL_MOVE
        presenter = presenter_of(self.game)
        plain = None if presenter.fen else plain_squares(move, presenter.board)
        return plain or squares(self.written(move))

    def _set_up(self) -> str:
        """Even the rules' initial state may be the middle of a game, as in a match's record."""
        if declared := presenter_of(self.game).fen:
            written = declared.write(self.start)
            return "startpos" if written == _STARTPOS else f"fen {written}"
        if fen := self._fen():
            is_usual = self.start == self.game.initial_state and _is_array(fen)
            return "startpos" if is_usual else f"fen {fen}"
        self.go_back_to_the_beginning()
        return "startpos"

    def _fen(self) -> str | None:
        """Write `start`, if each of its pieces is drawn as a chessman and named after a role."""
        if not (board := presenter_of(self.game).board):
            return None
        names = [role.key for role in self.game.roles]
        white = "white" if "white" in names else names[self.turns.first_seat]
        sides = {name: name != white for name in names}
        letters = dict.fromkeys(map(coordinates, board.spots), "1")
        for key, (*_, piece) in board.pieces(self.start).items():
            letter = _LETTERS.get(board.look(piece).shape)
            if piece not in sides or not letter or len(coordinates(key)) != 2:
                return None
            letters[coordinates(key)] = letter if sides[piece] else letter.upper()
        spots = sorted(letters, key=lambda spot: (-spot[-1], spot))
        rows = itertools.groupby(spots, key=lambda spot: spot[-1])
        text = "/".join("".join(map(letters.__getitem__, row)) for _, row in rows)
        side = sides[names[self.turns.seat_to_move(self.start) or 0]]
        return f"{re.sub('1+', lambda gap: str(len(gap[0])), text)} {'wb'[side]} - - 0 1"


def _is_array(fen: str) -> bool:
    """Whether the sides face each other in full rows, with white to move."""
    board, side, *_ = fen.split()
    rows = board.split("/")
    are_full = all(row.isalpha() or row.isdecimal() for row in rows)
    return side == "w" and are_full and rows == board.swapcase().split("/")[::-1]


def _decision(best: Move, infos: list[str], moves: dict[str, Move]) -> Decision:
    """A move's value is that of the last line of analysis that began with it."""
    values, nodes = dict[Move, float](), 0
    for line in (each.partition(" string ")[0] for each in infos):
        if counted := re.search(r"\bnodes (\d+)", line):
            nodes = int(counted[1])
        score, first = _SCORE.search(line), re.search(r" pv (\S+)", line)
        if score and first and first[1] in moves:
            if re.search(r"\b(lower|upper)bound\b", line) and moves[first[1]] in values:
                continue  # A bound says less than the score before it.
            if not re.search(r"\bmultipv (?!1\b)", line):
                values.clear()
            values[moves[first[1]]] = _goal(score[1], int(score[2]))
    listed = tuple(MoveStatistics(move, nodes * (move == best), values[move]) for move in values)
    value = values.get(best, max(values.values(), default=None))
    return Decision(best, nodes=nodes, confidence=value, best_moves=listed)


def _goal(unit: str, score: int) -> float:
    if unit == "mate":
        return BEST_GOAL * (score > 0)
    return BEST_GOAL * (1 + math.tanh(score * math.log(10) / _CENTIPAWNS_FOR_TEN_TO_ONE / 2)) / 2
