"""Whole experiments: jobs, the folder, resuming, reports and reruns."""

import csv
import dataclasses
import json
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import FOUR_STEPS, ROOT, disk_full_at, ggp, ggp_json, serving

from ggp_player.errors import UsageError
from ggp_player.experiments import Experiment, Sprt, load_results, run_experiment
from ggp_player.experiments.report import write_report
from ggp_player.experiments.rerun import rerun_match
from ggp_player.plumbing.cores import available_cores
from ggp_player.view.log_writer import LogRequest

SEARCHES = Experiment(
    games=["tictactoe", "goofspiel"],
    players=["uct:iterations=60", "plain:iterations=20,engine=prolog"],
    matches=8,
    opening=1,
    seed=7,
)
QUICK = Experiment(games=["tictactoe"], players=["random", "random"], matches=4)

MISBEHAVING = """
import os, time
from ggp_player.players import Player

class Raises(Player):
    def choose(self, state, clock):
        return 1 / 0

class Cheats(Player):
    def choose(self, state, clock):
        return "(mark 9 9)"

class Dawdles(Player):
    def choose(self, state, clock):
        time.sleep(clock.seconds_left + 0.1)
        return "go"

def exits(visits, goal_sums, c):
    os._exit(3)

def first(visits, goal_sums, c):
    return int(visits.argmin())
"""


def records(folder):
    return [json.loads(line) for line in (folder / "matches.jsonl").read_text().splitlines()]


def moves(folder):
    played = records(folder)
    found = {(r["experiment"]["table"], r["experiment"]["number"]): r["moves"] for r in played}
    assert len(found) == len(played)
    return found


def wait_for_lines(folder, count):
    path = folder / "matches.jsonl"
    while not path.exists() or path.read_bytes().count(b"\n") < count:
        time.sleep(0.002)


@pytest.fixture(scope="module")
def one_job(tmp_path_factory, kernels):
    folder = tmp_path_factory.mktemp("one_job")
    run_experiment(SEARCHES, folder)
    return folder


@pytest.fixture
def code(tmp_path):
    (tmp_path / "my.py").write_text(MISBEHAVING)
    return tmp_path / "my.py"


@pytest.mark.slow
def test_two_jobs_play_the_same_moves_as_one(one_job, tmp_path):
    run_experiment(SEARCHES, tmp_path, jobs=2)
    assert moves(tmp_path) == moves(one_job)
    assert len(moves(tmp_path)) == 16


def test_a_pair_shares_its_seed_and_opening_and_swaps_seats(one_job):
    first, second, third = records(one_job)[:3]
    assert first["seed"] == second["seed"] != third["seed"]
    assert first["moves"][0] == second["moves"][0]
    assert first["playerNamesFromHost"] == second["playerNamesFromHost"][::-1]
    assert first["openingTurns"] == 1


def test_the_standings_agree_with_the_records(one_job):
    for row in ggp_json("report", one_job)["players"]:
        goals = [
            r["goalValues"][r["playerNamesFromHost"].index(row["spec"])] for r in records(one_job)
        ]
        assert (row["matches"], row["mean_goal"]) == (16, pytest.approx(sum(goals) / 16))
        assert [row["wins"], row["draws"], row["losses"]] == [goals.count(g) for g in (100, 50, 0)]


def test_a_matchup_can_still_be_called_a_table(one_job):
    results = load_results(one_job)
    games = [results.design.matchups[fixture.matchup].game for fixture in results.outcomes]
    assert sorted(games) == [0] * 8 + [1] * 8


def test_a_match_can_be_run_again_with_a_log(one_job, tmp_path):
    original, again = rerun_match(one_job, 11, LogRequest(tmp_path / "log"), seat=1)
    assert again.moves == original.moves
    assert (tmp_path / "log").read_text().count("\nN ") == len(again.moves)


