"""Counting pieces."""

import math

import numpy as np
import pytest
from support import bundled, from_text

import gdl
from ggp_player.search.material import learn_material
from ggp_player.search.settings import SearchSettings
from ggp_player.search.tree import FINAL, arms_of
from ggp_player.search.uct import Search


def material_of(name):
    game = bundled(name)
    scratch = np.arange(256, dtype=np.int32)
    return learn_material(game.simulator(256), game.initial_state, scratch, 1, math.inf)


def finds_material(shared, name):
    game, scratch = gdl.load(shared / "corpus" / name, "circuit"), np.arange(256, dtype=np.int32)
    simulator, start = game.simulator(256), game.initial_state
    return {bool(learn_material(simulator, start, scratch, seed, math.inf)) for seed in range(12)}


def test_pawns_are_found_and_each_counts_for_its_owner():
    worth = dict(
        zip(bundled("breakthrough").circuit.fluents, material_of("breakthrough").worth, strict=True)
    )
    signs = {(each.args[-1].key, np.sign(worth[each])) for each in worth if each.name == "cell"}
    assert signs == {("white", 1), ("black", -1)}


def test_a_long_counter_is_not_taken_for_the_board():
    steps = " ".join(f"(tick {n} {n + 1})" for n in range(300))
    clock = "(init (step 0)) (<= (next (step ?m)) (true (step ?n)) (tick ?n ?m))"
    game = from_text(f"{bundled('breakthrough').rulesheet.kif} {steps} {clock}", "circuit")
    scratch = np.arange(256, dtype=np.int32)
    material = learn_material(game.simulator(256), game.initial_state, scratch, 1, math.inf)
    counted = zip(game.circuit.fluents, material.worth, strict=True)
    assert {fluent.name for fluent, worth in counted if worth} == {"cell"}


def test_pieces_are_not_counted_where_it_is_better_to_lose_them(shared):
    assert finds_material(shared, "breakthroughSuicide.kif") == {False}


def test_marks_that_are_seldom_added_and_never_taken_are_no_material(shared):
    assert finds_material(shared, "ticTacHeaven.kif") == {False}


def test_pieces_that_are_placed_and_later_taken_are_material(shared):
    assert finds_material(shared, "merrills.kif") == {True}


def test_pieces_are_found_where_random_play_seldom_takes_one():
    assert material_of("abalone") is not None


@pytest.mark.parametrize("name", ["connect_four", "othello", "goofspiel"])
def test_what_is_placed_or_turned_over_is_no_material(name):
    assert material_of(name) is None


def test_the_root_holds_the_minimax_of_the_tree_below_it():
    game = bundled("breakthrough")
    row = [f"(cell {x} {y} {role})" for x in "bcd" for y, role in ((3, "white"), (4, "black"))]
    state = game.initial_state | game.state(row)
    settings = SearchSettings(material=True, transpositions=False, batch=64)
    search = Search(game, "white", settings, state=state, seed=1)
    search.run(3000)
    tree, checked = search.tree, 0
    for node in tree.pool[: search.node_count]:
        mover = int(tree.arm_counts[node].argmax())
        children = tree.arm_child[arms_of(tree, node, mover)]
        if len(children) > 1 and (children >= 0).all():
            is_over = tree.status[children] == FINAL
            values = np.where(is_over, tree.proven_goals[children, 0], tree.node_minimax[children])
            assert tree.node_minimax[node] == pytest.approx(
                (min if mover else max)(values), abs=1e-3
            )
            checked += 1
    assert checked > 20
