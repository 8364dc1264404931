"""A person at the terminal. Prompts go to standard error, which leaves `--json` clean."""

import sys
import textwrap

from gdl import JointMove, Move, State
from ggp_player.boards.drawing.text import wrapped
from ggp_player.boards.notations.lines import read_move
from ggp_player.boards.presenter import presenter_of
from ggp_player.boards.samples import Turn
from ggp_player.errors import UsageError
from ggp_player.hidden.sight import Sight
from ggp_player.players.base import Clock, Player, Seat

_HELP = """\
Type a move{example}, or any number that it is listed with, or one of these:
  undo    take back your last move
  board   draw the position again
  moves   list the legal moves
  rules   say how the game is played
  quit    give the match up"""
_MOST_LISTED_UNASKED = 60


class TakeBack(Exception):  # noqa: N818 - a wish, and no error
    """Asks the referee to go back so many turns."""

    def __init__(self, turns: int) -> None:
        self.turns = turns


class HumanPlayer(Player):
    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._presenter = presenter_of(seat.game)
        self._turns: list[Turn] = []
        self._state = seat.game.initial_state if seat.state is None else seat.state

    def observe(self, moves: JointMove) -> None:
        self._turns.append((self._state, moves))
        self._state = self.game.next_state(self._state, moves)

    def perceive(self, sight: Sight) -> None:
        if sight.percepts:
            _say(wrapped("You see:", map(str, sight.percepts)))

    def choose(self, state: State, clock: Clock) -> Move:
        legal = self.game.legal_moves(state, self.role)
        if self.game.rulesheet.is_hidden:
            state = self.seat.belief.known()
        if len(legal) == 1:
            return legal[0]
        self._draw(state)
        self._list(state, legal, is_asked=False)
        while True:
            print(f"Your move as {self.role}, or help: ", end="", file=sys.stderr, flush=True)
            if not (line := sys.stdin.readline()):
                raise UsageError(f"the input ended while {self.role} had a move to make")
            notation = self._presenter.presentation.notation.at(self.game, state)
            phrases = self._phrases(state, legal)
            listed = {phrase.lower(): move for move, phrase in phrases.items()} | _menu(phrases)
            if chosen := read_move(line, legal, notation) or listed.get(line.strip().lower()):
                return chosen
            self._obey(line.strip(), state, legal)

    def _obey(self, word: str, state: State, legal: tuple[Move, ...]) -> None:
        match word.lower():
            case "help" | "?":
                _say(_HELP.format(example=f", such as {self._phrases(state, legal)[legal[0]]}"))
            case "undo":
                self._take_back()
            case "board":
                self._draw(state)
            case "moves":
                self._list(state, legal, is_asked=True)
            case "rules":
                rules = self._presenter.presentation.about.rules
                _say(textwrap.fill(rules or f"The rules are in {self.game.rulesheet.source}."))
            case "quit":
                raise UsageError(f"{self.role} gave the match up")
            case _:
                _say(f"{word!r} is not one of the legal moves.")

    def _take_back(self) -> None:
        for turns, (state, _) in enumerate(reversed(self._turns), start=1):
            if len(self.game.legal_moves(state, self.role)) > 1:
                raise TakeBack(turns)
        is_hidden = self.game.rulesheet.is_hidden
        _say(
            "What you have seen cannot be unseen."
            if is_hidden
            else "You have no move to take back."
        )

    def _draw(self, state: State) -> None:
        _say(f"\n{self._presenter.text(state, self._turns[-1] if self._turns else None)}")
        if limit := self._presenter.move_limit:
            unit = "turns" if self.game.roles[1:] else "moves"
            _say(f"{limit - len(self._turns)} of {limit} {unit} left")

    def _list(self, state: State, legal: tuple[Move, ...], *, is_asked: bool) -> None:
        if len(legal) > _MOST_LISTED_UNASKED and not is_asked:
            _say(f"There are {len(legal):,} legal moves; `moves` lists them.")
            return
        phrases = self._phrases(state, legal)
        numbered = [f"[{number}] {phrases[move]}" for number, move in _menu(phrases).items()]
        _say(wrapped("Legal moves:", numbered or phrases.values()))

    def _phrases(self, state: State, legal: tuple[Move, ...]) -> dict[Move, str]:
        notation = self._presenter.presentation.notation.at(self.game, state)
        return {move: self._presenter.phrase(move, legal, notation, state) for move in legal}


def _menu(phrases: dict[Move, str]) -> dict[str, Move]:
    """A number in the menu must not be mistaken for a move that is written as a number."""
    if any(phrase.isdecimal() for move, phrase in phrases.items() if move.args):
        return {}
    mark = "#" if any(move.key.isdecimal() for move in phrases) else ""
    return {f"{mark}{number}": move for number, move in enumerate(phrases, start=1)}


def _say(text: str) -> None:
    print(text, file=sys.stderr)
