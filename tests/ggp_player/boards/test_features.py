"""Edges, traits, turning parts, clues and markers, in public rules and in other wordings."""

import itertools
from xml.etree import ElementTree

import pytest
from support import bundled, from_text

import gdl
from ggp_player.boards.board import NEUTRAL
from ggp_player.boards.clicks import find_clicks
from ggp_player.boards.drawing.svg import piece_svg
from ggp_player.boards.inferring.looks import COLOURS
from ggp_player.boards.notations.states import read_state
from ggp_player.boards.presentation import Presentation
from ggp_player.boards.presenter import Presenter

FOUR = "(index 1) (index 2) (index 3) (index 4) (succ 1 2) (succ 2 3) (succ 3 4)"
TURNS = """(role ann) (role bob) (other ann bob) (other bob ann) (init (control ann))
(<= (next (control ?s)) (true (control ?r)) (other ?r ?s))
(<= (legal ?r noop) (true (control ?s)) (other ?s ?r))"""
FREE = """(<= (taken ?x ?y) (true (cell ?x ?y ?p)))
(<= (free ?x ?y) (index ?x) (index ?y) (not (taken ?x ?y)))
(<= open (free ?x ?y)) (<= terminal (not open))"""
PLACING = f"""{FOUR} {TURNS} {FREE} (stone ann x) (stone bob o)
(<= (legal ?r (put ?x ?y)) (true (control ?r)) (free ?x ?y))
(<= (next (cell ?x ?y ?p)) (does ?r (put ?x ?y)) (stone ?r ?p))
(<= (next (cell ?x ?y ?p)) (true (cell ?x ?y ?p)))
(<= (near ?x ?y ?x ?z) (index ?x) (or (succ ?y ?z) (succ ?z ?y)))
(<= (near ?x ?y ?z ?y) (index ?y) (or (succ ?x ?z) (succ ?z ?x)))
(<= (goal ?r 100) (wins ?r)) (<= (goal ?r 0) (role ?r) (not (wins ?r)))"""


def inferred(game):
    return Presenter(game, Presentation())


def board_of(rules):
    return inferred(from_text(rules, "prolog")).board


def clicks_in(game, board, state):
    legal = game.all_legal_moves(state)
    moves = max(legal, key=len)

    def after(move):
        return game.next_state(state, [move if own is moves else own[0] for own in legal])

    return {str(move): how for move, how in find_clicks(board, state, moves, after).items()}


@pytest.fixture
def public(shared):
    return lambda name: gdl.load(shared / name, "prolog")


def corners(board):
    """Return each edge's piece, and the keys of its two ends."""
    keys = {spot[:2]: key for key, spot in board.spots.items()}
    return {(piece, *sorted([keys[side[0]], keys[side[-1]]])) for piece, side in board.edges}


@pytest.mark.parametrize(
    "winning",
    [
        """(<= (from x 1 ?y) (true (cell 1 ?y x))) (<= (from o ?x 1) (true (cell ?x 1 o)))
        (<= (from ?p ?x ?y) (from ?p ?a ?b) (near ?a ?b ?x ?y) (true (cell ?x ?y ?p)))
        (<= (wins ann) (from x 4 ?y)) (<= (wins bob) (from o ?x 4))""",
        """(joins ann west east) (joins bob south north) (first 1) (last 4)
        (<= (rim west ?x ?y) (first ?x) (index ?y)) (<= (rim east ?x ?y) (last ?x) (index ?y))
        (<= (rim south ?x ?y) (index ?x) (first ?y)) (<= (rim north ?x ?y) (index ?x) (last ?y))
        (<= (from ?s ?p ?x ?y) (rim ?s ?x ?y) (true (cell ?x ?y ?p)))
        (<= (from ?s ?p ?x ?y) (from ?s ?p ?a ?b) (near ?a ?b ?x ?y) (true (cell ?x ?y ?p)))
        (<= (wins ?r) (joins ?r ?s ?t) (stone ?r ?p) (from ?s ?p ?x ?y) (rim ?t ?x ?y))""",
        """(<= (next (lit ?p ?x ?y)) (true (lit ?p ?x ?y)))
        (<= (next (lit x 1 ?y)) (does ann (put 1 ?y)))
        (<= (next (lit o ?x 1)) (does bob (put ?x 1)))
        (<= (next (lit ?p ?x ?y)) (true (lit ?p ?a ?b)) (near ?a ?b ?x ?y) (true (cell ?x ?y ?p)))
        (<= (wins ann) (true (lit x 4 ?y))) (<= (wins bob) (true (lit o ?x 4)))""",
    ],
    ids=["constants", "named sides", "kept in the state"],
)
def test_each_player_has_the_sides_that_it_must_join(winning):
    assert corners(board_of(PLACING + winning)) == {
        *[("x", "1 1", "1 4"), ("x", "4 1", "4 4")],
        *[("o", "1 1", "4 1"), ("o", "1 4", "4 4")],
    }


