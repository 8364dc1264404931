"""Think about one position, and say what each move is worth."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gdl import Game, JointMove, Role, Rulesheet, State
from ggp_player.analysis.adviser import Adviser, replayed, role_to_move
from ggp_player.boards.drawing import notebook
from ggp_player.errors import UsageError
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.exact import exact_solver
from ggp_player.plumbing.outputs import SEARCH_LOG
from ggp_player.thinking.answer import Answer
from ggp_player.thinking.schedule import ANALYSE, COMPARE, Limits
from ggp_player.view.log_writer import LogRequest

if TYPE_CHECKING:
    import networkx as nx

DEFAULT_SECONDS = 2.0


@dataclass(frozen=True, kw_only=True)
class Analysis(Answer):
    position: tuple[Game, State] = field(repr=False, compare=False)
    player: object = field(repr=False, compare=False)

    def _repr_html_(self) -> str:
        rows = [(each.move, each.visits, each.value, each.remark) for each in self.moves]
        return notebook.analysis_html(*self.position, rows, self.main_line)

    def graph(self, fewest_visits: int = 0) -> "nx.DiGraph":
        """Return the search's graph, as `thinking.graph.to_networkx` describes it."""
        from ggp_player.players.uct import UctPlayer
        from ggp_player.thinking.graph import to_networkx

        if not isinstance(self.player, UctPlayer):
            raise UsageError("this player has no search graph")
        return to_networkx(self.player.thinker.search, fewest_visits)

    def to_json(self) -> dict[str, Any]:
        def written(line: Sequence[JointMove]) -> list[list[str]]:
            return [list(map(str, moves)) for moves in line]

        moves = [
            {"move": str(each.move), "visits": each.visits, **each.to_json()}
            | {"chance": each.chance, "line": written(each.line)}
            for each in self.moves
        ]
        effort = {name: getattr(self, name) for name in ("engine", "activity", "playouts", "nodes")}
        fields = {"role": str(self.role), **super().to_json(), **effort}
        return fields | {"moves": moves, "main_line": written(self.main_line)}


def analyse(
    game: Game,
    state: State | None = None,
    player: str | PlayerSpec | None = None,
    *,
    role: Role | str | None = None,
    seconds: float = DEFAULT_SECONDS,
    seed: int | None = None,
    log: LogRequest | None = None,
    line: Sequence[JointMove] | None = None,
    even: bool = False,
    report: Callable[[Answer], None] | None = None,
) -> Analysis:
    """Think for `role`, by default the first with a choice. `iterations` overrides `seconds`.

    In a game of hidden information the position is the `line` of joint moves from the start, and
    the player is told only what its role has seen of that.
    """
    if not 0 < seconds < math.inf:
        raise UsageError(f"the time to search must be above 0 seconds, not {seconds:g}")
    state = game.initial_state if state is None else state
    spec = parse_spec(player or default_player(game.rulesheet, needs_a_tree=bool(log or even)))
    if line is not None:
        line, (*_, state) = replayed(game, line)
    elif game.rulesheet.is_hidden and state != game.initial_state:
        raise UsageError(
            "a state does not say what each role has seen; give the moves that led to it"
        )
    if even and (game.rulesheet.is_hidden or spec.player_class or spec.is_outside):
        raise UsageError("only uct and plain can search evenly, and only where nothing is hidden")
    _check_open(game, state)
    if log:
        SEARCH_LOG.claim(log.path)
    with Adviser(game, spec, seed, log) as adviser:
        limits = Limits(COMPARE if even else ANALYSE, time.monotonic() + seconds, report=report)
        answer = adviser.answer(state, role_to_move(game, state, role), limits, line or ())
        return Analysis(**vars(answer), position=(game, state), player=adviser.player)


def default_player(rulesheet: Rulesheet, *, needs_a_tree: bool = False) -> str:
    return "optimal" if exact_solver(rulesheet) and not needs_a_tree else "uct"


def _check_open(game: Game, state: State) -> None:
    if game.is_terminal(state):
        goals = ", ".join(map("{} {}".format, game.roles, game.scores(state)))
        raise UsageError(f"the game is over in this position: {goals}")
    counts = list(map(len, game.all_legal_moves(state)))
    if not all(counts):
        raise UsageError(f"{game.roles[counts.index(0)]} has no legal move in this position")
