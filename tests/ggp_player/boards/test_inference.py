"""Boards that are inferred, judged by facts that anyone who knows the game could state."""

import math
import re
from xml.etree import ElementTree

import pytest
from support import bundled, from_text

import gdl
from ggp_player.boards.clicks import find_clicks
from ggp_player.boards.inferring.looks import COLOURS
from ggp_player.boards.presentation import Presentation
from ggp_player.boards.presenter import Presenter


def inferred(game):
    return Presenter(game, Presentation())


def clicks_in(game, board, state, seat):
    legal = game.all_legal_moves(state)

    def after(move):
        return game.next_state(
            state, [move if n == seat else own[0] for n, own in enumerate(legal)]
        )

    return {str(move): how for move, how in find_clicks(board, state, legal[seat], after).items()}


def neighbours(board, key):
    here = board.spots[key][:2]
    return {other for other, spot in board.spots.items() if 0 < math.dist(here, spot[:2]) < 1.01}


@pytest.fixture
def public(shared):
    def load(name):
        game = gdl.load(shared / "corpus" / f"{name}.kif", "prolog")
        return game, inferred(game).board

    return load


@pytest.mark.parametrize(
    ("name", "spots"),
    [("tictactoe", 9), ("othello", 64), ("abalone", 61), ("eight_puzzle", 9), ("goofspiel", None)],
)
def test_the_bundled_games_need_no_description(name, spots):
    board = inferred(bundled(name, "prolog")).board
    assert (board and len(board.spots)) == spots


def test_a_drop_is_found_whatever_the_names_and_the_order_of_arguments():
    game = from_text(
        """(role p) (role q) (init (turn p)) (other p q) (other q p)
        (line zig) (line zag) (line zog) (then zig zag) (then zag zog)
        (under 3 2) (under 2 1) (height 3) (height 2) (height 1)
        (<= (full ?h ?l) (true (has ?h ?l ?r)))
        (<= (lowest 3 ?l) (line ?l) (not (full 3 ?l)))
        (<= (lowest ?h ?l) (under ?g ?h) (full ?g ?l) (not (full ?h ?l)))
        (<= (legal ?r (put ?l)) (true (turn ?r)) (lowest ?h ?l))
        (<= (legal ?r rest) (other ?r ?s) (true (turn ?s)))
        (<= (next (has ?h ?l ?r)) (does ?r (put ?l)) (lowest ?h ?l))
        (<= (next (has ?h ?l ?r)) (true (has ?h ?l ?r)))
        (<= (next (turn ?s)) (true (turn ?r)) (other ?r ?s))
        (<= open (lowest ?h ?l)) (<= terminal (not open)) (goal p 50) (goal q 50)""",
        "prolog",
    )
    board = inferred(game).board
    assert [board.spots[key][:2] for key in ("1 zig", "3 zog")] == [(0, 0), (2, 2)]
    how = clicks_in(game, board, game.initial_state, 0)["(put zag)"]
    assert (how.paths, sorted(how.column)) == ([["3 zag"]], ["1 zag", "2 zag", "3 zag"])


def test_hex_and_the_star_have_six_neighbours_to_a_spot(public):
    assert neighbours(public("hex")[1], "e 5") == {"e 4", "e 6", "d 5", "d 6", "f 5", "f 4"}
    star = public("chineseCheckers3")[1]
    assert len(star.spots) == 37
    assert neighbours(star, "b1") == {"a1", "b2", "c3", "c4"}


def test_boards_within_boards_fill_one_square(public):
    for name, side in (("pentago", 6), ("nineBoardTicTacToe", 9)):
        spots = public(name)[1].spots.values()
        assert len({spot.x for spot in spots}) == len({spot.y for spot in spots}) == side
        assert len(set(spots)) == side * side


def test_lines_lie_between_dots_and_can_be_clicked(public):
    game, board = public("dotsAndBoxesSuicide")
    assert sum(spot.shape in ("across", "down") for spot in board.spots.values()) == 60
    assert clicks_in(game, board, game.initial_state, 0)["(draw 1 1 1 2)"].paths == [["1 1 1 2"]]


def test_pegs_stand_in_a_cross(public):
    board = public("peg")[1]
    assert len(board.spots) == 33
    assert neighbours(board, "d c4") == {"c c4", "e c4", "d c3", "d c5"}
    assert "a c1" not in board.spots


