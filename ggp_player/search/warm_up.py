"""Compile every kernel, or load it from the cache, before a clock is running."""

import functools

import numpy as np

import gdl
from gdl.circuit.compiler import compile_rules
from gdl.circuit.engine import CircuitGame
from ggp_player.search import index
from ggp_player.search.batch import new_batch
from ggp_player.search.equilibrium import match_regrets
from ggp_player.search.events import Watcher
from ggp_player.search.implicit_minimax import back_up_minimax
from ggp_player.search.puct import store_priors
from ggp_player.search.puzzles import guesses
from ggp_player.search.puzzles.visited import Visited
from ggp_player.search.running_fit import RunningFit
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
    everything = SearchSettings(nodes=16, solver=True, grave=True)
    Search(game, "walker", everything).run(64)
    back_up_minimax(search.tree, new_batch(search.tree.pool[:1], 1), 0, 0, np.empty(0))
    handles = np.array([search.root], np.int32)
    no_leaves = search.simulator.describe(handles[:0])
    store_priors(search.tree, new_batch(handles, 1), no_leaves, np.empty(0, np.float32))
    RunningFit(len(game.circuit.fluents))(search.simulator, handles, np.zeros((1, 1)))
    guesses.Novelty()(search.simulator, handles, handles)
    match_regrets(np.zeros((1, 1), np.int32), np.zeros((1, 1)), np.ones(1, np.int64), 1)
    Visited().add(np.ones(1, np.uint64))
    search.simulator.standing_goals(handles)
    game.is_terminal(game.initial_state)
