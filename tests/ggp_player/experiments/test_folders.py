"""An experiment or a tuning replaces only its own files."""

import shutil

import pytest
from matplotlib.figure import Figure
from support import ROOT, ggp

from ggp_player.errors import UsageError
from ggp_player.experiments import Experiment, load_results, run_experiment
from ggp_player.experiments.report import write_report
from ggp_player.experiments.tuning import Tuning, tune
from ggp_player.plumbing.outputs import EXPERIMENT_FOLDER

STORED = ROOT / "tests" / "stored"
QUICK = Experiment(games=["tictactoe"], players=["random"], matches=1)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    folder = shutil.copytree(STORED / "experiment-2", tmp_path_factory.mktemp("reported") / "out")
    write_report(load_results(folder), folder)
    return folder


def test_each_file_of_a_report_gives_way_to_the_next_and_none_of_the_users(reported, tmp_path):
    EXPERIMENT_FOLDER.claim(reported)
    for name in contents(reported).keys() - {"matches.jsonl"}:
        folder = shutil.copytree(reported, tmp_path / name)
        if name.endswith((".svg", ".pdf")):
            Figure().savefig(folder / name)
        else:
            (folder / name).write_text("game,notes\nchess,mine\n")
        with pytest.raises(UsageError, match=f"{name} exists and is not"):
            EXPERIMENT_FOLDER.claim(folder)


@pytest.mark.slow
def test_a_report_that_is_refused_changes_nothing(reported, tmp_path):
    (tmp_path / "report.html").write_text("<!doctype html>mine")
    with pytest.raises(UsageError, match="left alone"):
        write_report(load_results(reported), tmp_path)
    assert (
        "left alone" in ggp("experiment", "tictactoe", "--player=random", "--out", tmp_path).stderr
    )
    assert contents(tmp_path) == {"report.html": b"<!doctype html>mine"}


@pytest.mark.parametrize("name", ["experiment.json", "matches.jsonl"])
def test_a_run_keeps_a_users_file_that_has_one_of_its_names(name, tmp_path):
    (tmp_path / name).write_text('{"mine": 1')
    with pytest.raises(UsageError):
        run_experiment(QUICK, tmp_path)
    assert contents(tmp_path) == {name: b'{"mine": 1'}


def test_a_folder_of_the_other_kind_is_refused(reported, tmp_path):
    tuning = shutil.copytree(STORED / "tuning-1", tmp_path / "tuning")
    before = contents(reported), contents(tuning)
    with pytest.raises(UsageError, match="holds an experiment, not a tuning"):
        tune(Tuning(games=["tictactoe"], player="plain:c=1..9"), reported)
    with pytest.raises(UsageError, match="holds a tuning, not an experiment"):
        run_experiment(QUICK, tuning)
    with pytest.raises(UsageError, match="holds a tuning, not an experiment"):
        write_report(load_results(reported), tuning)
    assert (contents(reported), contents(tuning)) == before
