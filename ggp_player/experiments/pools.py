"""Where matches are played: in local processes, or on a Dask cluster. Both use the same jobs."""

import contextlib
import os
import pickle
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import ggp_player
from gdl.process import Child, ChildGoneError, ChildPool
from ggp_player.errors import UsageError
from ggp_player.experiments.schedule import Task
from ggp_player.experiments.watchdog import Glimpse, Pulse
from ggp_player.plumbing.cores import available_cores

_JOB = "ggp_player.experiments.job"
_ATTEMPTS = 3
_CONNECT_SECONDS = 10
_LOOK_SECONDS = 2.0
_WORKER_WAIT_SECONDS = 60

Onlooker = Callable[[Task, Glimpse], None]
"""A function that is told, in a thread of the pool, of each position of each match."""


class MatchCrashedError(Exception):
    """Every attempt at a match took its job down with it."""


class _HungError(Exception):
    """Its arguments are the seat, and the place in the user's code."""


def _answer(job: Child, task: Task, onlooker: Onlooker | None) -> bytes | str:
    settings, pulse = task.settings, Pulse(None)
    limit = settings.patience + max(settings.start_clock, settings.play_clock)
    while True:
        try:
            message: Pulse | Glimpse | bytes | str = job.receive(
                None if pulse.seat is None else limit
            )
        except TimeoutError:
            raise _HungError(*pulse) from None
        if isinstance(message, Pulse):
            pulse = message
        elif not isinstance(message, Glimpse):
            return message
        elif onlooker:
            onlooker(task, message)


def _play(jobs: ChildPool, task: Task, onlooker: Onlooker | None = None) -> bytes:
    """Return the match's record. A job that dies is replaced, and the match played again."""
    for _ in range(_ATTEMPTS):
        job, answer = jobs.borrow(), None
        try:
            job.send((task, onlooker is not None))
            answer = _answer(job, task, onlooker)
        except _HungError as error:
            return task.hung(*error.args)
        except ChildGoneError as error:
            cause = str(error)
            continue
        finally:
            jobs.give_back(job, is_sound=answer is not None)
        if isinstance(answer, str):
            raise UsageError(answer)
        return answer
    raise MatchCrashedError(cause)


class Pool(NamedTuple):
    """Somewhere to play matches: local jobs, or a Dask cluster."""

    submit: Callable[[Task], "Future[bytes]"]
    window: Callable[[], int]
    """How many matches to have submitted at once, so that no job waits for its next."""
    crashes: tuple[type[Exception], ...] = (MatchCrashedError,)


def _check_cores(jobs: int, cores: int, where: str) -> None:
    if jobs > cores:
        raise UsageError(
            f"under a time budget each job needs a core of its own, but {where} has {jobs} jobs "
            f"for {cores} cores; use fewer, or a budget of --iterations"
        )


@contextlib.contextmanager
def local_pool(jobs: int, is_timed: bool, onlooker: Onlooker | None = None) -> Iterator[Pool]:
    if jobs < 1:
        raise UsageError("--jobs must be 1 or more")
    if is_timed:
        _check_cores(jobs, available_cores(), "this machine")
    processes, threads = ChildPool(_JOB), ThreadPoolExecutor(jobs)
    try:
        yield Pool(lambda task: threads.submit(_play, processes, task, onlooker), lambda: 2 * jobs)
    finally:
        processes.close()
        threads.shutdown(cancel_futures=True)


_jobs_of_this_worker = ChildPool(_JOB)


def _play_on_worker(pickled_task: bytes) -> bytes:
    """The task comes as bytes, since Dask would look inside anything else for keys of its own."""
    return _play(_jobs_of_this_worker, pickle.loads(pickled_task))


@contextlib.contextmanager
def dask_pool(address: str, is_timed: bool) -> Iterator[Pool]:
    """Each thread of each worker drives one job. Tasks carry the rules and any user's code."""
    try:
        import distributed
    except ImportError:
        raise UsageError("--scheduler needs Dask: install this package's `dask` extra") from None
    with contextlib.ExitStack() as stack:
        try:
            client: Any = stack.enter_context(
                distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            )
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot use the Dask scheduler at {address}: {error}") from None
        cluster = _Cluster(client, is_timed)
        cluster.window()
        executor = client.get_executor(pure=False)
        yield Pool(
            lambda task: executor.submit(_play_on_worker, pickle.dumps(task)),
            cluster.window,
            (MatchCrashedError, distributed.KilledWorker),
        )


class _Cores(NamedTuple):
    """Where a worker runs. Cores go by the system's numbers."""

    own: frozenset[int]
    """Those that it is pinned to."""
    shared: frozenset[int]
    """Those of its machine, or of its container."""
    usable: int
    """How many of the shared ones the container's CPU quota can keep busy."""


def _describe_worker() -> tuple[str, _Cores]:
    every = frozenset(range(os.cpu_count() or 1))
    if sys.platform != "linux":  # macOS pins nothing.
        return ggp_player.__version__, _Cores(every, every, available_cores())

    def look() -> _Cores:
        own = frozenset(os.sched_getaffinity(0))
        os.sched_setaffinity(0, every | own)  # This unpins only the calling thread.
        return _Cores(own, frozenset(os.sched_getaffinity(0)), available_cores())

    with ThreadPoolExecutor(1) as thread:
        return ggp_player.__version__, thread.submit(look).result()


def _check_shared_cores(jobs: list[_Cores], host: str) -> None:
    """Refuse jobs on one set of cores, unless each can be given one that it is allowed."""
    import networkx

    _check_cores(len(jobs), max(job.usable for job in jobs), host)
    names = [f"job {number}" for number in range(len(jobs))]
    allowed = networkx.Graph({name: job.own for name, job in zip(names, jobs, strict=True)})
    pairs = len(networkx.bipartite.maximum_matching(allowed, names)) // 2
    _check_cores(len(jobs), pairs, f"{host}, as its workers are pinned,")


class _Cluster:
    """Workers come and go, so they are looked at again every so often."""

    def __init__(self, client: Any, is_timed: bool) -> None:
        self._client, self._is_timed = client, is_timed
        self._threads: dict[str, int] = {}
        self._next_look = 0.0

    def window(self) -> int:
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_SECONDS
            threads = self._client.nthreads()
            if threads.keys() - self._threads.keys():
                self._check(threads)
            self._threads = threads
        return 4 * max(sum(self._threads.values()), 1)

    def _check(self, threads: dict[str, int]) -> None:
        jobs: dict[tuple[str, frozenset[int]], list[_Cores]] = defaultdict(list)
        for worker, answer in self._client.run(_describe_worker, on_error="return").items():
            if isinstance(answer, OSError):  # It has just gone.
                continue
            if isinstance(answer, Exception) or answer[0] != ggp_player.__version__:
                needed = f"ggp-player {ggp_player.__version__}"
                raise UsageError(f"the Dask worker {worker} needs {needed}, but says {answer!r}")
            host, cores = worker.rpartition(":")[0], answer[1]
            jobs[host, cores.shared] += [cores] * threads.get(worker, 0)
        for (host, _), neighbours in jobs.items():
            if self._is_timed and neighbours:
                _check_shared_cores(neighbours, host)
