"""Compile every kernel, or load it from the cache, before a clock is running."""

import functools

import gdl
from gdl.circuit.compiler import compile_rules
from gdl.circuit.engine import CircuitGame
from ggp_player.search import index
from ggp_player.search.events import Watcher
from ggp_player.search.settings import SearchSettings
from ggp_player.search.uct import Search

_TWO_STEPS = """
    (role walker) (init start) (legal walker left) (legal walker right) (goal walker 100)
    (<= (next middle) (true start)) (<= (next end) (true middle)) (<= terminal (true end))
"""


@functools.cache
def warm_up() -> None:
    rulesheet = gdl.parse(_TWO_STEPS)
    game = CircuitGame(rulesheet, compile_rules(rulesheet))
    watcher = Watcher(lambda events: None)
    search = Search(game, "walker", SearchSettings(nodes=16), watcher=watcher)
    search.advance(["left"])
    index.grow(search.tree)
    Search(game, "walker", SearchSettings(nodes=16), watcher=watcher).run(64)
    game.is_terminal(game.initial_state)
