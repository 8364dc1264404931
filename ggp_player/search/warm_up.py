"""Compile every kernel, or load it from the cache, before a clock is running."""

import functools

import numpy as np

import gdl
from gdl.circuit.compiler import compile_rules
from gdl.circuit.engine import CircuitGame
from ggp_player.search.evaluation import Leaves
from ggp_player.search.events import Watcher
from ggp_player.search.puzzles import guesses
from ggp_player.search.puzzles.visited import Visited
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.base import Round
from ggp_player.search.techniques.table import TECHNIQUES
from ggp_player.search.tree import index
from ggp_player.search.tree.batch import new_batch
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
    Search(game, "walker", SearchSettings(nodes=16, mast=None)).run(64)
    handles = np.array([search.root], np.int32)
    empty = Round(search.tree, new_batch(handles, 1), 0, 0, 1)
    for row in TECHNIQUES:
        row.load()().warm_up(empty, Leaves(search.simulator, handles, 1, 0, 0.0, handles))
    guesses.Novelty()(search.simulator, handles, handles)
    Visited().add(np.ones(1, np.uint64))
    search.simulator.standing_goals(handles)
    game.is_terminal(game.initial_state)
