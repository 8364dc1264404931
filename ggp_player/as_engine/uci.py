"""The engine's side of the Universal Chess Interface."""

import itertools
import math
import re
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import psutil

import ggp_player
from gdl import GdlError, Move, State
from gdl.simulator import BEST_GOAL
from ggp_player.as_engine import clocks
from ggp_player.as_engine.mind import Mind, Question, Settings, Thought
from ggp_player.as_engine.table import Table
from ggp_player.boards.notations.squares import plain_squares
from ggp_player.boards.notations.states import read_state
from ggp_player.errors import UsageError
from ggp_player.players.resources import memory_for_a_tree, plan_memory
from ggp_player.thinking.answer import MoveAnswer

_NO_MOVE = "0000"
_MOVES_TO_GO = 40
_PLAYOUTS_IN = {"nodes": 1, "depth": 2000}
"""The search has no depth, so `go depth` is a count."""
_MOST_PLAYOUTS = 10**12
_MOST_CENTIPAWNS = 10_000
_LIMIT = re.compile(
    r"\b([wb]time|[wb]inc|movestogo|movetime|nodes|depth|mate) (-?[0-9]{1,18})(?![0-9])"
)


class Uci:
    def __init__(self, table: Table, settings: Settings, say: Callable[[str], None]) -> None:
        self._table, self._say = table, say
        self._mind = Mind(table.game.rulesheet, settings)
        tree = plan_memory(settings.megabytes).tree_bytes // 2**20
        self._spins = {
            "Threads": (settings.cores, 1, 1024),
            "Hash": (tree, 1, max(tree, psutil.virtual_memory().total // 2**20)),
            "MultiPV": (1, 1, 256),
            "Move Overhead": (round(1000 * clocks.OVERHEAD_SECONDS), 0, 5000),
        }
        """Each option's default, least and most."""
        self._options = {name: own[0] for name, own in self._spins.items()}
        self._state: State | None = table.game.initial_state
        self._known: list[tuple[str, State]] = []
        """The last position's start and moves, each with the state after it."""
        self._thread = ThreadPoolExecutor(1)
        self._search: Future[None] | None = None
        self._stop, self._is_endless = threading.Event(), False
        self._pondered: list[str] | None = None
        self._is_silent = False

    def run(self, lines: Iterable[str]) -> None:
        commands: dict[str, Callable[[list[str]], None]] = {
            "uci": self._identify,
            "isready": self._get_ready,
            "setoption": self._set_option,
            "ucinewgame": lambda _: self._set_position(["startpos"]),
            "position": self._set_position,
            "go": self._go,
            "stop": lambda _: self._stop.set(),
            "ponderhit": self._ponder_hit,
            **dict.fromkeys(("debug", "register", "quit"), lambda _: None),
        }
        try:
            for line in lines:
                # The specification has unknown words skipped, and the rest of the line read.
                words = list(itertools.dropwhile(lambda word: word not in commands, line.split()))
                if words[:1] == ["quit"]:
                    self._stop.set()
                    break
                if words:
                    commands[words[0]](words[1:])
            self._finish()
        finally:
            self._stop.set()
            self._thread.shutdown()
            self._mind.close()

    def _identify(self, _: list[str]) -> None:
        self._say(f"id name ggp-player {ggp_player.__version__}")
        self._say("id author the authors of ggp-player")
        for name, (default, least, most) in self._spins.items():
            self._say(f"option name {name} type spin default {default} min {least} max {most}")
        self._say("option name Ponder type check default false")
        self._say("uciok")

    def _get_ready(self, _: list[str]) -> None:
        self._mind.get_ready()
        self._say("readyok")

    def _set_option(self, words: list[str]) -> None:
        name, _, value = " ".join(words[1:]).lower().partition(" value ")
        if name == "ponder":  # It is offered only so that a GUI knows that it may send `go ponder`.
            return None
        if not (known := next((each for each in self._spins if each.lower() == name), None)):
            return self._remark(f"there is no option {name!r:.40}")
        _, least, most = self._spins[known]
        if not (re.fullmatch("[0-9]{1,9}", value) and least <= int(value) <= most):
            return self._remark(f"{known} must be from {least} to {most}")
        self._finish()
        self._options[known] = int(value)
        settings = self._mind.settings._replace(cores=self._options["Threads"])
        if known == "Hash":
            settings = settings._replace(megabytes=memory_for_a_tree(int(value)))
        return self._mind.change(settings)

    def _set_position(self, words: list[str]) -> None:
        """Each position comes with the whole game, of which only the new moves are played."""
        if not (words := list(itertools.dropwhile(lambda w: w not in ("startpos", "fen"), words))):
            return
        self._finish()
        start, _, moves = " ".join(words).partition(" moves")
        known, self._state = self._known, None
        try:
            for number, word in enumerate([start, *moves.lower().split()]):
                if number >= len(known) or known[number][0] != word:
                    state = self._after(known[number - 1][1], word) if number else self._read(word)
                    known[number:] = [(word, self._playable(state))]
            self._state = known[number][1]
        except (UsageError, GdlError) as error:
            self._remark(str(error))

    def _read(self, start: str) -> State:
        game, (kind, _, text) = self._table.game, start.partition(" ")
        return read_state(game, text) if kind == "fen" else game.initial_state

    def _after(self, state: State, word: str) -> State:
        seat, legal = self._table.to_move(state)
        if not (move := next((each for each in legal if self._write(each) == word), None)):
            raise UsageError(f"the move {word!r:.20} is not legal")
        return self._table.after(state, seat, move)

    def _playable(self, state: State) -> State:
        """It is for the client to end a game by the fifty-move rule, and it may play on."""
        game, fen = self._table.game, self._table.presenter.fen
        return fen.with_clock_reset(game, state) if fen and game.is_terminal(state) else state

    def _go(self, words: list[str]) -> None:
        self._finish()
        asked, limits = time.monotonic(), {k: int(n) for k, n in _LIMIT.findall(" ".join(words))}
        self._mind.get_ready()
        self._stop.clear()
        self._is_silent = False
        self._pondered = [w for w in words if w != "ponder"] if "ponder" in words else None
        waits = "infinite" in words or "ponder" in words or not limits
        limits = {} if waits else limits
        question = self._question(words, limits)
        self._is_endless = waits or limits.keys() == {"mate"}
        if question and limits.keys() & {"wtime", "btime"}:
            question = replace(question, asked=asked)
        self._search = self._thread.submit(self._answer, question, waits)

    def _question(self, words: list[str], limits: dict[str, int]) -> Question | None:
        if self._state is None:
            return None
        seat, legal = self._table.to_move(self._state)
        wanted = [move for move in legal if "searchmoves" in words and self._write(move) in words]
        counts = [limits[name] * each for name, each in _PLAYOUTS_IN.items() if name in limits]
        lines = self._options["MultiPV"]
        question = Question(
            self._state,
            seat,
            wanted or legal,
            self._allowance(seat, limits, is_forced=len(wanted or legal) == 1),
            max(min(*counts, _MOST_PLAYOUTS), 1) if counts else None,
            bool(wanted) or lines > 1 or not limits or "mate" in limits,
            lines,
        )
        return question if legal else None

    def _allowance(self, seat: int, limits: dict[str, int], *, is_forced: bool) -> clocks.Allowance:
        side = "w" if seat == self._table.seat_of("white", first="white") else "b"
        overhead, found = self._options["Move Overhead"] / 1000, [clocks.Allowance()]
        if "movetime" in limits:
            found.append(clocks.for_one_move(limits["movetime"] / 1000, overhead))
        if f"{side}time" in limits:
            left, gain = limits[f"{side}time"] / 1000, max(limits.get(f"{side}inc", 0), 0) / 1000
            moves = max(limits.get("movestogo", 0), 0) or _MOVES_TO_GO
            share = clocks.of_a_clock(left, moves, gain, overhead)
            found.append(share._replace(planned=0.0) if is_forced else share)
        elif limits and not limits.keys() & {"movetime", "nodes", "depth", "mate"}:
            found.append(clocks.for_one_move(self._mind.settings.play_clock, overhead))
        return clocks.Allowance(*map(min, zip(*found, strict=True)))

    def _answer(self, question: Question | None, waits: bool) -> None:
        """Every `go` gets its `bestmove`, even if the player fails."""
        best = _NO_MOVE
        try:
            if question:
                thought = self._mind.think(
                    question, self._stop.is_set, lambda so_far: self._inform(question, so_far)
                )
                self._inform(question, thought)
                best = " ponder ".join(map(self._write, self._table.plies(thought.moves[0])[:2]))
            if waits:
                self._stop.wait()
        except (UsageError, GdlError) as error:
            self._remark(str(error))
        finally:
            if not self._is_silent:
                self._say(f"bestmove {best}")

    def _ponder_hit(self, _: list[str]) -> None:
        if self._pondered is not None and not self._stop.is_set():
            self._is_silent = True
            self._go(self._pondered)

    def _finish(self) -> None:
        """Let a search end, if it would by itself, and else stop it."""
        search, self._search = self._search, None
        if search:
            if self._is_endless:
                self._stop.set()
            search.result()

    def _inform(self, question: Question, thought: Thought) -> None:
        seconds, nodes = max(time.monotonic() - question.asked, 0.001), thought.playouts
        effort = f"nodes {nodes} nps {nodes / seconds:.0f} time {1000 * seconds:.0f}"
        for rank, each in enumerate(thought.moves[: question.lines], start=1):
            line = [self._write(move) for move in self._table.plies(each)]
            score = "" if each.value is None else f" score {self._score(question, each)}"
            self._say(f"info depth {len(line)} multipv {rank}{score} {effort} pv {' '.join(line)}")

    def _score(self, question: Question, answer: MoveAnswer) -> str:
        """Centipawns are Elo's scale: 400 of them are odds of ten to one."""
        share = (answer.value or 0) / BEST_GOAL
        if 0 < share < 1:
            return f"cp {round(400 * math.log10(share / (1 - share)))}"
        game, state, sign = self._table.game, question.state, 1 if share else -1
        for moves in answer.line if answer.proven else ():
            state = game.next_state(state, moves)
        if game.is_terminal(state):
            return f"mate {sign * max((len(answer.line) + bool(share)) // 2, 1)}"
        return f"cp {sign * _MOST_CENTIPAWNS}"

    def _write(self, move: Move) -> str:
        if self._table.presenter.fen and move.args:
            return self._table.presenter.write(move)
        if written := plain_squares(move, self._table.board):
            return written
        is_pass = move.key == "pass" or move in self._table.turns.waiting
        return _NO_MOVE if is_pass else re.sub(r"\W", "", self._table.presenter.write(move).lower())

    def _remark(self, text: str) -> None:
        self._say(f"info string {' '.join(text.split())}")
