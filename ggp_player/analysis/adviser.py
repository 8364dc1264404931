"""A player that is asked about positions, outside any match."""

import math
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

import gdl
from gdl import Game, JointMove, Role, State
from ggp_player.errors import UsageError
from ggp_player.hidden.sight import Sight
from ggp_player.match.assignment import Assignment, SeatedPlayer
from ggp_player.players import Clock, PlayerSpec
from ggp_player.players.answering import AnsweringPlayer
from ggp_player.players.resources import DEFAULT_MEGABYTES, plan_memory
from ggp_player.plumbing.cores import available_cores
from ggp_player.thinking.answer import Answer
from ggp_player.thinking.schedule import Limits
from ggp_player.view.log_writer import LogRequest


class Adviser(AbstractContextManager["Adviser"]):
    """It keeps what its player has found, from one position to the next."""

    def __init__(
        self, game: Game, spec: PlayerSpec, seed: int | None, log: LogRequest | None = None
    ) -> None:
        if not (spec.searches or spec.judges or spec.is_outside):
            raise UsageError(
                f"{spec.label} does not search; use uct, plain, net, an engine or your own player"
            )
        self.game = game.best_engine(0 if spec.engine == "prolog" else math.inf)
        if spec.engine not in (None, "auto", self.game.engine):
            self.game = gdl.load(game.rulesheet, str(spec.engine))
        self._spec, self._seed, self._log = spec, seed, log
        self._seated: dict[int, SeatedPlayer] = {}
        self._told: dict[int, list[JointMove]] = {}
        """In a hidden game, the line of which each player has had its sights."""
        self.player: object = None
        """The one that was asked last."""
        _warm_up(spec, game.rulesheet)

    def answer(
        self, state: State, role: int, limits: Limits, line: Sequence[JointMove] = ()
    ) -> Answer:
        """The time of `limits` begins once the player is seated. A `line` leads to `state`."""
        began = time.monotonic()
        with self._spec.blamed():
            seated = self._seat(state, role, line)
            self.player, deadline = seated.player, limits.deadline + time.monotonic() - began
            limits = replace(limits, deadline=deadline if self._spec.is_timed else math.inf)
            return seated.answer(state, limits, role)

    def __exit__(self, *_: object) -> None:
        while self._seated:
            self._seated.popitem()[1].leave()

    def _seat(self, state: State, role: int, line: Sequence[JointMove]) -> SeatedPlayer:
        """Among three players, ties are broken against the one that asks, so each has its own."""
        game, rulesheet = self.game, self.game.rulesheet
        key = role if rulesheet.seat_count > 2 or rulesheet.is_hidden else -1
        seated, told = self._seated.get(key), self._told.get(key, [])
        can_go_on = list(line[: len(told)]) == told
        if not (seated and isinstance(seated.player, AnsweringPlayer) and can_go_on):
            seated, told = self._new_player(key, state, role, line), []
        if rulesheet.is_hidden:
            _, states = replayed(game, line)
            for moves, before in list(zip(line, states, strict=False))[len(told) :]:
                seated.observe(Sight(moves[role], game.percepts(before, moves)[role]))
            self._told[key] = list(line)
        if self._spec.player_class and seated is not self._seated.get(key):
            seated.player.prepare(Clock(time.monotonic()))
        self._seated[key] = seated
        return seated

    def _new_player(
        self, key: int, state: State, role: int, line: Sequence[JointMove]
    ) -> SeatedPlayer:
        game, rulesheet = self.game, self.game.rulesheet
        memory = plan_memory(DEFAULT_MEGABYTES, 1 if key < 0 else rulesheet.seat_count)
        assignment = Assignment(
            "", rulesheet.source, game.roles[role], self._spec, memory, self._seed, log=self._log
        )._replace(cores=available_cores())
        return SeatedPlayer(assignment, game, None if rulesheet.is_hidden else state, line)


def _warm_up(spec: PlayerSpec, rulesheet: gdl.Rulesheet) -> None:
    from ggp_player.search.warm_up import FOR_A_CLOCK, FOR_A_COUNT, warm_up
    from ggp_player.thinking.hidden import warm_up_hidden

    if spec.searches:
        warm_up(FOR_A_CLOCK if spec.is_timed else FOR_A_COUNT)
        spec.warm_up()
        if rulesheet.is_hidden:
            warm_up_hidden()


def role_to_move(game: Game, state: State, role: Role | str | None = None) -> int:
    """By default that is the first player that has a choice, or else the first player."""
    if role is not None:
        if (seat := game.role_index(role)) == game.rulesheet.chance_role:
            raise UsageError(f"{game.roles[seat]} is chance, which has no best move")
        return seat
    legal = game.all_legal_moves(state)
    players = [seat for seat in range(len(legal)) if seat != game.rulesheet.chance_role]
    return next((seat for seat in players if len(legal[seat]) > 1), players[0] if players else 0)


def replayed(
    game: Game, line: Sequence[Sequence[gdl.Move | str]], state: State | None = None
) -> tuple[list[JointMove], list[State]]:
    """Return a line's joint moves, and the states before each and after the last."""
    joint_moves, states = list[JointMove](), [game.initial_state if state is None else state]
    for moves in line:
        joint_moves.append(game.joint_move(states[-1], moves))
        states.append(game.next_state(states[-1], joint_moves[-1]))
    return joint_moves, states
