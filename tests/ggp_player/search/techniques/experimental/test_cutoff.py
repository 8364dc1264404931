"""Playouts that end in a learned evaluation."""

import numpy as np
import pytest
from support import FOUR_STEPS, bundled, from_text
from techniques import START, setup_for, simulator_at

from gdl.policy import Policy
from gdl.simulator import CUT_OFF
from ggp_player.search.techniques.experimental.cutoff import Cutoff
from ggp_player.search.techniques.linear import sample_positions


def test_a_playout_that_is_cut_off_is_worth_its_fluents_weights():
    game = bundled("tictactoe")
    simulator = simulator_at(game)
    fluents = map(simulator.fluent, range(simulator.survey.fluent_count))
    weights = np.array([[10.0 * str(each).endswith(" x)"), -90.0] for each in fluents] + [[5, 0]])
    totals, notes = simulator.play_by(Policy(weights=weights), START, 700, seed=1, step_limit=3)
    assert totals.endings[0, CUT_OFF] == 700
    assert notes.estimate_sums.tolist() == [[700 * 25, 0]]


def test_the_worth_of_a_kind_of_fluent_is_learned():
    game = from_text(
        f"""(role a) {FOUR_STEPS} (ore gold) (ore lead) (plot 1) (plot 2) (plot 3)
        (<= (legal a (dig ?p ?o)) (plot ?p) (ore ?o) (true (step 0)))
        (<= (legal a wait) (not (true (step 0))))
        (<= (next (mine ?p ?o)) (does a (dig ?p ?o))) (<= (next (mine ?p ?o)) (true (mine ?p ?o)))
        (<= (goal a 90) (true (mine ?p gold))) (<= (goal a 20) (true (mine ?p lead)))""",
        "circuit",
    )
    setup, cutoff = setup_for(game, cutoff=1), Cutoff()
    assert cutoff.start(setup)
    simulator, weights = setup.root.simulator, cutoff.weights
    worth = {str(simulator.fluent(n)): row[0] for n, row in enumerate(weights[:-1])}
    for plot in "123":
        assert worth[f"(mine {plot} gold)"] - worth[f"(mine {plot} lead)"] == pytest.approx(
            70, abs=1
        )
    states, _ = sample_positions(setup_for(game, seed=2), 200, Policy())
    handles = np.arange(50, dtype=np.int32)
    for handle in handles:
        simulator.store(handle, frozenset(map(simulator.fluent, states[[handle]].indices)))
    truth = simulator.play_out(handles, 2000, seed=1).goal_sums[:, 0] / 2000
    errors = states[:50] @ weights[:-1, 0] + weights[-1, 0] - truth
    assert np.mean(errors**2) < 0.05 * truth.var()
