"""Experiments: many matches, played in parallel and resumably, with statistics and a report."""

from ggp_player.experiments.results import Results, load_results
from ggp_player.experiments.runner import run_experiment
from ggp_player.experiments.settings import Experiment, Sprt, read_experiment

__all__ = ["Experiment", "Results", "Sprt", "load_results", "read_experiment", "run_experiment"]
