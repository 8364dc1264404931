"""The engine's side of the Go Text Protocol, version 2."""

import contextlib
import math
import queue
import re
import threading
import time
from collections.abc import Callable, Iterable, Sequence

import ggp_player
from gdl import GdlError, Move, Rulesheet, State, Term
from gdl.simulator import BEST_GOAL
from ggp_player.as_engine import clocks
from ggp_player.as_engine.mind import Mind, Question, Settings, Thought
from ggp_player.as_engine.table import Table
from ggp_player.boards.drawing.text import board_text
from ggp_player.errors import UsageError
from ggp_player.players.outside.turns import PASS
from ggp_player.players.outside.vertices import SWAP

_COLOURS = {"b": "black", "black": "black", "w": "white", "white": "white"}
_CONTROLS = re.compile(r"#.*|[\x00-\x08\x0a-\x1f\x7f\ufeff]")
"""Comments too."""
_ANALYSE = "lz-analyze"
_MOVES_ANALYSED = 10
_FEWEST_MOVES_TO_GO = 4


class Clock:
    """One side's time: main time, and then periods in which so many stones must be played."""

    def __init__(self, main: float, period: float, stones: int) -> None:
        self._period, self._stones = period if stones else 0.0, stones if period else 0
        self.left, self.stones_left = main, 0
        self.spend(0.0, 0)

    def allowance(self, moves_to_go: float) -> clocks.Allowance:
        if self.stones_left:
            return clocks.of_a_clock(self.left, self.stones_left)
        if self._stones:
            return clocks.in_overtime(self.left, self._period, self._stones, moves_to_go)
        return clocks.of_a_clock(self.left, moves_to_go)

    def spend(self, seconds: float, stones: int = 1) -> None:
        """Not every controller sends `time_left`."""
        self.left -= seconds
        if self._stones and not self.stones_left and self.left <= 0:
            self.left, self.stones_left = self.left + self._period, self._stones
        if self.stones_left:
            self.stones_left -= stones
            if not self.stones_left:
                self.left, self.stones_left = self._period, self._stones


