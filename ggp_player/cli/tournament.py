"""`ggp tournament`"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from ggp_player.cli import common

if TYPE_CHECKING:
    from ggp_player.tournaments.director import Director

_PROGRESS_SECONDS = 10.0


def tournament(
    file: Annotated[
        Path, typer.Argument(metavar="FILE.toml", help="An experiment's settings, and a title.")
    ],
    out: Annotated[Path, typer.Option(help="The folder to make or resume.")] = Path("tournament"),
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="For the live page; 0 takes any free port.")
    ] = 0,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines watch.")] = "127.0.0.1",
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Matches at once: by default, one a core.")
    ] = None,
    json: common.JsonOption = False,
) -> None:
    """Run an event among remote and local players, with a live page and a site to publish."""
    from ggp_player.tournaments.director import directing
    from ggp_player.tournaments.entries import read_tournament
    from ggp_player.tournaments.live import live_page
    from ggp_player.tournaments.pages import Pages

    console, next_line = common.console(stderr=json), time.monotonic() + _PROGRESS_SECONDS

    def on_progress() -> None:
        nonlocal next_line
        if time.monotonic() >= next_line:
            next_line = time.monotonic() + _PROGRESS_SECONDS
            design = director.design
            rounds = f"Round {len(design.pairings)} of {design.swiss}: " if design.swiss else ""
            total = sum(map(design.match_count, range(len(design.matchups))))
            console.print(f"{rounds}{len(director.scores()):,} of {total:,} matches are decided.")

    with directing(read_tournament(file), out) as director, live_page(director, host, port) as url:
        with common.resumable(), Pages(director) as pages:
            console.print(f"The live page is {url}", soft_wrap=True)
            director.call_the_roll()
            _print_roll(director, console)
            director.run(jobs, on_progress)
            if not json:
                _print_table(director, console)  # First, so that a full disk does not hide it.
            site = pages.publish()
        console.print(f"The site, with every game, is {site}", soft_wrap=True)
        if unplayed := sum(score.line is None for score in director.scores().values()):
            console.print(
                f"Matches forfeited unplayed: {unplayed:,}. "
                "The same command plays those whose entrants are all there.",
                soft_wrap=True,
            )
        if json:
            standings = [row._asdict() for row in director.table()]
            common.print_json({"title": director.title, "standings": standings, "site": str(site)})
        else:
            common.linger()


def _one_line(name: str) -> str:
    return name.replace("\n", "\\n")


def _print_roll(director: "Director", console: Console) -> None:
    for player, spec in enumerate(director.schedule.specs):
        state = f"is there, at {spec.name}" if spec.is_remote else "plays on this machine"
        if cause := director.absent.get(player):
            state = f"is absent from {spec.name} ({cause}), and forfeits until it is there"
        name = _one_line(director.design.players[player].label)
        console.print(f"{name} {state}.", style="bold red" if cause else "", soft_wrap=True)


def _print_table(director: "Director", console: Console) -> None:
    from ggp_player.tournaments.points import Row, written

    headers = Row._fields if director.design.swiss else Row._fields[:-1]
    table = common.plain_table(*headers, right=tuple(set(headers) - {"name"}))
    for rank, name, points, *counts in director.table():
        cells = [str(rank), _one_line(name), written(points), *map(str, counts)]
        table.add_row(*cells[: len(headers)])
    console.print("", _one_line(director.title), sep="\n", style="bold")
    console.print(table, "")
