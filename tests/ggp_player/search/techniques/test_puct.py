"""Search under a guide whose values and priors are known."""

import numpy as np
import pytest
from support import ENGINES, bundled

from ggp_player.boards.notations.lines import state_after
from ggp_player.search.evaluation import Evaluation
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.base import Parts
from ggp_player.search.techniques.puct import likeliest
from ggp_player.search.tree import arms_of
from ggp_player.search.uct import Search


def favouring_the_first(leaves, expansion):
    """Each move has half the prior of the one before, and every state is a draw."""
    odds = [0.5 ** np.arange(count) for count in expansion.legal_counts.ravel() if count]
    priors = np.concatenate([each / each.sum() for each in odds] or [[]])
    return Evaluation(np.full(expansion.goals.shape, 50.0), priors.astype(np.float32))


def searched(game, simulations, state=None, **settings):
    settings = SearchSettings(playouts_per_move=simulations, **settings)
    search = Search(
        game, game.roles[0], settings, state=state, seed=1, parts=Parts(guide=favouring_the_first)
    )
    assert search.run(simulations) == simulations or search.solution
    return search


@pytest.mark.parametrize("engine", ENGINES)
def test_with_equal_values_the_visits_follow_the_priors(engine):
    game = bundled("othello", engine)
    visits = {each.move: each.visits for each in searched(game, 600).moves()}
    shares = [visits[move] / 600 for move in game.legal_moves(game.initial_state, "black")]
    assert shares == pytest.approx([8 / 15, 4 / 15, 2 / 15, 1 / 15], abs=0.04)


def test_the_root_mass_leaves_the_unlikely_moves_out():
    search = searched(bundled("othello"), 300, root_mass=0.75)
    assert [each.visits > 0 for each in search.moves()] == [True, True, False, False]


def test_the_likeliest_move_is_always_kept():
    assert likeliest(np.array([0.2, 0.7, 0.1], np.float32), 1e-6).tolist() == [0, 1, 0]


def test_a_win_overrules_a_poor_prior():
    game = bundled("tictactoe")
    state = state_after(game, "(mark 3 1) (mark 1 1) (mark 3 2) (mark 2 2)")
    search = searched(game, 200, state, solver=True)
    assert (str(search.moves()[0].move), search.solution.turns) == ("(mark 3 3)", 1)


def test_priors_stay_with_their_moves_when_nodes_are_recycled():
    search = searched(bundled("connect_four"), 2000, nodes=100)
    tree = search.tree
    for node in tree.pool[: search.node_count]:
        for role in range(2):
            priors = tree.arm_columns[arms_of(tree, node, role), 0]
            assert priors[1:] == pytest.approx(priors[:-1] / 2)
