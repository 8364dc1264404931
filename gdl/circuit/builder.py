"""The child process of `build.CircuitBuild`."""

import gc
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

import psutil

from gdl.checks.analysis import analyse
from gdl.checks.comparison import compare
from gdl.circuit import cache
from gdl.circuit.build import BuildRequest
from gdl.circuit.codegen.machine import Circuit
from gdl.circuit.compiler import compile_rules
from gdl.circuit.limits import BuildLimits
from gdl.errors import GdlError
from gdl.process import connect_to_parent

_WATCH_SECONDS = 0.01
_COMPARED_PLAYOUTS = 3
_COMPARISON_SECONDS = 1.0
"""A clock may be running. What is left of the comparison is made when the game is next loaded."""


def _enforce(limits: BuildLimits, finished: threading.Event, parent: Connection) -> int:
    """End the process at the cap, or return the most megabytes that it used.

    clingo releases the GIL, so this runs during grounding too.
    """
    process, megabytes = psutil.Process(), 0
    deadline = time.monotonic() + limits.seconds
    while not finished.wait(_WATCH_SECONDS):
        megabytes = max(megabytes, process.memory_info().rss // 2**20)
        if time.monotonic() > deadline:
            parent.send(f"it takes more than {limits.seconds:g} s")
        elif megabytes > limits.megabytes:
            parent.send(f"it takes more than {limits.megabytes} MB")
        else:
            continue
        os._exit(0)
    return megabytes


def _compile_under_cap(request: BuildRequest, parent: Connection) -> cache.Built:
    finished, started = threading.Event(), time.monotonic()
    with ThreadPoolExecutor(1) as watchdog:
        megabytes = watchdog.submit(_enforce, request.limits, finished, parent)
        try:
            circuit = compile_rules(request.rulesheet)
        finally:
            finished.set()
    cost = BuildLimits(time.monotonic() - started, megabytes.result())
    return cache.Built(circuit, cost)


def _build(request: BuildRequest, parent: Connection) -> Circuit | str:
    built = cache.find(request.rulesheet, request.limits) or _compile_under_cap(request, parent)
    if request.compare_with_prolog:
        from gdl.circuit.engine import CircuitGame
        from gdl.prolog.engine import PrologGame

        with PrologGame(request.rulesheet, analyse(request.rulesheet)) as reference:
            game = CircuitGame(request.rulesheet, built.circuit)
            agreed = built.comparison.agreed
            found = compare(reference, game, _COMPARED_PLAYOUTS, _COMPARISON_SECONDS, agreed=agreed)
        if found.difference:
            return f"it disagrees with Prolog: {found.difference}"
        built = built._replace(comparison=found)
    cache.keep(request.rulesheet, built)
    return built.circuit


def main() -> None:
    # Millions of small containers and no cycles: collecting would only cost time.
    gc.disable()
    parent = connect_to_parent()
    request = parent.recv()
    try:
        parent.send(_build(request, parent))
    except (GdlError, MemoryError, OSError, RecursionError, RuntimeError) as error:
        parent.send(str(error) or type(error).__name__)


if __name__ == "__main__":
    main()