def test_sides_that_serve_both_players_are_nobodys():
    assert inferred(bundled("tictactoe", "prolog")).board.edges == []


def test_public_hex_has_its_sides_even_where_the_players_can_swap(public):
    assert corners(inferred(public("corpus/hexPie.kif")).board) == {
        *[("red", "a 1", "a 9"), ("red", "i 1", "i 9")],
        *[("blue", "a 1", "i 1"), ("blue", "a 9", "i 9")],
    }


def test_a_race_to_the_far_side_shows_each_players_goal(public):
    assert corners(inferred(public("corpus/crossers3.kif")).board) == {
        ("top", "c1 c9", "c9 c9"),
        ("right", "c1 c1", "c1 c9"),
        ("left", "c1 c1", "c9 c9"),
    }


def test_each_bit_of_a_public_piece_has_one_feature(public):
    game = public("corpus/quartoSuicide.kif")
    board = inferred(game).board
    names = ["p" + "".join(bits) for bits in itertools.product("01", repeat=4)]
    assert len({piece_svg(board.look(name)) for name in names}) == 16
    for one, other in itertools.combinations(names, 2):
        features = sum(a != b for a, b in zip(board.look(one), board.look(other), strict=True))
        assert features == sum(a != b for a, b in zip(one, other, strict=True))
    assert not {board.look(name).colour for name in names} & {COLOURS["black"], COLOURS["white"]}
    how = clicks_in(game, board, game.initial_state)["(select p0101)"]
    assert (how.paths, how.piece) == ([], "p0101")


@pytest.mark.parametrize(
    ("facts", "name"),
    [
        ("(piece k{n}) (height k{n} {0}) (top k{n} {1}) (paint k{n} {2})", "k{n}"),
        ("(piece k{n}) (traits k{n} {0} {1} {2})", "k{n}"),
        ("(piece {0}_{1}_{2})", "{0}_{1}_{2}"),
        ("(piece (p {0} {1} {2}))", "(p {0} {1} {2})"),
    ],
)
def test_traits_are_drawn_as_they_are_called(facts, name):
    kinds = list(itertools.product(["short", "tall"], ["solid", "hollow"], ["red", "green"]))
    numbers = [3, 8, 1, 5, 7, 2, 6, 4]
    board = board_of(
        f"""{FOUR} {TURNS} {FREE} (<= (goal ?r 50) (role ?r))
        {" ".join(facts.format(*kind, n=n) for kind, n in zip(kinds, numbers, strict=True))}
        (<= (legal ?r (put ?p ?x ?y)) (true (control ?r)) (piece ?p) (free ?x ?y))
        (<= (next (cell ?x ?y ?p)) (or (true (cell ?x ?y ?p)) (does ?r (put ?p ?x ?y))))"""
    )
    for (height, top, paint), n in zip(kinds, numbers, strict=True):
        look = board.looks[name.format(height, top, paint, n=n)]
        expected = (height == "short", top == "hollow", COLOURS[paint])
        assert (look.is_small, look.is_hollow, look.colour) == expected


