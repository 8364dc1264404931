"""The boards and symmetries that are found in the rules, checked through the plain `Game`."""

import gc
import random
import weakref

import pytest
from support import bundled, compiled

import gdl
from ggp_player.boards.geometry.squares import find_board, random_states
from ggp_player.boards.geometry.structure import (
    OFF_BOARD,
    proven_symmetries,
    structure_of,
    twin_moves,
)
from ggp_player.boards.geometry.symmetries import find_symmetries, guesses
from ggp_player.catalogue import read_game

GROUPS = {
    "tictactoe": (9, 8, 16),
    "connect_four": (42, 2, 4),
    "breakthrough": (64, 2, 4),
    "othello": (64, 8, 16),
    "abalone": (61, 12, 24),
}
NAMES = [pytest.param(name, marks=[pytest.mark.slow] * (name == "abalone")) for name in GROUPS]

RACE = """
(role north) (role south) (after north south) (after south north)
(owns north ant) (owns north bee) (owns south cat) (owns south dog)
(init (cell 1 1 ant)) (init (cell 3 1 bee)) (init (cell 1 5 cat)) (init (cell 3 5 dog))
(init (control north))
(succ 1 2) (succ 2 3) (succ 3 4) (succ 4 5) (file 1) (file 2) (file 3)
(<= (ahead north ?y ?v) (succ ?y ?v))
(<= (ahead south ?y ?v) (succ ?v ?y))
(slants bee) (slants dog) (home north 1) (home south 5)
(<= (reach ?p ?x ?x) (owns ?r ?p) (file ?x))
(<= (reach ?p ?x ?u) (slants ?p) (file ?x) (file ?u) (or (succ ?x ?u) (succ ?u ?x)))
(<= (legal ?r (go ?x ?y ?u ?v))
    (true (control ?r)) (owns ?r ?p) (true (cell ?x ?y ?p)) (reach ?p ?x ?u) (ahead ?r ?y ?v))
(<= (legal ?r wait) (role ?r) (not (true (control ?r))))
(<= (touched ?x ?y) (does ?r (go ?x ?y ?u ?v)))
(<= (touched ?u ?v) (does ?r (go ?x ?y ?u ?v)))
(<= (next (cell ?u ?v ?p)) (does ?r (go ?x ?y ?u ?v)) (true (cell ?x ?y ?p)))
(<= (next (cell ?x ?y ?p)) (true (cell ?x ?y ?p)) (not (touched ?x ?y)))
(<= (next (control ?o)) (true (control ?r)) (after ?r ?o))
(<= (alive ?r) (owns ?r ?p) (true (cell ?x ?y ?p)))
(<= (won ?r) (owns ?r ?p) (after ?r ?o) (home ?o ?y) (true (cell ?x ?y ?p)))
(<= (won ?r) (after ?r ?o) (not (alive ?o)))
(<= terminal (won ?r))
(<= (goal ?r 100) (won ?r))
(<= (goal ?r 0) (role ?r) (not (won ?r)))
"""


@pytest.mark.parametrize("name", NAMES)
def test_the_whole_group_is_found(name):
    _, fluents, _, symmetries = structure_of(bundled(name))
    squares = {tuple(each) for each in fluents.squares.tolist() if OFF_BOARD not in each}
    turns = sum(each.keeps_roles for each in symmetries)
    assert (len(squares), turns, len(symmetries)) == GROUPS[name]


@pytest.mark.parametrize("name", NAMES)
def test_a_games_image_is_a_game_with_the_same_result(name):
    game, chooser = bundled(name), random.Random(1)
    circuit, roles = game.circuit, game.circuit.machine.move_roles.tolist()
    numbers = {each: n for n, each in enumerate(zip(roles, circuit.moves, strict=True))}
    for symmetry in chooser.sample(structure_of(game).symmetries, 4):
        turned = dict(zip(circuit.fluents, symmetry.fluents, strict=True))
        state = game.initial_state
        image = frozenset(circuit.fluents[turned[each]] for each in state)
        while not game.is_terminal(state):
            moves, images = list(map(chooser.choice, game.all_legal_moves(state))), [None, None]
            for role, move in enumerate(moves):
                images[symmetry.roles[role]] = circuit.moves[symmetry.moves[numbers[role, move]]]
            state, image = game.next_state(state, moves), game.next_state(image, images)
        assert image == {circuit.fluents[turned[each]] for each in state}
        assert [game.goals(image)[role] for role in symmetry.roles] == list(game.goals(state))


