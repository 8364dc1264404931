"""Players that think to an `Answer`, and the answer of one that only decides."""

from abc import abstractmethod
from dataclasses import replace

from gdl import Game, Role, State
from ggp_player.players.base import Clock, Decision, Player
from ggp_player.search.settings import MoveStatistics
from ggp_player.thinking.answer import Activity, Answer, MoveAnswer
from ggp_player.thinking.schedule import MOVE, Aim, Limits

_MOVES_SHOWN = 3
VISITS_FOR_CHANCES = 1000
"""An equilibrium needs no playouts. A decision gives its chances as shares of so many visits."""


class AnsweringPlayer(Player):
    @abstractmethod
    def answer(self, state: State, limits: Limits, role: int | None = None) -> Answer:
        """Think about any state, for any role. By default that is its own."""

    def choose(self, state: State, clock: Clock) -> Decision:
        return decision_of(self.answer(state, limits_of(clock, MOVE)))


def limits_of(clock: Clock, aim: Aim) -> Limits:
    def offer(answer: Answer) -> None:
        clock.offer(decision_of(answer))

    return Limits(aim, clock.deadline, clock.interrupted, offer if aim is MOVE else None)


def decision_of(answer: Answer) -> Decision:
    def visits(move: MoveAnswer) -> int:
        is_balanced = answer.activity == Activity.BALANCING
        return round(VISITS_FOR_CHANCES * (move.chance or 0)) if is_balanced else move.visits

    best = [
        MoveStatistics(each.move, visits(each), each.value) for each in answer.moves[:_MOVES_SHOWN]
    ]
    return Decision(
        answer.moves[0].move,
        answer.engine,
        answer.playouts,
        answer.nodes,
        answer.value,
        tuple(each for each in best if each.value is not None or not answer.playouts),
        answer.proven,
        answer.activity.value,
    )


def answer_of(decision: Decision, game: Game, role: Role) -> Answer:
    """The move that was decided on comes first, and has the decision's confidence."""
    listed = {
        move: MoveAnswer(move=move, visits=visits, estimate=value)
        for move, visits, value in decision.best_moves
    }
    best = listed.pop(decision.move, MoveAnswer(move=decision.move, visits=decision.playouts))
    if (goal := decision.confidence) is not None:
        best = replace(best, estimate=goal if best.estimate is None else best.estimate)
        best = best.within(goal, goal) if decision.is_proven else best
    moves, seat = [best, *listed.values()], game.role_index(role)
    answer = Answer.of(game.roles, seat, moves, None, Activity.SEARCHING, decision.engine)
    return replace(answer, playouts=decision.playouts, nodes=decision.nodes)