@pytest.mark.parametrize("name", ["corpus/pentago.kif", "stanford/pentago.hrf"])
def test_every_quadrant_turns_even_when_it_is_empty(public, name):
    game = public(name)
    board = inferred(game).board
    state = game.next_state(game.initial_state, ["(place 1 1 1)", "noop"])
    clicks = clicks_in(game, board, state)
    for quadrant, way in itertools.product("1234", ["clockwise", "counterclockwise"]):
        how = clicks[f"(rotate {quadrant} {way})"]
        keys = [f"{quadrant} {x} {y}" for x in "123" for y in "123"]
        assert (how.paths, sorted(how.turn.keys)) == ([], keys)
        assert how.turn.is_clockwise == (way == "clockwise")


def test_a_turn_is_told_by_what_it_does_and_not_by_the_spot_or_the_word_that_it_names():
    game = from_text(
        f"""(role me) {FOUR} (goal me 0) (<= terminal (true (cell 9 9 9)))
        (<= (init (cell ?x ?y ?y)) (index ?x) (index ?y))
        (<= (legal me (clockwise ?x ?y)) (succ ?x ?u) (succ ?y ?v))
        (<= (goes ?x ?y ?u ?y) (does me (clockwise ?x ?y)) (succ ?x ?u))
        (<= (goes ?u ?y ?u ?v) (does me (clockwise ?x ?y)) (succ ?x ?u) (succ ?y ?v))
        (<= (goes ?u ?v ?x ?v) (does me (clockwise ?x ?y)) (succ ?x ?u) (succ ?y ?v))
        (<= (goes ?x ?v ?x ?y) (does me (clockwise ?x ?y)) (succ ?y ?v))
        (<= (moves ?x ?y) (goes ?x ?y ?u ?v))
        (<= (next (cell ?u ?v ?p)) (goes ?x ?y ?u ?v) (true (cell ?x ?y ?p)))
        (<= (next (cell ?x ?y ?p)) (true (cell ?x ?y ?p)) (not (moves ?x ?y)))""",
        "prolog",
    )
    how = clicks_in(game, inferred(game).board, game.initial_state)["(clockwise 2 1)"]
    assert (how.paths, sorted(how.turn.keys)) == ([], ["2 1", "2 2", "3 1", "3 2"])
    # The bottom left piece goes to the right.
    assert not how.turn.is_clockwise


def clues_of(board, key):
    """Return the clues that are drawn to the left of a spot, and those above it."""
    x, y, *_ = board.spots[key]
    left = [text for at, level, text in sorted(board.clues) if level == y and at < x]
    above = [text for at, level, text in sorted(board.clues) if at == x and level < y]
    return " ".join(left), " ".join(above)


def test_public_clues_stand_in_reading_order_and_are_pasted_back(public):
    game = public("corpus/nonogram_10x10_1.kif")
    presenter = inferred(game)
    board = presenter.board
    assert board.spots["1 1"][:2] == (0, 0)
    assert clues_of(board, "3 6") == ("4 2 1", "2 3")
    state = game.state(["(marked 3 6)", "(marked 10 1)"])
    assert board.look("marked").shape == "fill"
    assert "4 2 1   .   .   #" in presenter.text(state)
    assert read_state(game, presenter.text(state)) == state


@pytest.mark.parametrize(
    ("facts", "row", "column", "expected"),
    [
        ("(hint row {0} {1} {2})", "(hint row ?l ?a ?b)", "(hint col ?l ?a ?b)", ("2 3", "4 2")),
        ("(rowsum {0} {1})", "(rowsum ?l ?a)", "(colsum ?l ?a)", ("2", "4")),
        ("(rows {0} (both {1} {2}))", "(rows ?l (both ?a ?b))", "(cols ?l ?a)", ("2 3", "4 2")),
    ],
)
def test_clues_may_be_lists_or_sums_with_the_row_named_first(facts, row, column, expected):
    rows = [facts.format(n, n, n + 1) for n in range(1, 5)]
    columns = [facts.replace("row", "col").format(n, n + 1, n - 1) for n in range(1, 5)]
    board = board_of(
        f"""(role me) {FOUR} {FREE} {" ".join(rows + columns)}
        (<= (legal me (put ?x ?y)) (free ?x ?y))
        (<= (next (cell ?x ?y ink)) (or (true (cell ?x ?y ink)) (does me (put ?x ?y))))
        (<= (used ?l) (true (cell ?l ?any ink)))
        (<= bad {row} (not (used ?l))) (<= bad {column} (index ?x) (not (true (cell ?x ?l ink))))
        (<= (goal me 100) (not bad)) (<= (goal me 0) bad)"""
    )
    assert clues_of(board, "2 3") == expected