@pytest.mark.slow
def test_dask_plays_the_same_moves_though_a_worker_is_killed(one_job, tmp_path, code):
    """The workers run in another folder, and the user's file is gone before they need it."""
    dask = [sys.executable, "-m", "dask"]
    contact, local = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(contact)]
    quiet = {"stderr": subprocess.DEVNULL, "cwd": tmp_path.parent}
    worker = [*dask, "worker", *local, "--nthreads", "1", "--no-nanny"]
    cluster = [subprocess.Popen([*dask, "scheduler", *local, "--port", "0"], **quiet)]
    cluster += [subprocess.Popen(worker, **quiet) for _ in range(2)]

    def kill_a_busy_worker(results):
        if len(results.outcomes) >= 3 and all(each.poll() is None for each in cluster):
            next(each for each in cluster[1:] if psutil.Process(each.pid).children()).kill()
            while all(each.poll() is None for each in cluster):
                time.sleep(0.01)

    try:
        while not contact.exists() or not contact.read_text().strip().endswith("}"):
            time.sleep(0.05)
        address = json.loads(contact.read_text())["address"]
        run_experiment(SEARCHES, tmp_path / "a", scheduler=address, on_progress=kill_a_busy_worker)
        assert [each.poll() for each in cluster].count(-signal.SIGKILL) == 1
        assert moves(tmp_path / "a") == moves(one_job)

        own = dataclasses.replace(QUICK, players=[f"uct:iterations=9,select={code}:first"])
        run_experiment(
            own, tmp_path / "b", scheduler=address, on_progress=lambda _: code.unlink(True)
        )
        assert [record["warnings"] for record in records(tmp_path / "b")] == [[]] * 4
        assert list(records(tmp_path / "b")[0]["codeHashes"]) == [str(code)]
    finally:
        for process in cluster:
            process.kill()
            process.wait()


@pytest.mark.slow
@pytest.mark.parametrize("command", ["experiment", "tune"])
def test_sigterm_keeps_the_matches_and_leaves_no_process(command, tmp_path, kernels):
    args = [command, "tictactoe", "--player=plain:c=5,80", "--iterations=5", "--matches=9999"]
    args = [sys.executable, "-m", "ggp_player", *args, f"--out={tmp_path}"]
    folder = tmp_path / "trials" / "0001" if command == "tune" else tmp_path
    with subprocess.Popen(args, stderr=subprocess.PIPE, text=True) as run:
        wait_for_lines(folder, 3)
        family = psutil.Process(run.pid).children(recursive=True)
        run.terminate()
        assert "The same command resumes" in run.communicate()[1]
    assert len(load_results(folder).outcomes) == len(records(folder)) >= 3
    alive = psutil.wait_procs(family, timeout=1)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


@pytest.mark.slow
def test_a_killed_run_loses_no_match_and_counts_none_twice(tmp_path):
    args = ["experiment", "tictactoe", "--player=random", "--player=random", "--matches=600"]
    args += ["--jobs=2", f"--out={tmp_path}"]
    kept = b""
    for lines in (5, 150):
        with subprocess.Popen([sys.executable, "-m", "ggp_player", *args]) as run:
            wait_for_lines(tmp_path, lines)
            run.kill()
        written = (tmp_path / "matches.jsonl").read_bytes()
        assert written.startswith(kept)
        kept = written[: written.rindex(b"\n") + 1]
        (tmp_path / "matches.jsonl").write_bytes(kept + kept[:500])
    assert [player["matches"] for player in ggp_json(*args)["players"]] == [600, 600]
    assert (tmp_path / "matches.jsonl").read_bytes().startswith(kept)
    assert sorted(moves(tmp_path)) == [(0, number) for number in range(600)]


@pytest.mark.slow
def test_more_matches_extend_and_other_settings_are_refused(tmp_path, caplog):
    run_experiment(QUICK, tmp_path)
    before = records(tmp_path)
    assert len(run_experiment(dataclasses.replace(QUICK, matches=7), tmp_path).outcomes) == 7
    assert records(tmp_path)[:4] == before
    with pytest.raises(UsageError, match="seed was 0 and is now 1"):
        run_experiment(dataclasses.replace(QUICK, seed=1), tmp_path)
    with pytest.raises(UsageError, match=r'games\[0\].name was "tictactoe" and is now "goofspiel"'):
        run_experiment(dataclasses.replace(QUICK, games=["goofspiel"]), tmp_path)
    with pytest.raises(UsageError, match="already running"):
        run_experiment(QUICK, tmp_path, on_progress=lambda _: run_experiment(QUICK, tmp_path))

    lines = (tmp_path / "matches.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "matches.jsonl").write_text("".join([*lines[:2], "junk\n", *lines[3:], lines[0]]))
    assert len(load_results(tmp_path).outcomes) == 6
    assert "matches.jsonl:3: not a match" in caplog.text


@pytest.mark.slow
def test_a_full_disk_stops_a_run_which_then_resumes(tmp_path):
    run_experiment(QUICK, tmp_path)
    size, longer = (
        (tmp_path / "matches.jsonl").stat().st_size,
        dataclasses.replace(QUICK, matches=20),
    )
    with disk_full_at(2 * size), pytest.raises(UsageError, match=r"File too large.*resumes"):
        run_experiment(longer, tmp_path)
    kept = records(tmp_path)
    assert 4 < len(kept) < 20
    assert len(run_experiment(longer, tmp_path).outcomes) == 20
    assert records(tmp_path)[: len(kept)] == kept


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"roles": 2', '"roles": "two"', r"games\[0\].roles must be a whole number"),
        ('"spec"', '"spek"', r"players\[0\].spec"),
        ('"opening"', '"closing"', "closing"),
    ],
)
def test_damaged_settings_are_named(old, new, message, tmp_path):
    stored = (ROOT / "tests" / "stored" / "experiment-1" / "experiment.json").read_text()
    (tmp_path / "experiment.json").write_text(stored.replace(old, new))
    with pytest.raises(UsageError, match=f"is damaged: .*{message}"):
        load_results(tmp_path)


