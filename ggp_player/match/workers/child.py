"""What runs in a player's process: an engine and a player, which can be rebuilt from the moves."""

import contextlib
import gc
import math
import random
from multiprocessing.connection import Connection

import gdl
from gdl.language.operations import whole_turn
from gdl.process import connect_to_parent
from gdl.terms import kif_list
from ggp_player.errors import UsageError
from ggp_player.hidden.sight import News, Sight
from ggp_player.match.assignment import Assignment, SeatedPlayer
from ggp_player.match.state import final_goals
from ggp_player.match.workers import commands
from ggp_player.match.workers.fallback import FollowedMatch
from ggp_player.players import Clock, Decision, PlayerSpec
from ggp_player.players.base import as_decision
from ggp_player.players.games import GameCache
from ggp_player.players.resources import share_the_gpu
from ggp_player.players.user_code import describe_failure
from ggp_player.plumbing.text import escaped_output


class _JoinedMatch:
    """The match that this process has joined: its state, and the player in it."""

    def __init__(self, assignment: Assignment, cache: GameCache, parent: Connection) -> None:
        self._parent = parent
        self._assignment = assignment
        rulesheet = gdl.parse(assignment.rules, assignment.source)
        self._game = cache.get(rulesheet, assignment.spec.engine, assignment.memory.limits)
        if assignment.waits_for_engine:
            self._game = self._game.best_engine(math.inf)
        start = assignment.start
        self._state = self._game.initial_state if start is None else self._game.state(start)
        self._last_moves: gdl.JointMove | None = None
        assignment.spec.warm_up()
        self.seated = SeatedPlayer(assignment, self._game)
        self._report_state()

    def prepare(self, deadline: float) -> None:
        self._game.all_legal_moves(self._state)  # It keeps them, and they can be very many.
        self.seated.player.prepare(Clock(deadline, self._parent.poll))
        self._parent.send(commands.Signal.PREPARED)
        self._ponder()

    def apply(self, moves: News) -> None:
        if isinstance(moves, Sight):
            self._state = self._one_way_on(moves)
            self.seated.observe(moves)
            self._report_state()
            return
        moves = whole_turn(self._game, self._state, moves)
        is_repeat, self._last_moves = moves == self._last_moves, moves
        try:
            moves = self._game.joint_move(self._state, moves)
        except gdl.IllegalMoveError as error:
            if is_repeat:
                self._parent.send(commands.StateReport(self._game.engine, None, None))
            else:
                self._follow_illegal(moves, error)
            return
        self._state = self._game.next_state(self._state, moves)
        self._report_state()
        self.seated.observe(moves)

    def _one_way_on(self, sight: Sight) -> gdl.State:
        """Return a state that may follow the last guess, whether it fits the percepts or not."""
        legal = self._game.all_legal_moves(self._state)
        if not all(legal):
            return self._state
        seat, moves = self._game.role_index(self._assignment.role), list(map(random.choice, legal))
        moves[seat] = sight.move if sight.move and sight.move in legal[seat] else moves[seat]
        return self._game.next_state(self._state, moves)

    def _follow_illegal(self, moves: gdl.JointMove, error: gdl.IllegalMoveError) -> None:
        """The master has the last word. No search foresaw this state, so the player starts anew."""
        self._state = self._game.unchecked_next_state(self._state, moves)
        self._report_state(f"the master's move is followed, though {error}")
        self.seated.leave()
        self.seated = SeatedPlayer(self._assignment._replace(log=None), self._game, self._state)

    def think(self, request: int, deadline: float) -> None:
        is_hidden = self._game.rulesheet.is_hidden
        if is_hidden:
            # The belief may take long, and a rough guess is better than no reply.
            for move in self._game.legal_moves(self._state, self._assignment.role)[:1]:
                rough = Decision(move, self._game.engine)
                self._parent.send(commands.Offer(request, rough, False, is_fallback=True))
            self._state = self.seated.guess(Clock(deadline, self._parent.poll))
        legal = self._game.legal_moves(self._state, self._assignment.role)
        is_stuck = not all(self._game.all_legal_moves(self._state))
        cannot_search = is_stuck or self._game.is_terminal(self._state)
        if cannot_search or self._assignment.is_served:
            fallback = Decision(random.choice(legal), self._game.engine) if legal else None
            self._parent.send(commands.Offer(request, fallback, cannot_search, is_fallback=True))
        if cannot_search:
            return

        def offer(choice: gdl.Move | Decision, is_final: bool = False) -> None:
            decision = as_decision(choice, self._game)
            if decision.move in legal:
                decision = decision._replace(move=legal[legal.index(decision.move)])
            elif self._assignment.is_served and not is_hidden:
                raise gdl.IllegalMoveError(f"the player chose {decision.move}, which is not legal")
            self._parent.send(commands.Offer(request, decision, is_final))

        offer(self.seated.choose(self._state, Clock(deadline, self._parent.poll, offer)), True)
        self._ponder()

    def leave(self, *, is_over: bool) -> None:
        self.seated.leave(is_over=is_over)

    def _ponder(self) -> None:
        if self._assignment.is_served:
            self.seated.player.ponder(Clock(math.inf, self._parent.poll))

    def _report_state(self, warning: str | None = None) -> None:
        game, state = self._game, self._state
        if game.rulesheet.is_hidden:
            self._parent.send(commands.StateReport(game.engine, None, None))
            return
        goals, fault = final_goals(game, state) if game.is_terminal(state) else (None, None)
        text = kif_list(sorted(state))
        self._parent.send(
            commands.StateReport(game.engine, text, goals, fault or warning, self._last_moves or ())
        )


