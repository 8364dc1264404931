"""An assignment says which player takes which role, and `SeatedPlayer` makes that player."""

import math
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gdl import Game, JointMove, Move, Role, Rulesheet, State, Term
from ggp_player.boards.presentation import file_beside, presentation_from
from ggp_player.hidden.sight import News, Sight
from ggp_player.players import Clock, Decision, PlayerSpec, Seat
from ggp_player.players.answering import AnsweringPlayer, answer_of, decision_of
from ggp_player.players.base import as_decision
from ggp_player.players.outside.player import OutsidePlayer
from ggp_player.players.resources import MemoryPlan
from ggp_player.search.events import NO_PARENT, Created, Deleted, Event, Moved, Updated, Watcher
from ggp_player.thinking.answer import Answer
from ggp_player.thinking.schedule import Limits
from ggp_player.view.log_writer import LogRequest, LogWriter

_BELIEF_SHARE = 0.5
"""Of the time for a move, the most that goes to finding states that fit the percepts."""


class Assignment(NamedTuple):
    """All that a player needs to join a match. It can be sent to another process."""

    rules: str
    source: str
    role: Role
    spec: PlayerSpec
    memory: MemoryPlan
    seed: int | None = None
    is_served: bool = False
    """Whether to think on the others' time, and to offer a legal move before the player does."""
    log: LogRequest | None = None
    waits_for_engine: bool = False
    cores: int = 1
    chance: bool = True
    """Whether the role `random`, if there is one, moves uniformly."""
    keeps: bool = True
    """Whether what is learned may serve later matches."""
    start: State | None = None
    """The first state of the match, if not the rules' own. The rules stay, and so their circuit."""


def assign(
    rulesheet: Rulesheet,
    specs: Sequence[PlayerSpec],
    seat: int,
    memory: MemoryPlan,
    seed: int | None,
) -> Assignment:
    """Return the assignment of the role at index `seat`, given every role's player."""
    role, spec = rulesheet.roles[seat], specs[seat]
    chance = dice_seat(rulesheet, specs) is not None
    return Assignment(rulesheet.kif, rulesheet.source, role, spec, memory, seed, chance=chance)


def dice_seat(rulesheet: Rulesheet, specs: Sequence[PlayerSpec]) -> int | None:
    """Return the place of the role `random`, unless somebody plays it."""
    seat = rulesheet.chance_role
    return seat if seat is not None and specs[seat].is_random else None


class SeatedPlayer:
    """The player of an assignment, with the search log that lasts as long as its match."""

    def __init__(
        self,
        assignment: Assignment,
        game: Game,
        state: State | None = None,
        line: Sequence[News] = (),
    ) -> None:
        role, spec = assignment.role, assignment.spec
        state = assignment.start if state is None else state
        if game.rulesheet.is_hidden and spec.searches and not spec.is_timed:
            game = game.best_engine(math.inf)
        self._seeds = random.Random(assignment.seed) if spec.code_hashes else None
        self._log = self._path = None
        if assignment.log:
            name = Path(assignment.source).name.removesuffix(".kif")
            # A served match's source is a stranger's text, so no file is sought by it.
            beside = None if assignment.is_served else file_beside(game.rulesheet)
            board = assignment.log.board or presentation_from(beside, game.rulesheet).text
            request = assignment.log._replace(board=board)
            self._log = LogWriter(request, name, role, spec.label, game.rulesheet, state)
            self._path = _PathLogger(self._log.watcher, game, role)
        watcher = self._path.players_watcher if self._path else None
        memory_bytes = assignment.memory.tree_bytes
        self._seed_globals()
        self._guess: State | None = None
        self._seat = Seat(
            game,
            role,
            assignment.seed,
            memory_bytes,
            watcher,
            state,
            assignment.cores,
            assignment.chance,
            assignment.keeps,
            [moves for moves in line if not isinstance(moves, Sight)],
        )
        self.player = spec.create(self._seat)

    def choose(self, state: State, clock: Clock) -> Decision:
        """In a game of hidden information, `state` is ignored."""
        self._seed_globals()
        if self.player.game.rulesheet.is_hidden:
            state = self.guess(clock)
        decision = as_decision(self.player.choose(state, clock), self.player.game)
        if self._path:
            self._path.decided(decision)
        return decision

    def answer(self, state: State, limits: Limits, role: int) -> Answer:
        """Like `choose`. Only an `AnsweringPlayer` can be asked for a role that is not its own."""
        player, clock = self.player, Clock(limits.deadline, limits.interrupted)
        if not isinstance(player, AnsweringPlayer):
            return answer_of(self.choose(state, clock), player.game, player.role)
        self._seed_globals()
        answer = player.answer(
            self.guess(clock) if player.game.rulesheet.is_hidden else state, limits, role
        )
        if self._path:
            self._path.decided(decision_of(answer))
        return answer

    def guess(self, clock: Clock) -> State:
        """Bring the belief up to date, if that is still to do, and draw a state from it."""
        if self._guess is None:
            belief = self._seat.belief
            belief.update(time.monotonic() + _BELIEF_SHARE * clock.seconds_left, clock.interrupted)
            self._guess = belief.guess()
        return self._guess

    def _seed_globals(self) -> None:
        """A user's code may draw from the global generators, and should repeat all the same."""
        if self._seeds:
            from ggp_player.search.user_code.selection import seed_global_generators

            seed_global_generators(self._seeds.getrandbits(32))

    def observe(self, moves: News) -> None:
        if isinstance(moves, Sight):
            self._guess = None
            self._seat.belief.add(moves)
            self.player.perceive(moves)
        else:
            self.player.observe(moves)
        if self._path:
            self._path.moved(moves)

    def leave(self, *, is_over: bool = True) -> None:
        if isinstance(self.player, OutsidePlayer):
            self.player.close()
        if self._log:
            self._log.close(is_over=is_over)


class _PathLogger:
    """Logs the moves played and the moves considered, for a player that emits no events itself."""

    def __init__(self, watcher: Watcher, game: Game, role: Role) -> None:
        self.players_watcher = watcher._replace(receive=self._pass_on)
        self._send = watcher.receive
        self._game, self._role = game, role
        self._is_needed = True
        self._current = self._last_serial = NO_PARENT
        self._weighed: dict[Move, int] = {}

    def decided(self, decision: Decision) -> None:
        if not self._begin():
            return
        if decision.confidence is not None:
            self._send([Updated(self._current, decision.confidence, decision.playouts)])
        for move, visits, value in decision.best_moves:
            node = self._weighed[move] = self._create((move,))
            if value is not None:
                self._send([Updated(node, value, visits)])
        event = answer_of(decision, self._game, self._role).as_event()
        self._send(
            [event._replace(node=self._current, activity=decision.activity or event.activity)]
        )

    def moved(self, news: News) -> None:
        if self._begin():
            seat = self._game.role_index(self._role)
            own = (news.move or Term("nil")) if isinstance(news, Sight) else news[seat]
            moves = (own,) if isinstance(news, Sight) else news
            self._current = self._weighed.pop(own, 0) or self._create(moves)
            self._send([Moved(self._current, moves), *map(Deleted, self._weighed.values())])
            self._weighed.clear()

    def _pass_on(self, events: Sequence[Event]) -> None:
        if self._current == NO_PARENT:
            self._is_needed = False
            self._send(events)

    def _begin(self) -> bool:
        if self._is_needed and self._current == NO_PARENT:
            self._current = self._create(())
        return self._is_needed

    def _create(self, moves: JointMove) -> int:
        self._last_serial += 1
        self._send([Created(self._last_serial, self._current, moves)])
        return self._last_serial