class Gtp:
    def __init__(
        self,
        table: Table,
        settings: Settings,
        say: Callable[[str], None],
        rules_with: Callable[[str], Rulesheet],
    ) -> None:
        """`rules_with` reads the rules again, with one fact changed."""
        self._table, self._say, self._rules_with = table, say, rules_with
        self._mind = Mind(table.game.rulesheet, settings)
        self._states = [table.game.initial_state]
        self._time: tuple[float, float, int] | None = None
        self._has_no_limit = False
        self._clocks: dict[int, Clock] = {}
        self._input: queue.SimpleQueue[list[str]] = queue.SimpleQueue()
        self._commands: dict[str, tuple[Callable[..., str | None], int]] = {
            "protocol_version": (lambda: "2", 0),
            "name": (lambda: "ggp-player", 0),
            "version": (lambda: ggp_player.__version__, 0),
            "known_command": (lambda name: str(name in self._names).lower(), 1),
            "list_commands": (lambda: "\n".join(self._names), 0),
            "quit": (lambda: None, 0),
            "boardsize": (self._set_size, 2),
            "clear_board": (self._clear, 0),
            "komi": (self._set_komi, 1),
            "play": (self._play, 2),
            "genmove": (self._generate, 1),
            "reg_genmove": (lambda colour: self._generate(colour, plays=False), 1),
            "undo": (self._undo, 0),
            "showboard": (self._show, 0),
            "time_settings": (self._set_time, 3),
            "time_left": (self._set_time_left, 3),
            "final_score": (self._score, 0),
        }
        """Each with its number of arguments."""
        self._names = [*self._commands, _ANALYSE]

    def run(self, lines: Iterable[str]) -> None:
        threading.Thread(target=self._listen, args=[lines], daemon=True).start()
        try:
            self._mind.get_ready()
            while words := self._input.get():
                number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
                name, *arguments = words or [""]
                try:
                    self._obey(number, name, arguments)
                except (UsageError, GdlError) as error:
                    self._say(f"?{number} {' '.join(str(error).split())}\n")
                if name == "quit":
                    break
        finally:
            self._mind.close()
            self._table.game.close()

    def _listen(self, lines: Iterable[str]) -> None:
        """An analysis goes on until the next command comes. No words stand for the end."""
        try:
            for line in lines:
                if words := _CONTROLS.sub("", line).split():
                    self._input.put(words)
        finally:
            self._input.put([])

    def _obey(self, number: str, name: str, arguments: list[str]) -> None:
        if name == _ANALYSE:
            return self._analyse(number, arguments)
        if name not in self._commands:
            raise UsageError("unknown command")
        command, count = self._commands[name]
        if name == "boardsize" and len(arguments) == 1:
            arguments *= 2
        if len(arguments) < count:
            raise UsageError("syntax error")
        return self._say(f"={number} {command(*arguments[:count]) or ''}\n")

    def _set_size(self, columns: str, rows: str) -> None:
        """Another size takes rules that have a fact `(size N)`."""
        size = _whole(columns), _whole(rows)
        own = self._table.vertices.size
        if size not in (own, (own[0], own[0])):
            table = None
            with contextlib.suppress(UsageError, GdlError):
                table = Table(self._rules_with(f"(size {size[0]})"))
            if not table or table.vertices.size != size:
                if table:
                    table.game.close()
                raise UsageError("unacceptable size")
            self._mind.close()
            self._table.game.close()
            self._table, self._mind = table, Mind(table.game.rulesheet, self._mind.settings)
            self._mind.get_ready()
        self._clear()

    def _clear(self) -> None:
        self._states = [self._table.game.initial_state]
        self._reset_clocks()

    def _set_komi(self, komi: str) -> None:
        """The specification has any komi accepted. The rules alone say who wins."""
        _number(komi)

    def _play(self, colour: str, vertex: str) -> None:
        seat, vertex = self._seat(colour), SWAP if vertex.lower() == "swap" else vertex.lower()
        state, legal = self._turn_of(seat)
        move = next((each for each in legal if self._write(each) == vertex), None)
        move = move or next((each for each in legal if self._lands(state, each) == vertex), None)
        if move:
            self._states.append(self._table.after(state, seat, move))
        elif vertex == PASS and not legal:
            self._states.append(self._states[-1])
        else:
            is_vertex = vertex in (PASS, SWAP) or re.fullmatch("([a-z]?[0-9]+)+", vertex)
            raise UsageError("illegal move" if is_vertex else "syntax error")

    def _generate(self, colour: str, *, plays: bool = True) -> str:
        seat, asked = self._seat(colour), time.monotonic()
        (state, legal), clock = self._turn_of(seat), self._clocks.get(seat)
        move = legal[0] if legal else None
        if len(legal) > 1:
            empty = len(self._table.board.spots) - len(self._table.board.pieces(state))
            allowance = clocks.for_one_move(self._mind.settings.play_clock)
            if clock:
                allowance = clock.allowance(max(empty / 2, _FEWEST_MOVES_TO_GO))
            elif not self._mind.settings.spec.is_timed:
                allowance = clocks.Allowance()
            question = Question(state, seat, legal, allowance, asked=asked)
            move = self._mind.think(question).moves[0].move
        if plays:
            self._states.append(self._table.after(state, seat, move) if move else self._states[-1])
            if clock:
                clock.spend(time.monotonic() - asked + clocks.OVERHEAD_SECONDS)
        return self._write(move) if move else PASS

    def _turn_of(self, seat: int) -> tuple[State, Sequence[Move]]:
        """GTP lets either colour move. The other's forced pass is made, or its turn is taken."""
        table, state = self._table, self._states[-1]
        mover, legal = table.to_move(state)
        if mover != seat and [self._write(move) for move in legal] == [PASS]:
            state = table.after(state, mover, legal[0])
        elif mover != seat and legal:
            theirs, ours = (Term("control", [table.game.roles[each]]) for each in (mover, seat))
            state = table.game.state(state - {theirs} | {ours}) if theirs in state else state
        mover, legal = table.to_move(state)
        return state, legal if mover == seat else ()

    def _undo(self) -> None:
        if len(self._states) == 1:
            raise UsageError("cannot undo")
        self._states.pop()

    def _show(self) -> str:
        board, state = self._table.vertices.relabelled(), self._states[-1]
        lines = board_text(board, board.pieces(state)).splitlines()
        lines.append(f"{self._table.presenter.caption(state)}.")
        return "\n".join(["", *filter(str.strip, lines)])  # An empty line would end the response.

    def _set_time(self, main: str, period: str, stones: str) -> None:
        settings = _number(main), _number(period), _whole(stones)
        self._has_no_limit = settings[1] > 0 and not settings[2]
        self._time = None if self._has_no_limit or not any(settings[:2]) else settings
        self._reset_clocks()

    def _reset_clocks(self) -> None:
        self._clocks = {seat: Clock(*self._time) for seat in (0, 1)} if self._time else {}

    def _set_time_left(self, colour: str, seconds: str, stones: str) -> None:
        seat, left, stones_left = self._seat(colour), _number(seconds), _whole(stones)
        if not self._has_no_limit:
            clock = self._clocks.setdefault(seat, Clock(left, left, stones_left))
            clock.left, clock.stones_left = left, stones_left

    def _score(self) -> str:
        """The margin is in the game's own score if it keeps one, and else in goals."""
        game, state = self._table.game, self._states[-1]
        if not game.is_terminal(state):
            raise UsageError("cannot score")
        black, goals = self._seat("black"), game.scores(state)
        if goals[0] == goals[1]:
            return "0"
        points = self._table.presenter.presentation.scores(game.rulesheet, state) or goals
        return f"{'B' if goals[black] > goals[1 - black] else 'W'}+{abs(points[0] - points[1]):g}"

    def _analyse(self, number: str, arguments: list[str]) -> None:
        """As Leela Zero has it: `[COLOUR] [interval] [CENTISECONDS]`."""
        words = [word for word in arguments if word != "interval"]
        has_colour = words and words[0].lower() in _COLOURS
        seat = self._seat(words.pop(0)) if has_colour else self._table.to_move(self._states[-1])[0]
        seconds = max(_whole(words[0]), 1) / 100 if words else 1.0
        state, legal = self._turn_of(seat)
        self._say(f"={number} ")
        if legal:
            question = Question(
                state,
                seat,
                legal,
                values_each_move=True,
                lines=_MOVES_ANALYSED,
                report_seconds=seconds,
            )
            self._inform(self._mind.think(question, lambda: not self._input.empty(), self._inform))
        while self._input.empty():
            time.sleep(0.01)
        self._say("")

    def _inform(self, thought: Thought) -> None:
        valued = [each for each in thought.moves if each.value is not None][:_MOVES_ANALYSED]
        if entries := [
            f"info move {self._write(each.move)} visits {each.visits} "
            f"winrate {10_000 * (each.value or 0) / BEST_GOAL:.0f} "
            f"prior {10_000 * (each.chance or 0):.0f} lcb {10_000 * each.low / BEST_GOAL:.0f} "
            f"order {order} pv {' '.join(map(self._write, self._table.plies(each)))}"
            for order, each in enumerate(valued)
        ]:
            self._say(" ".join(entries))

    def _seat(self, colour: str) -> int:
        if colour.lower() not in _COLOURS:
            raise UsageError("syntax error")
        return self._table.seat_of(_COLOURS[colour.lower()], first="black")

    def _write(self, move: Move) -> str:
        return self._table.vertices.of_move(move)

    def _lands(self, state: State, move: Move) -> str:
        """A stone that is dropped into a column may also be given by where it comes to rest."""
        spots = self._table.presenter.spots_of(state, move)
        return self._table.vertices.of_square(spots[0]) if len(spots) == 1 else ""


def _number(word: str) -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(word)):
            return number
    raise UsageError("syntax error")


def _whole(word: str) -> int:
    if not re.fullmatch("[0-9]{1,10}", word):
        raise UsageError("syntax error")
    return int(word)
