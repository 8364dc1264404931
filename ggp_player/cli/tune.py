"""`ggp tune`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ggp_player.cli import common
from ggp_player.plumbing.outputs import TUNING_FOLDER

if TYPE_CHECKING:
    from ggp_player.experiments import Results


def tune(
    context: typer.Context,
    games: Annotated[list[str], typer.Argument(metavar="GAME...", help="Rulesheets or names.")],
    player: Annotated[str, typer.Option(metavar="SPEC", help="With ranges: uct:c=5..200.")],
    opponent: Annotated[
        str | None, typer.Option(metavar="SPEC", help="By default, the player untuned.")
    ] = None,
    trials: Annotated[int, typer.Option(help="How many settings to try.")] = 30,
    matches: Annotated[int, typer.Option(help="For each trial, in each game.")] = 20,
    confirm: Annotated[
        int | None, typer.Option(help="The winner's fresh matches: 8 times as many.")
    ] = None,
    iterations: Annotated[int | None, typer.Option(help="Playouts a move.")] = None,
    play_clock: Annotated[float | None, typer.Option(help="Seconds a move: 1.")] = None,
    start_clock: Annotated[float | None, typer.Option(help="By default, the play clock.")] = None,
    opening: Annotated[int, typer.Option(help="Turns played at random first.")] = 0,
    seed: int = 0,
    memory: Annotated[int | None, typer.Option(help="MB for each job: 2048.")] = None,
    out: Annotated[Path, typer.Option(help="The folder to make or resume.")] = Path("tuning"),
    jobs: Annotated[int, typer.Option(help="Matches at once, in local processes.")] = 1,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    json: common.JsonOption = False,
    facts: common.SetOption = None,
) -> None:
    """Search for a player's best settings, and confirm the winner on fresh matches."""
    from ggp_player.experiments import tuning
    from ggp_player.experiments.report.exports import to_json
    from ggp_player.experiments.report.tables import written
    from ggp_player.experiments.tuning.report import verdict, write_report

    console, shown = common.console(stderr=True), set[str]()

    def show(stage: str, results: "Results") -> None:
        if not results.matches_left and stage not in shown:
            shown.add(stage)
            for each in results.standings()[1:]:
                console.print(f"{stage}  {each.label}  {written(each.goal)}", soft_wrap=True)

    settings = tuning.Tuning(**common.flags_for(tuning.Tuning, context.params))
    TUNING_FOLDER.claim(out)
    with common.resumable():
        tuned = tuning.tune(settings, out, jobs=jobs, scheduler=scheduler, on_progress=show)
    page = write_report(tuned, out)
    if not json:
        print(f"{verdict(tuned)}\nThe report, with plots, is {page}")
        return
    trial_rows = [
        {"spec": spec, "values": values, "mean_goal": goal and goal.mean}
        for spec, values, goal in tuned.trials
    ]
    goal = dict(zip(("mean_goal", "mean_goal_low", "mean_goal_high"), tuned.goal, strict=True))
    fresh = {"matches": tuned.confirmation.standings()[1].matches, "opponent": tuned.opponent}
    overall = to_json(tuned.confirmation)
    fresh |= {key: overall[key] for key in ("distinct_matches", "roles")}
    common.print_json(
        {"best": tuned.best, **goal, **fresh, "trials": trial_rows, "report": str(page)}
    )
