"""`ggp assess`"""

from pathlib import Path
from typing import Annotated

import typer

from ggp_player.cli import common


def assess(
    games: Annotated[
        list[str], typer.Argument(metavar="GAME...", help="Rulesheets, or bundled names.")
    ],
    minutes: Annotated[float, typer.Option(help="For all variants together.")] = 2.0,
    facts: common.SetOption = None,
    out: Annotated[Path, typer.Option(help="The folder to make or resume.")] = Path("assessment"),
    jobs: Annotated[int | None, typer.Option(help="Matches at once: one a core.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    seed: Annotated[int, typer.Option(help="Of the matches and the searches.")] = 0,
    json: common.JsonOption = False,
) -> None:
    """Say what a game is like: its balance, depth, shape, drama, openings and faults."""
    from ggp_player.assessment.assessing import assess
    from ggp_player.cli.progress import progress_bars
    from ggp_player.cli.standings import rich_table

    with common.resumable(), progress_bars() as on_progress:
        found = assess(
            games,
            minutes=minutes,
            facts=facts or (),
            out=out,
            jobs=jobs,
            scheduler=scheduler,
            seed=seed,
            on_progress=on_progress,
        )
    if json:
        common.print_json(found.to_json())
        return
    console = common.console()
    if not console.is_terminal:
        console.width = 160
    console.print(*found.summary, sep="\n")
    sections = found.games[0].sections if len(found.games) == 1 else [found.comparison]
    for section in filter(None, sections):
        console.print(f"\n{section.title}", style="bold underline")
        console.print(*section.sentences, *map(rich_table, section.tables), sep="\n")
    console.print(f"\nThe page, with pictures and whole games, is {found.page}", soft_wrap=True)