def _warm_up(served: PlayerSpec | None) -> None:
    from ggp_player.search.warm_up import FOR_A_TOURNAMENT, compile_kernels, warm_up
    from ggp_player.thinking.hidden import warm_up_hidden

    if served:  # It must be ready for any game.
        compile_kernels(FOR_A_TOURNAMENT)
        warm_up_hidden()
        served.warm_up()
    warm_up()


class _CommandLoop:
    def __init__(self, parent: Connection) -> None:
        self._parent = parent
        self._cache = GameCache(capacity=1)
        self._match: _JoinedMatch | FollowedMatch | None = None

    def _execute(self, command: commands.Command) -> None:
        match command:
            case commands.WarmUp(spec):
                _warm_up(spec)
                gc.freeze()  # Spares each later collection a walk through all of numba.
                self._parent.send(commands.Signal.WARM)
            case Assignment():
                self._match = None  # Frees the last tree before the next is made.
                self._match = _JoinedMatch(command, self._cache, self._parent)
            case commands.Follow(assignment):
                self._match = FollowedMatch(assignment, self._parent)
            case commands.Signal.LEAVE:
                self._leave(is_over=True)
                self._parent.send(commands.Signal.LEFT)
            case commands.Prepare(deadline) if isinstance(self._match, _JoinedMatch):
                self._match.prepare(deadline)
            case commands.Apply(moves) if self._match:
                self._match.apply(moves)
            case commands.Think(request, deadline) if self._match:
                self._match.think(request, deadline)

    def serve(self) -> None:
        while True:
            command = self._parent.recv()
            try:
                self._execute(command)
            except Exception as error:
                self._leave(is_over=False)
                expected = isinstance(error, gdl.GdlError | UsageError)
                self._parent.send(
                    commands.Failed(str(error) if expected else describe_failure(error))
                )

    def _leave(self, is_over: bool) -> None:
        if self._match:
            self._match.leave(is_over=is_over)
        self._match = None
        # A player may hold cycles, and the collector cannot see that a few objects own a tree.
        gc.collect()


if __name__ == "__main__":
    share_the_gpu()  # A user's code may run on JAX.
    with escaped_output(), contextlib.suppress(EOFError, ConnectionError):
        _CommandLoop(connect_to_parent()).serve()