def test_arrows_are_markers_and_amazons_are_queens(public):
    board = inferred(public("corpus/amazons_8x8.kif")).board
    assert board.look("arrow").shape == "marker"
    assert board.look("white")[:2] == ("queen", COLOURS["white"])
    assert board.look("black")[:2] == ("queen", COLOURS["black"])


def test_what_both_players_leave_behind_is_a_marker_whatever_its_name():
    game = from_text(
        f"""{FOUR} {TURNS} {FREE} (<= (goal ?r 50) (role ?r))
        (init (cell 1 1 ann)) (init (cell 4 4 bob))
        (<= (legal ?r (go ?x ?y)) (true (control ?r)) (free ?x ?y))
        (<= (next (cell ?x ?y ?r)) (does ?r (go ?x ?y)))
        (<= (next (cell ?x ?y soot)) (true (cell ?x ?y ?r)) (true (control ?r)))
        (<= (next (cell ?x ?y ?p)) (true (cell ?x ?y ?p)) (not (true (control ?p))))""",
        "prolog",
    )
    presenter = inferred(game)
    shapes = {piece: look.shape for piece, look in presenter.board.looks.items()}
    assert shapes == {"ann": "disc", "bob": "disc", "soot": "marker"}
    state = game.next_state(game.initial_state, ["(go 2 2)", "noop"])
    assert ElementTree.fromstring(presenter.svg(state)).findall(".//{*}g[@data-spot='1 1']")
    assert read_state(game, f"{presenter.text(state)}\nbob to move") == state


def test_hexagons_with_single_names_have_their_sides():
    rows = [[f"{letter}{n}" for n in "1234"] for letter in "abcd"]
    links = [
        f"(link {rows[y][x]} {rows[y + down][x + across]})"
        for x, y, (across, down) in itertools.product(range(4), range(4), [(1, 0), (0, 1), (-1, 1)])
        if 0 <= x + across < 4 and y + down < 4
    ]
    sides = [f"(start ann {rows[0][n]}) (end ann {rows[3][n]})" for n in range(4)]
    sides += [f"(start bob {row[0]}) (end bob {row[3]})" for row in rows]
    board = board_of(
        f"""{TURNS} {" ".join(links + sides)}
        (<= (near ?a ?b) (or (link ?a ?b) (link ?b ?a))) (<= (taken ?a) (true (on ?a ?r)))
        (<= (legal ?r (put ?a)) (true (control ?r)) (near ?a ?b) (not (taken ?a)))
        (<= (next (on ?a ?r)) (or (does ?r (put ?a)) (true (on ?a ?r))))
        (<= (from ?r ?a) (start ?r ?a) (true (on ?a ?r)))
        (<= (from ?r ?b) (from ?r ?a) (near ?a ?b) (true (on ?b ?r)))
        (<= (wins ?r) (from ?r ?a) (end ?r ?a)) (<= terminal (wins ?r))
        (<= (goal ?r 100) (wins ?r)) (<= (goal ?r 0) (role ?r) (not (wins ?r)))"""
    )
    assert {spot.shape for spot in board.spots.values()} == {"hexagon"}
    assert corners(board) == {
        *[("ann", "a1", "a4"), ("ann", "d1", "d4")],
        *[("bob", "a1", "d1"), ("bob", "a4", "d4")],
    }


def test_a_piece_from_a_common_stock_is_nobodys():
    names = [f"k{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    board = board_of(
        f"""{FOUR} {TURNS} {FREE} (<= (goal ?r 50) (role ?r))
        {" ".join(f"(piece {name})" for name in names)}
        (<= (legal ?r (put ?p ?x ?y)) (true (control ?r)) (piece ?p) (free ?x ?y))
        (<= (next (cell ?x ?y ?p)) (or (true (cell ?x ?y ?p)) (does ?r (put ?p ?x ?y))))"""
    )
    assert {look[:2] for look in board.looks.values()} == {("tile", NEUTRAL)}
