"""A General Game Playing system. These names are its public API; docs/api.md describes them.

Each is imported when it is first used, so that `import ggp_player` loads no numpy, numba or JAX.
"""

import importlib
from typing import TYPE_CHECKING

import gdl as _gdl

if TYPE_CHECKING:
    from ggp_player.analysis.analysing import analyse as analyse
    from ggp_player.analysis.reviewing import review as review
    from ggp_player.analysis.solving import solve as solve
    from ggp_player.assessment.assessing import assess as assess
    from ggp_player.boards.notations.lines import state_after as state_after
    from ggp_player.catalogue import load as load
    from ggp_player.environments.vector import VectorEnv as VectorEnv
    from ggp_player.errors import UsageError as UsageError
    from ggp_player.experiments import Experiment as Experiment
    from ggp_player.experiments import Sprt as Sprt
    from ggp_player.experiments import load_results as load_results
    from ggp_player.experiments import run_experiment as run_experiment
    from ggp_player.experiments.report import write_report as write_report
    from ggp_player.experiments.tuning import Tuning as Tuning
    from ggp_player.experiments.tuning import tune as tune
    from ggp_player.hidden.sight import Sight as Sight
    from ggp_player.learning.evaluation import evaluate as evaluate
    from ggp_player.learning.settings import Training as Training
    from ggp_player.learning.training import train as train
    from ggp_player.match.master import MatchSettings as MatchSettings
    from ggp_player.match.master import play_match as play_match
    from ggp_player.players import Clock as Clock
    from ggp_player.players import Decision as Decision
    from ggp_player.players import Player as Player
    from ggp_player.players import Seat as Seat
    from ggp_player.records.match_record import MatchRecord as MatchRecord
    from ggp_player.search.user_code.variants import Variant as Variant
    from ggp_player.view.log_writer import LogRequest as LogRequest

__version__ = "0.1.0"

_NAMES_BY_MODULE = {
    "analysis.analysing": ["analyse"],
    "assessment.assessing": ["assess"],
    "boards.notations.lines": ["state_after"],
    "catalogue": ["load"],
    "environments.vector": ["VectorEnv"],
    "errors": ["UsageError"],
    "experiments": ["Experiment", "Sprt", "load_results", "run_experiment"],
    "experiments.report": ["write_report"],
    "experiments.tuning": ["Tuning", "tune"],
    "hidden.sight": ["Sight"],
    "learning.evaluation": ["evaluate"],
    "learning.settings": ["Training"],
    "learning.training": ["train"],
    "match.master": ["MatchSettings", "play_match"],
    "records.match_record": ["MatchRecord"],
    "players": ["Clock", "Decision", "Player", "Seat"],
    "analysis.reviewing": ["review"],
    "analysis.solving": ["solve"],
    "search.user_code.variants": ["Variant"],
    "view.log_writer": ["LogRequest"],
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}


def _draw_html(game: _gdl.Game, state: _gdl.State | None) -> str:
    from ggp_player.boards.drawing import notebook

    return notebook.game_html(game) if state is None else notebook.position_html(game, state)


_gdl.Game.draw_html = _draw_html

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
