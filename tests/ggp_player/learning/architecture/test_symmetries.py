"""The boards and symmetries that are found in the rules, checked through the plain `Game`."""

import functools
import random

import numpy as np
import pytest

import gdl
from ggp_player.catalogue import read_game
from ggp_player.learning.architecture.geometry import NO_BOARD, find_board
from ggp_player.learning.architecture.symmetries import find_symmetries
from ggp_player.learning.arena import random_states
from ggp_player.learning.batched_game import BatchedGame

GROUPS = {
    "tictactoe": (9, 8, 16),
    "connect_four": (42, 2, 4),
    "breakthrough": (64, 2, 4),
    "othello": (64, 8, 16),
    "abalone": (61, 12, 24),
}
NAMES = [pytest.param(name, marks=[pytest.mark.slow] * (name == "abalone")) for name in GROUPS]


@functools.cache
def study(rulesheet):
    batched = BatchedGame(rulesheet)
    states = random_states(batched, 50_000, np.random.default_rng(0))
    board = find_board(batched, states)
    return batched, board, find_symmetries(batched, board, states)


@pytest.mark.parametrize("name", NAMES)
def test_the_whole_group_is_found(name):
    _, board, symmetries = study(read_game(name))
    turns = sum(each.keeps_roles for each in symmetries)
    assert (len(board.squares), turns, len(symmetries)) == GROUPS[name]


@pytest.mark.parametrize("name", NAMES)
def test_a_games_image_is_a_game_with_the_same_result(name):
    batched, _, symmetries = study(read_game(name))
    game, circuit, chooser = batched.game, batched.game.circuit, random.Random(1)
    numbers = batched.vocabulary.move_numbers()
    for symmetry in chooser.sample(symmetries, 4):
        turned = dict(zip(circuit.fluents, symmetry.fluents, strict=True))
        state = game.initial_state
        image = frozenset(circuit.fluents[turned[each]] for each in state)
        while not game.is_terminal(state):
            moves, images = list(map(chooser.choice, game.all_legal_moves(state))), [None, None]
            for role, move in enumerate(moves):
                images[symmetry.roles[role]] = circuit.moves[
                    symmetry.moves[numbers[role, move.key]]
                ]
            state, image = game.next_state(state, moves), game.next_state(image, images)
        assert image == {circuit.fluents[turned[each]] for each in state}
        assert [game.goals(image)[role] for role in symmetry.roles] == list(game.goals(state))


def test_a_rule_that_favours_one_corner_leaves_only_the_reflection_through_it():
    rules = read_game("tictactoe")
    mark = next(
        each for each in BatchedGame(rules).vocabulary.fluents if "1 1" in each and " x" in each
    )
    _, _, symmetries = study(gdl.parse(f"{rules.kif} (<= terminal (true {mark}))"))
    assert len(symmetries) == 2


def test_dice_are_no_board():
    _, board, symmetries = study(read_game("yahtzee"))
    assert (board, len(symmetries)) == (NO_BOARD, 1)


@pytest.mark.slow
def test_moves_that_random_play_seldom_allows_are_turned_correctly_too():
    """On a hexagon a move keeps its kind, its length, and its distances from the centre."""
    batched, _, symmetries = study(read_game("abalone"))

    def shape(move):
        names = [arg.key for arg in move.args[:-1]]
        points = [
            ("abcdefghi".index(x) - 4, int(y) - 5)
            for x, y in zip(names[::2], names[1::2], strict=True)
        ]
        return move.name, sorted(x * x - x * y + y * y for x, y in points)

    shapes = list(map(shape, batched.game.circuit.moves))
    for symmetry in symmetries:
        assert [shapes[image] for image in symmetry.moves] == shapes
