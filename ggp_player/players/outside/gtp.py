"""A player that asks an engine in the Go Text Protocol, version 2."""

import itertools
import math
import random
import time
from collections.abc import Sequence

from gdl import Move
from ggp_player.boards.presenter import presenter_of
from ggp_player.errors import UsageError, unknown
from ggp_player.players.base import Clock, Decision, Seat
from ggp_player.players.outside.kinds import own_settings, refused
from ggp_player.players.outside.player import Options, OutsidePlayer, legal_move, patience
from ggp_player.players.outside.program import Program
from ggp_player.players.outside.turns import PASS, coordinates
from ggp_player.players.outside.vertices import Vertices

_COLOURS = ("black", "white")
_SET_UP_OTHELLO = "grhino-setup_board"


class Engine:
    def __init__(self, options: Options) -> None:
        self.program, self._options = Program(options["command"]), options
        self.commands = self.ask("list_commands").split()
        for name in own_settings(options):
            if name not in self.commands:
                self.program.close()
                raise refused(options, unknown("command", name, self.commands))
        self.configure()

    def configure(self) -> None:
        for name, value in own_settings(self._options).items():
            self.ask(f"{name} {value}")

    def ask(self, command: str, seconds: float = 0.0, *, may_refuse: bool = False) -> str:
        deadline = time.monotonic() + (seconds or patience(self._options))
        self.program.send(command)
        while not (first := self.program.receive(deadline)).startswith(("=", "?")):
            pass
        lines = [first[1:], *iter(lambda: self.program.receive(deadline), "")]
        if first.startswith("?") and not may_refuse:
            raise self.program.failure(f"refused `{command}`; does it know this game?")
        return "\n".join(lines).strip()


class GtpPlayer(OutsidePlayer):
    def __init__(self, seat: Seat, options: Options) -> None:
        super().__init__(seat, options)
        if not (board := presenter_of(self.game).board):
            raise UsageError("GTP is for games on a board, and none was found in these rules")
        self._board, first = board, self.game.roles[self.turns.first_seat]
        self._colours = _COLOURS[::-1] if first.key == "white" else _COLOURS
        self._engine, self._vertices = Engine(options), Vertices(self.turns, board)
        width, height = self._vertices.size
        self._engine.ask(f"boardsize {width}" + (f" {height}" if height != width else ""))
        middle = ((size // 2, size // 2 + 1) for size in (width, height))
        self._centre = list(itertools.product(*middle))
        """An Othello engine's clear board has discs on these."""
        self._told: list[str] | None = None
        """The commands that have made the engine's position."""
        self._has_clock = False
        self._tell([])

    def close(self) -> None:
        self._engine.program.close()

    def think(self, legal: Sequence[Move], clock: Clock) -> Decision:
        engine, colour = self._engine, self._colours[self.side]
        position = self._set_up()
        for side, move in self.turns.plies(self.line):
            position.append(f"play {self._colours[side]} {self._vertices.of_move(move)}")
        self._tell(position)
        seconds = patience(self.options, clock)
        if clock.deadline < math.inf:
            self._tell_the_time(colour, max(int(clock.seconds_left), 1))
            seconds += max(clock.seconds_left, 0)
        reply = engine.ask(f"genmove {colour}", seconds).lower()
        self._told = [*position, f"play {colour} {reply}"]
        if reply == "resign":  # The rules know no such move, so the game is played out.
            return Decision(random.Random(self.seat.seed).choice(legal), confidence=0.0)
        vertices = {self._vertices.of_move(move): move for move in legal}
        return Decision(legal_move(engine.program, reply, vertices))

    def _tell(self, position: list[str]) -> None:
        if self._told is None or position[: len(self._told)] != self._told:
            self._engine.ask("clear_board")
            self._engine.configure()
            self._told = []
        for command in position[len(self._told) :]:
            # Othello engines pass by themselves, and some refuse to be told.
            self._engine.ask(command, may_refuse=command.endswith(f" {PASS}"))
        self._told = position

    def _tell_the_time(self, colour: str, seconds: int) -> None:
        """A play clock is byo-yomi with one stone in each period."""
        if not self._has_clock:
            self._engine.ask(f"time_settings 0 {seconds} 1", may_refuse=True)
            self._has_clock = True
        self._engine.ask(f"time_left {colour} {seconds} 1", may_refuse=True)

    def _set_up(self) -> list[str]:
        """Return the commands that make `start`. GTP itself can only add stones to a board."""
        owners = {
            role.key: self._colours[self.turns.side_of(seat)]
            for seat, role in enumerate(self.game.roles)
        }
        stones = {key: owners.get(own[-1]) for key, own in self._board.pieces(self.start).items()}
        if all(stones.values()) and _SET_UP_OTHELLO in self._engine.commands:
            marks = {"black": "X", "white": "O", None: "-"}
            spots = sorted(self._board.spots, key=lambda key: coordinates(key)[::-1])
            mover = self.game.roles[self.turns.seat_to_move(self.start) or 0]
            cells = "".join(marks[stones.get(key)] for key in spots)
            return [f"{_SET_UP_OTHELLO} {cells} {marks[owners[mover.key]]}"]
        first = map(coordinates, self._board.pieces(self.game.initial_state))
        if all(stones.values()) and sorted(first) != self._centre:
            return [f"play {own} {self._vertices.of_square(key)}" for key, own in stones.items()]
        self.go_back_to_the_beginning()
        return []