def test_draughts_have_their_owners_colours(public):
    game, board = public("checkers")
    seat = game.role_index("red")
    source = next(iter(clicks_in(game, board, game.initial_state, seat).values())).paths[0][0]
    (piece,) = board.pieces(game.initial_state)[source]
    assert board.looks[piece][:2] == ("disc", COLOURS["red"])


def test_castling_is_a_click_on_the_king_and_its_square(public):
    game, board = public("speedChess")
    state = game.state(f for f in game.initial_state if not re.match(r"\(cell [fg] 1 ", f.key))
    assert ["e 1", "g 1"] in clicks_in(game, board, state, 0)["castleKingside"].paths
    assert board.looks["white king"][:2] == ("king", COLOURS["white"])


def test_a_move_is_clicked_on_the_board_that_it_changes(public):
    game, board = public("ticblock")
    state = game.initial_state
    for _ in range(3):
        moves = [own[0] for own in game.all_legal_moves(state)]
        seat = next(seat for seat, move in enumerate(moves) if move.args)
        ((key,),) = clicks_in(game, board, state, seat)[str(moves[seat])].paths
        state = game.next_state(state, moves)
        assert key in board.pieces(state)


def test_a_move_that_is_forced_now_and_then_is_not_taken_for_waiting(public):
    assert set(map(str, inferred(public("biddingTicTacToe")[0]).waiting)) == {"noop"}


def test_names_stay_text_in_a_picture():
    rules = bundled("three_in_line", "prolog").rulesheet.kif.replace("red", '<b>&"')
    game = from_text(rules, "prolog")
    state = game.next_state(game.initial_state, ["(place 1 1)", "noop", "noop"])
    picture = ElementTree.fromstring(inferred(game).svg(state))
    assert [each.text for each in picture.findall(".//{*}title")] == ['<b>&"']


def test_long_and_short_rows_with_names_of_their_own_are_hexagons(public):
    assert neighbours(public("catcha_mouse")[1], "3 2") == {
        "3 1",
        "3 3",
        "2 a",
        "2 b",
        "4 a",
        "4 b",
    }


def test_squares_have_the_colours_that_the_rules_give_them(public):
    board = public("coloredtrails")[1]
    assert len(board.spots) == 16
    assert [board.spots[key].tint for key in ("a1", "b1")] == [COLOURS["red"], COLOURS["blue"]]


def test_squares_of_one_shade_keep_their_grid(public):
    spots = public("chinook")[1].spots
    one, other = spots["oddcell a 1"], spots["oddcell b 2"]
    assert (other.x - one.x, other.y - one.y) == (1, -1)


def test_the_one_piece_that_is_named_after_a_role_is_unlike_the_numbered_ones(public):
    board = public("zombieAttack1PL6")[1]
    assert (board.look("hero 1").shape, board.look("zombie 1").shape) == ("disc", "tile")


@pytest.mark.parametrize(
    ("fluent", "move"),
    [("?r {} {}", "?r ?x ?y ?x ?z"), ("(for ?r) {} {}", "(for ?r) ?x ?y ?x ?z")],
    ids=["by role", "by name"],
)
def test_a_move_names_its_board_once_for_both_squares(fluent, move):
    here, there = fluent.format("?x", "?y"), fluent.format("?x", "?z")
    game = from_text(
        f"""(role ann) (role bob) (file a) (file b) (file c) (up 1 2) (up 2 3) (up 3 4)
        (<= (init (at {fluent.format("?x", 1)} stone)) (role ?r) (file ?x))
        (<= (init (at {there} blank)) (role ?r) (file ?x) (up ?y ?z))
        (<= (legal ?r (go {move})) (role ?r) (true (at {here} stone)) (up ?y ?z))
        (<= (next (at {there} stone)) (does ?r (go {move})))
        (<= (next (at {here} blank)) (does ?r (go {move})))
        (<= (changes ?r ?x ?y) (does ?r (go {move})))
        (<= (changes ?r ?x ?z) (does ?r (go {move})))
        (<= (next (at {here} ?p)) (true (at {here} ?p)) (not (changes ?r ?x ?y)))
        (<= terminal (true (at {fluent.format("?x", 4)} stone))) (<= (goal ?r 50) (role ?r))""",
        "prolog",
    )
    board = inferred(game).board
    assert len(board.spots) == 24
    clicks = clicks_in(game, board, game.initial_state, 1)
    paths = sorted([key.split()[-2:] for key in how.paths[0]] for how in clicks.values())
    assert paths == [[[file, "1"], [file, "2"]] for file in "abc"]
    assert all("bob" in key for how in clicks.values() for key in how.paths[0])
