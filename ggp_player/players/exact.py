"""Exact solvers, each written for one bundled game. No engine or search knows of them.

A game registers its solver in NAME.solver.json, beside its rulesheet.
"""

import functools
import importlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from gdl import Rulesheet, State
from ggp_player.catalogue import games_folder, read_game
from ggp_player.errors import OtherGameError
from ggp_player.players.data_files import bundled_files

if TYPE_CHECKING:
    from ggp_player.networks.choices import Choices, Judgement

_SUFFIX = ".solver.json"


class ExactSolver(Protocol):
    """The functions of a solver's module. It plays the first role, for the best mean score."""

    def judge_exactly(self, choices: "Choices") -> "Judgement": ...
    def expected_score(self, state: State) -> float: ...
    def in_goals(self, score: float) -> float: ...
    def position_count(self) -> int: ...
    def warm_up(self) -> None: ...


def exact_solver(rulesheet: Rulesheet) -> ExactSolver | None:
    for name, path in bundled_files(_SUFFIX).items():
        if (rulesheet.family, rulesheet.roles) == (_rules(name).family, _rules(name).roles):
            return _registered_in(path)
    return None


def required_solver(rulesheet: Rulesheet) -> ExactSolver:
    if solver := exact_solver(rulesheet):
        return solver
    names = ", ".join(bundled_files(_SUFFIX))
    raise OtherGameError(f"`optimal` knows only the bundled {names}, not {rulesheet.source}")


def warm_up_solvers() -> None:
    for path in bundled_files(_SUFFIX).values():
        _registered_in(path).warm_up()


def _registered_in(path: Path) -> ExactSolver:
    return cast(ExactSolver, importlib.import_module(json.loads(path.read_bytes())["module"]))


@functools.cache
def _rules(name: str) -> Rulesheet:
    return read_game(games_folder() / f"{name}.kif")