@pytest.mark.slow
def test_faults_are_counted_and_shown(tmp_path, code, kernels):
    (tmp_path / "walk.kif").write_text(
        f"(role a) (legal a go) (legal a hop) (goal a 9) {FOUR_STEPS}"
    )
    players = [f"{code}:{name}" for name in ("Raises", "Cheats", "Dawdles")]
    players.append(f"uct:iterations=5,engine=prolog,select={code}:exits")
    settings = Experiment(games=[tmp_path / "walk.kif"], players=players, matches=1, play_clock=0.4)
    results = run_experiment(settings, tmp_path / "out")
    raises, cheats, dawdles, exits = results.standings()
    assert (raises.crashes, cheats.illegal_moves, dawdles.timeouts) == (4, 4, 4)
    assert (exits.matches, exits.unfinished, exits.goal) == (1, 1, None)
    assert (
        "ZeroDivisionError: division by zero (my.py:7)"
        in records(tmp_path / "out")[0]["warnings"][0]
    )
    page = write_report(results, tmp_path / "out").read_text()
    assert all(
        fault in page for fault in ["4 crashed", "4 illegal", "4 late", "1 unfinished", "my.py:7"]
    )
    result = ggp("report", tmp_path / "out", "--json")
    assert "warning: 4 of 4 matches had a fault" in result.stderr
    assert any("my.py:7" in each["cause"] for each in json.loads(result.stdout)["failures"])
    with pytest.raises(UsageError, match="--trust"):
        rerun_match(tmp_path / "out", 1)


@pytest.mark.slow
def test_an_sprt_stops_early(tmp_path, kernels):
    players = ["uct:iterations=300", "random"]
    settings = Experiment(games=["tictactoe"], players=players, sprt=Sprt(elo1=100))
    results = run_experiment(settings, tmp_path)
    assert results.sprts[0].verdict == "H1"
    assert len(results.outcomes) < 40
    assert not results.unpaired
    assert len(run_experiment(settings, tmp_path).outcomes) == len(results.outcomes)


@pytest.mark.slow
@pytest.mark.skipif(available_cores() < 2, reason="needs two cores")
def test_a_remote_player_gets_one_match_at_a_time(tmp_path, kernels):
    with serving("random") as server:
        settings = dataclasses.replace(QUICK, players=[server.url, "random"], play_clock=10)
        remote = run_experiment(settings, tmp_path, jobs=2).standings()[0]
    assert (remote.matches, remote.crashes, remote.timeouts) == (4, 0, 0)


def test_names_stay_text_in_the_report_and_the_spreadsheets(tmp_path):
    path = tmp_path / "=<b>$\\x$.kif"
    path.write_text(f"(role a) (legal a go) (goal a 9) {FOUR_STEPS}")
    results = run_experiment(dataclasses.replace(QUICK, games=[path]), tmp_path / "out")
    page = write_report(results, tmp_path / "out").read_text()
    assert "<b>" not in page
    assert "http" not in page
    with (tmp_path / "out" / "standings.csv").open() as file:
        assert next(csv.DictReader(file))["game"] == "'=<b>$\\x$"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["tictactoe", "otello", "--player=random"], "did you mean 'othello'"),
        (["tictactoe", "--player=plian"], "did you mean 'plain'"),
        (["tictactoe", "--player=uct:cc=10..80"], "did you mean 'c'"),
        (["tictactoe", "--player=my.py:Raise"], "did you mean 'Raises'"),
        (["tictactoe", "--player=uct", "--jobs=999"], "a core of its own"),
        (["tictactoe", "--player=uct:c=1..9x1"], "more than 200 values"),
    ],
)
def test_a_mistake_fails_before_any_match(args, message, tmp_path, code):
    result = ggp("experiment", *args, cwd=tmp_path)
    assert result.returncode == 1
    assert message in result.stderr
    assert not (tmp_path / "experiment").exists()
