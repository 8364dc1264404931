"""`ggp experiment`, with `ggp report` and `ggp rerun`, which read its folder."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

from ggp_player.cli import common
from ggp_player.errors import UsageError, unknown
from ggp_player.plumbing.outputs import EXPERIMENT_FOLDER


def _option(help: str, panel: str, **details: Any) -> Any:
    return typer.Option(help=help, rich_help_panel=panel, show_default=False, **details)


def experiment(
    context: typer.Context,
    games: Annotated[
        list[str] | None,
        typer.Argument(metavar="GAME...", help="Rulesheets, bundled names, or one TOML file."),
    ] = None,
    player: Annotated[
        list[str] | None,
        _option(
            "Once for each player. May sweep, as uct:c=10..80, or be NAME=SPEC.",
            "Design",
            metavar="SPEC",
        ),
    ] = None,
    matches: Annotated[
        int | None, _option("For each game, budget and pairing: 100 by default.", "Design")
    ] = None,
    gauntlet: Annotated[
        bool | None, _option("The first player against each of the others.", "Design")
    ] = None,
    opening: Annotated[int | None, _option("Turns played at random first.", "Design")] = None,
    openings: Annotated[
        str | None,
        _option(
            "A position or a line a row, each played from both sides.", "Design", metavar="FILE"
        ),
    ] = None,
    seed: Annotated[int | None, _option("0 by default.", "Design")] = None,
    iterations: Annotated[
        str | None, _option("Playouts a move: 1000, or 100..6400x4.", "Budget", metavar="N")
    ] = None,
    play_clock: Annotated[
        str | None, _option("Seconds a move: 1 by default, or 0.1,0.4.", "Budget", metavar="S")
    ] = None,
    start_clock: Annotated[float | None, _option("By default, the play clock.", "Budget")] = None,
    memory: Annotated[int | None, _option("MB for each job: 2048 by default.", "Budget")] = None,
    sprt: Annotated[bool | None, _option("Stop a pairing once it is decided.", "SPRT")] = None,
    elo0: Annotated[float | None, _option("The first player's lead under H0: 0.", "SPRT")] = None,
    elo1: Annotated[float | None, _option("Its lead under H1: 20.", "SPRT")] = None,
    alpha: Annotated[float | None, _option("The risk of a wrong H1: 0.05.", "SPRT")] = None,
    beta: Annotated[float | None, _option("The risk of a wrong H0: 0.05.", "SPRT")] = None,
    out: Annotated[Path, typer.Option(help="The folder to make or resume.")] = Path("experiment"),
    jobs: Annotated[int, typer.Option(help="Matches at once, in local processes.")] = 1,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    json: common.JsonOption = False,
    swiss: Annotated[
        int | None, _option("So many Swiss rounds, not a round robin.", "Design", metavar="ROUNDS")
    ] = None,
    scramble: Annotated[
        bool | None, _option("Give remote players rules with nonsense names.", "Design")
    ] = None,
    facts: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="FACT",
            help='A fact in place of the rules\' own. May sweep, as "(komi 0..4)".',
            rich_help_panel="Design",
        ),
    ] = None,
) -> None:
    """Play many matches, and say who is better, in which games, and how surely."""
    from ggp_player.cli.standings import live_standings, publish
    from ggp_player.experiments import Experiment, Sprt, read_experiment, run_experiment

    names = games or []
    files = [name for name in names if name.lower().endswith(".toml")]
    if len(files) > 1:
        raise UsageError("give at most one TOML file")
    base = read_experiment(files[0]) if files else Experiment(games=[], players=[])
    rulesheets = [name for name in names if name not in files]
    given = context.params | {"games": rulesheets or None, "players": player or None}
    flags, bounds = common.flags_for(Experiment, given), common.flags_for(Sprt, given)
    is_tested = bool(bounds or base.sprt) if sprt is None else sprt
    flags["sprt"] = dataclasses.replace(base.sprt or Sprt(), **bounds) if is_tested else None
    settings = dataclasses.replace(base, **flags)
    EXPERIMENT_FOLDER.claim(out)
    with common.resumable(), live_standings() as on_progress:
        results = run_experiment(
            settings, out, jobs=jobs, scheduler=scheduler, on_progress=on_progress
        )
    publish(results, out, json)


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An experiment's folder.")],
    json: common.JsonOption = False,
    tables: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="Only print them, as markdown or latex.")
    ] = None,
) -> None:
    """Make an experiment's tables, CSV files and HTML report again."""
    from ggp_player.cli.standings import publish
    from ggp_player.experiments import load_results
    from ggp_player.experiments.report import markup, paper_tables

    writers = {"markdown": markup.markdown, "latex": markup.latex}
    if tables is None:
        publish(load_results(folder), folder, json)
    elif tables.lower() not in writers:
        raise unknown("format", tables, writers)
    elif json:
        raise UsageError("give --tables or --json, not both")
    else:
        print(writers[tables.lower()](paper_tables(load_results(folder))), end="")


def rerun(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An experiment's folder.")],
    match: Annotated[int, typer.Argument(min=1, help="Its line in matches.jsonl, from 1.")],
    log: Annotated[Path | None, typer.Option(help="Write a search log here.")] = None,
    log_all: common.LogAllOption = False,
    seat: Annotated[
        int | None, typer.Option(min=1, help="Whom to log, from 1: by default the first search.")
    ] = None,
    trust: Annotated[
        bool,
        typer.Option("--trust", help="Run the Python files and the engines that the match names."),
    ] = False,
    json: common.JsonOption = False,
) -> None:
    """Play one match of an experiment again, to watch it."""
    from ggp_player.cli.commentary import Commentary
    from ggp_player.experiments.rerun import rerun_match

    console = common.console(stderr=json)
    commentary = Commentary(console)
    original, again = rerun_match(
        folder,
        match,
        common.log_request(log, log_all),
        seat=seat and seat - 1,
        trust=trust,
        on_turn=commentary.on_turn,
    )
    commentary.on_end(again)
    if again.moves == original.moves:
        console.print("The moves are the same as in the experiment.")
    else:
        console.print("The moves differ: only counted playouts repeat, and within one version.")
    if json:
        common.print_json(again.to_json())
