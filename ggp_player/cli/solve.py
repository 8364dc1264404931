"""`ggp solve`"""

import math
from typing import Annotated

import typer

from gdl.terms import kif_list
from ggp_player.catalogue import load_game
from ggp_player.cli import common
from ggp_player.errors import UsageError


def solve(
    game: common.GameArgument,
    seconds: Annotated[float, typer.Option(help="The most to search for.")] = 30.0,
    moves: Annotated[
        list[str] | None, typer.Option(help="Moves from the start. Forced ones may be left out.")
    ] = None,
    engine: common.EngineOption = "auto",
    json: common.JsonOption = False,
) -> None:
    """Prove how a game ends with best play, and show a line that gets there."""
    if not seconds > 0:
        raise UsageError(f"--seconds must be above 0, not {seconds:g}")
    from ggp_player import analysis, solving
    from ggp_player.players.cores import available_cores
    from ggp_player.players.exact import exact_solver
    from ggp_player.search.warm_up import warm_up

    with load_game(game, engine) as loaded:
        state = analysis.state_after(loaded, " ".join(moves or []))
        if not exact_solver(loaded.rulesheet):
            warm_up()
            loaded.best_engine(math.inf)
        verdict = solving.solve(loaded, seconds, state=state, threads=available_cores())
    if json:
        values = [int(each) if each == int(each) else each for each in verdict.values]
        line = [list(map(str, turn)) for turn in verdict.line]
        fields = verdict._asdict() | {"values": values, "line": line}
        common.print_json({name: value for name, value in fields.items() if value is not None})
        return
    outcome = "Solved" if verdict.solved else "Not solved"
    print(f"{outcome} in {verdict.seconds:.2f} s and {verdict.nodes:,} states.")
    goals = ", ".join(f"{r} {v:.4g}" for r, v in zip(loaded.roles, verdict.values, strict=True))
    print(f"{'value' if verdict.solved else 'so far':8}{goals}")
    if verdict.score is not None:
        print(f"{'score':8}{verdict.score:.7g} for {loaded.roles[0]}")
    if verdict.line:
        print(f"{'line':8}{' '.join(map(kif_list, verdict.line))}")
