"""Choose and start an engine. Engines are imported only when used, since they are slow to load."""

import os

from gdl.errors import EngineError
from gdl.game import Game
from gdl.language.parser import read
from gdl.limits import DEFAULT_LIMITS, BuildLimits
from gdl.rules import Rulesheet

ENGINES = ("auto", "prolog", "circuit")


def load(
    rules: str | os.PathLike[str] | Rulesheet,
    engine: str = "auto",
    *,
    limits: BuildLimits = DEFAULT_LIMITS,
) -> Game:
    """Return the game that a rulesheet file, or parsed rules, define. Raises `GdlError`.

    An engine asked for by name is used or refused. `auto` answers on Prolog while the circuit is
    built within `limits`, and then switches.
    """
    from gdl.checks.analysis import analyse

    if engine not in ENGINES:
        raise EngineError(f"there is no engine {engine!r}; choose from {', '.join(ENGINES)}")
    rulesheet = rules if isinstance(rules, Rulesheet) else read(rules)
    graph = analyse(rulesheet)
    if engine == "prolog":
        from gdl.prolog.engine import PrologGame

        return PrologGame(rulesheet, graph)
    if engine == "circuit":
        from gdl.circuit.build import build_game

        return build_game(rulesheet, limits)
    from gdl.auto import load_auto

    return load_auto(rulesheet, graph, limits)
