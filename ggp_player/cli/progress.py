"""A progress bar for each task; or, where there is no terminal, a line now and then."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator

from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from ggp_player.cli import common

_SECONDS_BETWEEN_LINES = 20.0


@contextlib.contextmanager
def progress_bars() -> Iterator[Callable[[str, float, float, str], None]]:
    console = common.console(stderr=True)
    if not console.is_terminal:
        yield _lines(console.print)
        return
    bars = Progress(
        TextColumn("{task.description:>9}"),
        BarColumn(),
        TextColumn("{task.completed:,.0f}/{task.total:,.0f}"),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.fields[remark]}", markup=False),
        console=console,
        speed_estimate_period=300,
        redirect_stdout=False,
    )
    tasks: dict[str, TaskID] = {}

    def show(task: str, done: float, total: float, remark: str) -> None:
        if task not in tasks:
            tasks[task] = bars.add_task(task, completed=int(done), total=total, remark=remark)
        bars.update(tasks[task], completed=done, remark=remark)

    try:
        with bars:
            logging.basicConfig(format="%(message)s", force=True)  # Now above the bars.
            yield show
    finally:
        logging.basicConfig(format="%(message)s", force=True)


def _lines(write: Callable[[str], None]) -> Callable[[str, float, float, str], None]:
    next_time = time.monotonic() + _SECONDS_BETWEEN_LINES

    def show(task: str, done: float, total: float, remark: str) -> None:
        nonlocal next_time
        if time.monotonic() >= next_time:
            next_time = time.monotonic() + _SECONDS_BETWEEN_LINES
            write(f"{task}: {done:,.0f} of {total:,.0f}" + (f"; {remark}" if remark else ""))

    return show
