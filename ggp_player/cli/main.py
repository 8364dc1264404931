"""The entry point. Each command imports what it needs only when it runs, so `ggp` starts fast."""

from typing import Annotated

import typer

import ggp_player
from ggp_player.cli import (
    analyse,
    bench,
    check,
    common,
    demo,
    evaluate,
    experiment,
    games,
    inspect,
    match,
    perft,
    play,
    players,
    replay,
    report,
    rerun,
    serve,
    solve,
    train,
    view,
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    play.play,
    match.match,
    serve.serve,
    replay.replay,
    view.view,
    analyse.analyse,
    solve.solve,
    experiment.experiment,
    report.report,
    rerun.rerun,
    train.train,
    evaluate.evaluate,
    inspect.inspect,
    check.check,
    perft.perft,
    bench.bench,
    games.games,
    players.players,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(ggp_player.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Play any game that is described in GDL."""


def main() -> None:
    common.run(app, "ggp")