def test_a_rule_that_favours_one_corner_leaves_only_the_reflection_through_it():
    game = compiled(gdl.parse(f"{read_game('tictactoe').kif} (<= terminal (true (cell 1 1 x)))"))
    states = random_states(game, 5000)
    assert len(find_symmetries(game, find_board(game, states), states)) == 2
    assert len(structure_of(game).symmetries) == 2


def test_roles_with_several_kinds_of_piece_swap_those_that_begin_opposite():
    game = compiled(gdl.parse(RACE))
    fluents = game.circuit.fluents
    ant = fluents.index(gdl.parse_term("(cell 1 1 ant)"))
    images = {str(fluents[each.fluents[ant]]) for each in structure_of(game).symmetries}
    assert images == {"(cell 1 1 ant)", "(cell 3 1 ant)", "(cell 1 5 cat)", "(cell 3 5 cat)"}


def test_every_turn_of_the_board_is_guessed_before_any_swap_of_roles():
    game = bundled("tictactoe")
    guessed = guesses(game, find_board(game, random_states(game, 5000)))
    assert [each.roles.tolist() for each in guessed][:9] == [[0, 1]] * 8 + [[1, 0]]


def test_dice_are_no_board():
    game = bundled("yahtzee")
    shape, fluents, _, symmetries = structure_of(game)
    assert (shape, len(symmetries)) == ((0, 0), 1)
    assert (fluents.squares == OFF_BOARD).all()
    assert twin_moves(game, game.initial_state, 0) == {}


def test_moves_have_a_square_and_share_a_kind_with_their_shifts():
    game = bundled("breakthrough")
    moves, kinds = structure_of(game).moves, {}
    for move, square, kind in zip(game.circuit.moves, *moves, strict=True):
        if words := [arg.key for arg in move.args]:
            x, y, to_x, to_y = (int(w) - 1 if w.isdigit() else ord(w) - ord("a") for w in words)
            assert square.tolist() == [x, y]
            assert kinds.setdefault(kind, (to_x - x, to_y - y)) == (to_x - x, to_y - y)
    assert len(kinds) == 6


def test_a_later_call_finds_what_a_deadline_left_out_and_the_game_is_not_kept():
    game = compiled(read_game("tictactoe"))
    hurried = structure_of(game, deadline=0)
    assert (hurried.shape, len(hurried.symmetries)) == ((3, 3), 1)
    assert len(structure_of(game).symmetries) == len(structure_of(game, 0).symmetries) == 16
    game = weakref.ref(game)
    gc.collect()
    assert game() is None


@pytest.mark.parametrize(
    ("name", "classes"),
    [("tictactoe", 3), ("connect_four", 4), ("othello", 1), ("breakthrough", 11)],
)
def test_the_first_moves_fall_into_classes(name, classes):
    game = bundled(name)
    twins = twin_moves(game, game.initial_state, 0)
    assert twins.keys() == set(game.all_legal_moves(game.initial_state)[0]) >= set(twins.values())
    assert len(set(twins.values())) == classes


def test_a_lopsided_state_has_no_twins():
    game = bundled("connect_four")
    moves = [own[0] for own in game.all_legal_moves(game.initial_state)]
    assert twin_moves(game, game.next_state(game.initial_state, moves), 1) == {}


@pytest.mark.slow
def test_a_count_that_one_rare_state_breaks_is_not_taken_for_symmetric():
    full = " ".join(f"(true (cell {x} {y} black))" for x in "ah" for y in range(1, 9))
    rare = f"(<= (leads white) {full} (true (cell b 2 white)))"
    game = compiled(gdl.parse(f"{read_game('othello').kif} {rare}"))
    assert len(structure_of(game).symmetries) == 16
    assert len(proven_symmetries(game, game.initial_state)) == 1


@pytest.mark.slow
def test_moves_that_random_play_seldom_allows_are_turned_correctly_too():
    """On a hexagon a move keeps its kind, its length, and its distances from the centre."""
    game = bundled("abalone")

    def shape(move):
        names = [arg.key for arg in move.args[:-1]]
        points = [
            ("abcdefghi".index(x) - 4, int(y) - 5)
            for x, y in zip(names[::2], names[1::2], strict=True)
        ]
        return move.name, sorted(x * x - x * y + y * y for x, y in points)

    shapes = list(map(shape, game.circuit.moves))
    for symmetry in structure_of(game).symmetries:
        assert [shapes[image] for image in symmetry.moves] == shapes
