"""What the experiment runner costs, how it scales to two jobs, and how long a large report takes.

python benchmarks/experiments.py [jobs] [overhead] [report]
"""

import dataclasses
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ggp_player.experiments import Experiment, Results, run_experiment
from ggp_player.experiments.folder import Folder
from ggp_player.experiments.schedule import make_schedule
from ggp_player.match.master import GameMaster

SEARCHING = Experiment(games=["connect_four"], players=["uct:c=20,40"], iterations=2000, matches=80)
TRIVIAL = Experiment(games=["tictactoe"], players=["random", "random"], matches=1000)
REPORTED_MATCHES = 100_000
WARM_UP_MATCHES = 10
"""Left out of the rates: these wait for the jobs to start and build the game."""


def seconds_a_match(experiment: Experiment, jobs: int) -> float:
    moments: dict[int, float] = {}

    def note(results: Results) -> None:
        if len(results.outcomes) >= WARM_UP_MATCHES:
            moments[len(results.outcomes)] = time.monotonic()

    with tempfile.TemporaryDirectory() as folder:
        run_experiment(experiment, folder, jobs=jobs, on_progress=note)
    first, last = min(moments), max(moments)
    return (moments[last] - moments[first]) / (last - first)


def seconds_a_bare_match(experiment: Experiment) -> float:
    schedule = make_schedule(experiment)
    tasks = list(map(schedule.task, schedule.design.fixtures()))
    with GameMaster() as master:
        master.play(schedule.rulesheets[0], tasks[0].specs, tasks[0].settings)
        started = time.monotonic()
        for task in tasks:
            master.play(schedule.rulesheets[0], task.specs, task.settings)
        return (time.monotonic() - started) / len(tasks)


def report_seconds() -> tuple[float, float]:
    """Return the time for `ggp report`, and the megabytes read: real records, renumbered."""
    experiment = dataclasses.replace(SEARCHING, iterations=20, matches=20)
    with tempfile.TemporaryDirectory() as path:
        run_experiment(experiment, path)
        folder = Folder(path)
        samples = list(map(json.loads, folder.match_lines()))
        large = make_schedule(dataclasses.replace(experiment, matches=REPORTED_MATCHES))
        with folder.claim(large.design):
            for number in range(len(samples), REPORTED_MATCHES):
                record = samples[number % len(samples)]
                record["experiment"]["number"] = number
                folder.append(json.dumps(record).encode())
        started = time.monotonic()
        command = [sys.executable, "-m", "ggp_player", "report", path, "--json"]
        report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        assert report["matches"] == REPORTED_MATCHES
        return time.monotonic() - started, Path(path, "matches.jsonl").stat().st_size / 2**20


def jobs() -> None:
    gains = [seconds_a_match(SEARCHING, 1) / seconds_a_match(SEARCHING, 2) for _ in range(3)]
    print(f"2 jobs are {statistics.median(gains):.2f} times as fast as 1", flush=True)


def overhead() -> None:
    added = [seconds_a_match(TRIVIAL, 1) - seconds_a_bare_match(TRIVIAL) for _ in range(3)]
    print(f"The runner adds {1000 * statistics.median(added):.2f} ms a match", flush=True)


def report() -> None:
    seconds, megabytes = report_seconds()
    print(f"The report on {REPORTED_MATCHES:,} matches ({megabytes:,.0f} MB) takes {seconds:.1f} s")


if __name__ == "__main__":
    for part in (jobs, overhead, report):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
