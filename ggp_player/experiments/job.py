"""The process that plays an experiment's matches, one after another, building each game once."""

import contextlib
import logging
import threading
from collections.abc import Callable

import gdl
from gdl.process import connect_to_parent
from ggp_player.errors import UsageError
from ggp_player.experiments.schedule import Task
from ggp_player.experiments.watchdog import Glimpse, Watchdog
from ggp_player.match.master import GameMaster
from ggp_player.players.resources import share_the_gpu


def _play(
    task: Task, is_watched: bool, master: GameMaster, send: Callable[[object], None]
) -> bytes:
    lock, turns_told = threading.Lock(), -1  # Each remote player is asked in a thread of its own.

    def tell(message: object) -> None:
        with lock:
            send(message)

    def on_asked(seat: int) -> None:
        nonlocal turns_told
        watchdog.on_asked(seat)
        if is_watched and (record := master.record) and turns_told < len(record.moves):
            turns_told = len(record.moves)
            tell(Glimpse(turns_told, record.states[-2:], record.moves[-1] if turns_told else []))

    with Watchdog(task.seated(), tell) as watchdog:
        return task.play(master, on_asked)


def main() -> None:
    """Answer each task with its record, or with the reason why the experiment cannot go on."""
    parent = connect_to_parent()
    share_the_gpu()  # A user's code may run on JAX.
    # Whatever goes wrong in a match is in its record, and would tear the progress display.
    logging.disable(logging.WARNING)
    with GameMaster() as master, contextlib.suppress(EOFError, ConnectionError):
        while True:
            task, is_watched = parent.recv()
            try:
                parent.send(_play(task, is_watched, master, parent.send))
            except (gdl.GdlError, UsageError) as error:
                parent.send(str(error))


if __name__ == "__main__":
    main()
