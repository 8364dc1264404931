"""What a person is told as a match goes on."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from gdl import Role, parse_term
from gdl.rules import CHANCE_ROLE
from ggp_player.boards.notations.notation import Notation
from ggp_player.boards.presentation import presentation_from
from ggp_player.match.failures import lost_moves
from ggp_player.match.state import Reply
from ggp_player.players import Decision
from ggp_player.players.stored import stored_label
from ggp_player.records.match_record import CONNECTION_ERROR, TIMEOUT, MatchRecord
from ggp_player.thinking.answer import describe_effort

if TYPE_CHECKING:
    from ggp_player.boards.presenter import Presenter
    from ggp_player.boards.samples import Turn
    from ggp_player.match.master import GameMaster

_FAULTS = {TIMEOUT: "was too late", CONNECTION_ERROR: "gave no answer"}


class Commentary:
    """With a `master` it draws the board: at the end, and if it `draws_turns`, after each move."""

    def __init__(
        self, console: Console, master: "GameMaster | None" = None, *, draws_turns: bool = False
    ) -> None:
        self._console, self._master, self._draws_turns = console, master, draws_turns
        self._notation: Notation | None = None
        self._engines: dict[str, str] = {}

    def on_move(
        self, turn: int, role: Role | str, decision: Decision, seconds: float, notation: Notation
    ) -> None:
        if turn == 1:
            self._engines.pop(str(role), None)
        if decision.engine and self._engines.get(str(role)) != decision.engine:
            self._engines[str(role)] = decision.engine
            self._say(Text(f"     {role} is on the {decision.engine} engine", "dim"))
        line = Text.assemble(f"{turn:3}  {role} ", (notation.write(decision.move), "bold"))
        if (decision.playouts or decision.is_proven) and (goal := decision.confidence) is not None:
            line.append(
                f"  {'proven' if decision.is_proven else 'confidence'} {goal:.1f}", _colour(goal)
            )
            effort = describe_effort(decision.activity, decision.playouts, 0)
            line.append(f"  {effort} in {seconds:.2f} s")
        if decision.playouts and len(decision.best_moves) > 1:
            best = [
                f"{notation.write(move)} {value:.1f} ({visits:,})"
                for move, visits, value in decision.best_moves[:3]
                if value is not None
            ]
            line.append(f"\n       best: {', '.join(best)}", "dim")
        self._say(line)

    def on_turn(self, record: MatchRecord, answers: Sequence[Reply]) -> None:
        if record.percepts is not None and "human" in record.players:
            return  # A person's prompt shows what that person may see.
        turn, notation = len(record.moves), self._notation_of(record)
        anyone_chose = any(answer.had_choice for answer in answers)
        written = [notation.write(parse_term(move)) for move in record.moves[-1]]
        for role, move, answer in zip(record.roles, written, answers, strict=True):
            if answer.error:
                fault = _FAULTS.get(answer.error, f"sent the illegal move {answer.error[3:]}")
                self._say(Text(f"{turn:3}  {role} {fault}; {move} is played instead", "yellow"))
            elif not answer.decision and answer.had_choice:
                self._say(Text(f"{turn:3}  {role} {move}, at random", "dim"))
            elif answer.decision and (answer.had_choice or not anyone_chose):
                self.on_move(turn, role, answer.decision, answer.seconds, notation)
        if self._draws_turns and anyone_chose and record.goals is None:
            self._draw(record)

    def on_end(self, record: MatchRecord) -> None:
        if record.goals is None:
            self._say(Text(f"The match was abandoned after {len(record.moves)} turns.", "bold"))
            return
        self._draw(record)
        if presenter := self._presenter:
            people = [seat for seat, spec in enumerate(record.players) if spec == "human"]
            you = people[0] if len(people) == 1 else None
            result = presenter.result(record.state(-1), record.goals, you, _last_turn(record))
            self._say(Text(f"{result}.", "bold"))
        self._say(Text(f"Result after {len(record.moves)} turns:", "bold"))
        for seat, (role, spec) in enumerate(zip(record.roles, record.players, strict=True)):
            if role.lower() == CHANCE_ROLE.key and spec == "random" and not record.goals[seat]:
                continue
            score = f", with a score of {record.scores[seat]:g}" if record.scores else ""
            line = Text(f"{record.goals[seat]:5}  {role} ({stored_label(spec)}){score}")
            if lost := lost_moves(record, seat):
                line.append(f", with {lost} of its moves made at random", "bold red")
            self._say(line)

    @property
    def _presenter(self) -> "Presenter | None":
        return self._master.presenter if self._master else None

    def _notation_of(self, record: MatchRecord) -> Notation:
        if self._presenter:
            notation = self._presenter.presentation.notation
            return (
                self._presenter.notation_at(record.state(-2)) if self._presenter.fen else notation
            )
        if self._notation is None:
            self._notation = presentation_from(None, record.rulesheet()).notation
        return self._notation

    def _draw(self, record: MatchRecord) -> None:
        if self._presenter and record.moves:
            self._say(Text(f"\n{self._presenter.text(record.state(-1), _last_turn(record))}\n"))

    def _say(self, text: Text) -> None:
        self._console.print(text, soft_wrap=True)


def _last_turn(record: MatchRecord) -> "Turn | None":
    return (record.state(-2), tuple(map(parse_term, record.moves[-1]))) if record.moves else None


def _colour(confidence: float) -> str:
    return "green" if confidence >= 60 else "red" if confidence <= 40 else "blue"
