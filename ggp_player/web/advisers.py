"""The players that give a session its hints and its analyses."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import replace

from gdl import Game, JointMove, State
from ggp_player.analysis.adviser import Adviser
from ggp_player.players import parse_spec
from ggp_player.thinking.answer import Answer
from ggp_player.thinking.schedule import Limits, wait_for_circuit

_PATIENCE_SECONDS = 5.0
"""How long to wait for the circuit to be built, since an answer from Prolog is worth little."""


class Advisers(contextlib.ExitStack):
    """Each goes on from one question to the next, until `close`."""

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game
        self._advisers: dict[tuple[str, str], Adviser] = {}

    def answer(
        self,
        spec: str,
        line: Sequence[JointMove],
        state: State,
        seat: int,
        seconds: float,
        limits: Limits,
    ) -> Answer:
        wait_for_circuit(self._game, limits.at_most(_PATIENCE_SECONDS))
        game = self._game.best_engine()
        if (key := (spec, game.engine)) not in self._advisers:
            self._advisers[key] = self.enter_context(Adviser(game, parse_spec(spec), seed=None))
            self.callback(self._advisers.pop, key)
        limits = replace(limits, deadline=time.monotonic() + seconds)
        return self._advisers[key].answer(state, seat, limits, line)
