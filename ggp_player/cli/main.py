"""The entry point. Each command imports what it needs only when it runs, so `ggp` starts fast."""

import atexit
import gc
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import ggp_player
from ggp_player.cli import (
    analyse,
    assess,
    common,
    engine,
    evaluate,
    experiment,
    inspect,
    listings,
    match,
    play,
    questions,
    review,
    rules,
    serve,
    show,
    tournament,
    train,
    tune,
    view,
)

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

_COMMANDS_BY_TASK: dict[str, list[tuple[Callable[..., None], str]]] = {
    "Start here": [
        (match.demo, "Watch a game of Othello, with the search drawn live in 3D."),
        (listings.games, "List the bundled games."),
        (listings.players, "List the players, and the settings that each takes."),
    ],
    "Play": [
        (play.play, "Play any game in the browser, or watch computers play it."),
        (match.match, "Play one match in the terminal."),
        (serve.serve, "Enter a tournament: play matches sent over the network."),
        (engine.engine, "Be an engine for a GUI or a match runner, by GTP or UCI."),
        (tournament.tournament, "Run a tournament, with a live page and a site to publish."),
    ],
    "Look into a search": [
        (show.show, "Draw a position, and list its legal moves."),
        (analyse.analyse, "Think about one position, and show what each move is worth."),
        (analyse.solve, "Prove how a game ends with best play."),
        (review.review, "Go over a game, and find where it turned."),
        (view.replay, "Draw a logged search as a growing 3D graph."),
        (view.view, "Start the 3D viewer alone, for other programs to draw in."),
    ],
    "Compare players": [
        (experiment.experiment, "Play many matches, and say who is better and how surely."),
        (tune.tune, "Search for a player's best settings, and confirm them."),
        (experiment.report, "Make an experiment's tables and plots again."),
        (experiment.rerun, "Play one match of an experiment again, to watch it."),
    ],
    "Learn a game": [
        (train.train, "Train a network from records, from a player or by self-play."),
        (evaluate.evaluate, "Measure how a player scores, or predicts recorded moves."),
        (inspect.inspect, "Describe a trained model, or a file of training positions."),
    ],
    "Test a game's rules": [
        (assess.assess, "Say what a game is like: balance, depth, openings and faults."),
        (rules.check, "List the errors and warnings in a game's rules."),
        (questions.query, "List what holds in a position, for any relation."),
        (questions.why, "Show why an atom holds, or why a move is not legal."),
        (rules.convert, "Write rules as KIF or infix GDL, or records as PGN or SGF."),
        (rules.perft, "Count the move sequences of each length."),
        (rules.bench, "Measure how many random games are played a second."),
    ],
}


def _with_bare_switches(parameters: list[Any]) -> list[Any]:
    """Some versions of typer show `<bool>` beside a switch, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))


app = typer.Typer(
    cls=_Group,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for task, commands in _COMMANDS_BY_TASK.items():
    for command, summary in commands:
        app.command(cls=_Command, short_help=summary, rich_help_panel=task)(command)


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
    """Play, search and learn any game, given its rules in the Game Description Language (GDL).

    `ggp COMMAND --help` lists a command's options.
    """


def main() -> None:
    # Imports make a million objects that stay. Python would walk them again and again, and at exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    common.run(app, "ggp")
