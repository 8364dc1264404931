"""An experiment's results at the terminal, while it runs and when it has ended."""

import contextlib
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

from rich.console import Group
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

from ggp_player.cli import common
from ggp_player.experiments import Results
from ggp_player.experiments.report import exports, tables
from ggp_player.experiments.report.verdict import summary, verdict

_MOST_DETAIL_ROWS = 30
_TERMINAL_SECONDS, _FILE_SECONDS = 0.5, 30.0
_DISPLAY_SHARE = 0.02
"""The most of its time that a run spends on working out standings."""


def rich_table(text: tables.TextTable) -> Table:
    table = common.plain_table(*text.headers, right=tuple(text.headers[text.name_columns :]))
    for row in text.rows:
        table.add_row(*row)
    return table


@contextlib.contextmanager
def live_standings() -> Iterator[Callable[[Results], None]]:
    """Show a bar and the standings; or, where there is no terminal, a line now and then."""
    console = common.console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TextColumn("matches, time left"))
    bar = Progress(*columns, TimeRemainingColumn(), console=console, speed_estimate_period=300)
    pause = _TERMINAL_SECONDS if console.is_terminal else _FILE_SECONDS
    next_display = 0.0

    def show(results: Results) -> None:
        nonlocal next_display
        if (began := time.monotonic()) < next_display:
            return
        played = len(results.outcomes)
        task = bar.task_ids[0] if bar.tasks else bar.add_task("", completed=played)
        bar.update(task, completed=played, total=played + results.matches_left)
        if console.is_terminal:
            live.update(Group(bar, *map(rich_table, tables.leading_tables(results))), refresh=True)
        else:
            left = bar.tasks[0].time_remaining
            estimate = f", about {timedelta(seconds=round(left))} left" if left else ""
            console.print(f"{played:,} of {played + results.matches_left:,} matches{estimate}")
        next_display = began + max(pause, (time.monotonic() - began) / _DISPLAY_SHARE)

    live = Live(console=console, transient=True, auto_refresh=False)
    with live if console.is_terminal else contextlib.nullcontext():
        yield show


def publish(results: Results, folder: Path, json: bool) -> None:
    """Write the report, and print the tables or the JSON."""
    from ggp_player.experiments.report import write_report

    if json:
        page = write_report(results, folder)
        common.print_json(exports.to_json(results) | {"report": str(page)})
    else:
        _print_tables(results)  # First, so that a full disk does not hide them.
        page = write_report(results, folder)
        common.console().print(f"The report, with plots, is {page}", soft_wrap=True)
    if faulty := sum(any(each.faults) or not each.goals for each in results.outcomes.values()):
        common.console(stderr=True).print(
            f"warning: {faulty:,} of {len(results.outcomes):,} matches had a fault or did not "
            "finish. A random move took the place of each that was late, illegal or missing, "
            "and an unfinished match has no result.",
            style="bold red",
            soft_wrap=True,
        )
    results.check_nobody_left()


def _print_tables(results: Results) -> None:
    console = common.console()
    if not console.is_terminal:
        console.width = 200
    console.print(verdict(results), summary(results), "", sep="\n", soft_wrap=True)
    shown = [*tables.leading_tables(results), tables.roles_table(results)]
    details = [tables.comparisons_table(results), tables.roles_table(results, by_player=True)]
    if len(results.design.players) > 2 or len(results.design.games) > 1:
        shown.insert(0, tables.ratings_table(results))
    shown += [table for table in details if len(table.rows) <= _MOST_DETAIL_ROWS]
    for table in filter(lambda table: table.rows, shown):
        console.print(table.title, style="bold underline")
        console.print(rich_table(table), "")
