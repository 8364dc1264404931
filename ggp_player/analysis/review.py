"""What a review says of a game."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gdl import JointMove, Move, Role, State
from ggp_player.boards.presenter import Presenter
from ggp_player.thinking.answer import Certainty

_MOST_TURNING_POINTS = 3


class ReviewedMove(NamedTuple):
    turn: int
    """From 1."""
    role: Role
    move: Move
    best: Move
    """The move itself, if no other is known to be better."""
    loss: float
    """How much less the role could expect after it than after the best."""
    certainty: Certainty
    """Of the loss. A bounded one is at least so much, and an unsearched one is given as 0."""

    @property
    def proven(self) -> bool:
        return self.certainty == Certainty.PROVEN

    @property
    def is_certain(self) -> bool:
        """Whether it is proven that the move lost something."""
        return self.loss > 0 and self.certainty != Certainty.ESTIMATED

    @property
    def written_loss(self) -> str:
        return "" if self.certainty == Certainty.UNSEARCHED else f"{self.loss:.1f}"

    @property
    def remark(self) -> str:
        remarks = {Certainty.PROVEN: "proven", Certainty.BOUNDED: "or more"}
        return (
            "not known"
            if self.certainty == Certainty.UNSEARCHED
            else remarks.get(self.certainty, "")
        )


class Stakes(NamedTuple):
    """What losses are counted in."""

    points_per_goal: float | None = None
    """In a game whose goals follow its own score."""
    turning_loss: float = 20.0
    """The least that makes a turning point."""


class Review(NamedTuple):
    line: list[JointMove]
    states: list[State]
    """At the start, and after each turn."""
    turns: list[ReviewedMove]
    values: list[float | None]
    """The goal that the first player could expect at the start, and after each turn."""
    proven_from: int
    """The values after this many turns, and all later ones, are proven."""
    lost_by: ReviewedMove | None = None
    """Where the proofs stop before the game turned: the loser's last move before them."""
    stakes: Stakes = Stakes()
    progress: float = 1.0
    """Below 1 while the review goes on."""
    spellings: Mapping[tuple[int, Move], str] = {}
    """By turn and move, where the notation depends on the position, as that of chess does."""

    @property
    def unit(self) -> str:
        return "points" if self.stakes.points_per_goal else "goals"

    @property
    def turning_points(self) -> list[ReviewedMove]:
        """The last proven mistake and the others that lost most, in the order of play."""
        costly = [each for each in self.turns if each.loss >= self.stakes.turning_loss]
        certain = [each for each in costly if each.is_certain and not self.stakes.points_per_goal]
        costly.sort(key=lambda each: (each not in certain[-1:], not each.is_certain, -each.loss))
        return sorted(costly[:_MOST_TURNING_POINTS])

    def phrases(self, reviewed: ReviewedMove, presenter: Presenter) -> list[str]:
        """Return the move that was played, and the best one."""
        return [
            self.spellings.get((reviewed.turn, move)) or presenter.phrase(move)
            for move in (reviewed.move, reviewed.best)
        ]

    def sentence(self, move: ReviewedMove, presenter: Presenter) -> str:
        hedge = {Certainty.BOUNDED: "at least ", Certainty.ESTIMATED: "about "}.get(move.certainty)
        amount = f"{hedge or ''}{move.loss:.0f}{' points' * (self.unit == 'points')}"
        played, best = self.phrases(move, presenter)
        return f"Turn {move.turn}: {move.role} played {played} and lost {amount}; {best} was better"

    def conclusion(self) -> str:
        """What is to be said besides the turning points, if anything."""
        if self.lost_by:
            role, turn = self.lost_by.role, self.lost_by.turn
            return f"{role} lost at or before turn {turn}: from there on it is proven."
        if self.turning_points or self.progress < 1:
            return ""
        return "No move was found to lose much." if self.proven_from else "No move lost much."

    def to_json(self) -> dict[str, Any]:
        names = ("role", "move", "best")
        return {
            "turns": [
                each._asdict()
                | {name: str(getattr(each, name)) for name in names}
                | {"proven": each.proven}
                for each in self.turns
            ],
            "values": self.values,
            "turning_points": [each.turn for each in self.turning_points],
            "proven_from": self.proven_from,
            "lost_at_or_before": self.lost_by and self.lost_by.turn,
            "unit": self.unit,
        }
