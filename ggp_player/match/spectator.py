"""Follow a served match for its status page, on an engine that starts only if somebody looks."""

import threading
from collections.abc import Callable
from typing import Any, cast

import gdl
from gdl import Game, State
from gdl.language.operations import whole_turn
from ggp_player.boards.presenter import Presenter
from ggp_player.catalogue import load_at_once
from ggp_player.hidden.sight import Sight
from ggp_player.match.served import SentMove, ServedMatch


def _own_view(match: ServedMatch, turns_shown: int) -> dict[str, Any]:
    """The player knows no board, so its moves and percepts are listed."""
    turns = list(enumerate(match.turns, start=1))[-turns_shown:][::-1]
    seen = {f"turn {n}": list(map(str, cast(Sight, turn.moves).percepts)) for n, turn in turns}
    moves = [(n, match.role, str(match.own_move(turn) or "?"), turn.reply) for n, turn in turns]
    return {
        "caption": f"The state is hidden. This is what {match.role} has seen",
        "svg": "",
        "facts": {turn: percepts for turn, percepts in seen.items() if percepts},
        "match_id": match.start.match_id,
        "moves": moves,
    }


class Spectator:
    """It shares no lock with the replies to the game master, so a slow board delays none."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._match: ServedMatch | None = None
        self._game: Game | None = None
        self._presenter: Presenter | None = None
        self._states: list[State] = []
        self._line: list[gdl.JointMove] = []

    def picture(self, match: ServedMatch | None, turns_shown: int) -> dict[str, Any]:
        if match is None:
            return {}
        if match.rulesheet.is_hidden:
            return _own_view(match, turns_shown)
        write: Callable[[gdl.Move], str] = str
        with self._lock:
            turns = list(match.turns)
            try:
                position, presenter = self._position(match, len(turns))
                waiting, write = presenter.waiting, presenter.phrase
            except gdl.GdlError as error:
                position, waiting = {"caption": f"No board: {error}", "svg": "", "facts": {}}, set()
            line = list(self._line)
        rows: list[tuple[int, gdl.Role, str, SentMove | None]] = []
        for number, turn in list(enumerate(turns, start=1))[-turns_shown:]:
            moves = line[number - 1] if number <= len(line) else cast(gdl.JointMove, turn.moves)
            for role, move in zip(match.rulesheet.roles, moves, strict=False):
                if move not in waiting:
                    reply = turn.reply if role == match.role else None
                    rows.append((number, role, write(move), reply))
        if (reply := match.reply) and reply.decision.move not in waiting:
            rows.append((len(turns) + 1, match.role, write(reply.decision.move), reply))
        return position | {"match_id": match.start.match_id, "moves": rows[::-1]}

    def close(self) -> None:
        if self._game:
            self._game.close()

    def _position(self, match: ServedMatch, turns: int) -> tuple[dict[str, Any], Presenter]:
        if match is not self._match or not (self._game and self._presenter):
            self.close()
            self._game = load_at_once(match.rulesheet)
            self._presenter = Presenter(self._game, match.presentation)
            self._match, self._states, self._line = match, [self._game.initial_state], []
        game, presenter, states = self._game, self._presenter, self._states
        for turn in match.turns[len(states) - 1 : turns]:
            moves = whole_turn(game, states[-1], cast(gdl.JointMove, turn.moves))
            states.append(game.unchecked_next_state(states[-1], moves))
            self._line.append(moves)
        last = (states[-2], self._line[-1]) if len(states) > 1 else None
        position = {
            "caption": presenter.caption(states[-1]),
            "svg": presenter.svg(states[-1], last, winning=presenter.winning(states[-1])),
            "facts": presenter.facts(states[-1]),
        }
        return position, presenter
