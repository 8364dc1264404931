"""What is said of games that have no board file, judged by what their rules plainly mean."""

import random

import pytest
from support import bundled, from_text

import gdl
from ggp_player.boards.notations.lines import read_line
from ggp_player.boards.notations.states import read_state
from ggp_player.boards.presentation import Presentation
from ggp_player.boards.presenter import Presenter, presenter_of

TURNS = """
(role red) (role blue) (other red blue) (other blue red) (init (control red))
(<= (legal ?r noop) (other ?r ?o) (true (control ?o)))
(<= (next (control ?o)) (true (control ?r)) (other ?r ?o))
(succ 0 1) (succ 1 2) (succ 2 3) (succ 3 4) (succ 4 5) (succ 5 6) (succ 6 7)
"""
GRID = f"""{TURNS}
(index 1) (index 2) (index 3) (<= (taken ?x ?y) (true (cell ?x ?y ?r)))
(<= (legal ?r (mark ?x ?y)) (true (control ?r)) (index ?x) (index ?y) (not (taken ?x ?y)))
(<= (next (cell ?x ?y ?r)) (does ?r (mark ?x ?y)))
(<= (next (cell ?x ?y ?r)) (true (cell ?x ?y ?r)))
(<= room (index ?x) (index ?y) (not (taken ?x ?y))) (<= terminal (not room))
"""
# The rules note a full column in a fluent as it is made, so the last state proves no line.
NOTED = f"""{GRID}
(<= (owns ?r ?x ?y) (true (cell ?x ?y ?r))) (<= (owns ?r ?x ?y) (does ?r (mark ?x ?y)))
(<= (next (made ?r)) (owns ?r ?x 1) (owns ?r ?x 2) (owns ?r ?x 3))
(<= decided (true (made ?r))) (<= terminal decided) (<= (goal ?r 50) (role ?r) (not decided))
(<= (goal ?r MAKER) (true (made ?r))) (<= (goal ?o RIVAL) (true (made ?r)) (other ?r ?o))
"""
# Each mark in the first column earns a box.
TALLIED = f"""{GRID}
(init (step 1)) (<= (next (step ?n)) (true (step ?m)) (succ ?m ?n)) (<= terminal (true (step 7)))
(<= (init (box_count ?r 0)) (role ?r)) (<= (earns ?r) (does ?r (mark 1 ?y)))
(<= (next (box_count ?r ?n)) (true (box_count ?r ?m)) (earns ?r) (succ ?m ?n))
(<= (next (box_count ?r ?n)) (true (box_count ?r ?n)) (not (earns ?r)))
(<= (next (latest ?x ?y)) (does ?r (mark ?x ?y)))
(<= (less ?a ?b) (succ ?a ?b)) (<= (less ?a ?c) (succ ?a ?b) (less ?b ?c))
(<= (leads ?r) (other ?r ?o) (true (box_count ?r ?a)) (true (box_count ?o ?b)) (less ?b ?a))
(<= (goal ?r MAKER) (leads ?r)) (<= (goal ?o RIVAL) (leads ?r) (other ?r ?o))
(<= (goal ?r 50) (true (box_count ?r ?n)) (other ?r ?o) (true (box_count ?o ?n)))
"""
STICKS = f"""{TURNS}
(init (sticks 2)) (<= (legal ?r take) (true (control ?r)) (true (sticks ?n)) (succ ?m ?n))
(<= (legal ?r grab) (true (control ?r)) (true (sticks 2))) (<= terminal (true (sticks 0)))
(<= (next (sticks ?m)) (does ?r take) (true (sticks ?n)) (succ ?m ?n))
(<= (next (sticks 0)) (does ?r grab))
(<= (goal ?r RIVAL) (true (control ?r))) (<= (goal ?o MAKER) (true (control ?r)) (other ?r ?o))
"""
COLUMN = "(mark 2 1) (mark 1 1) (mark 2 2) (mark 1 2) (mark 2 3)"
BOXES = "(mark 1 1) (mark 1 2) (mark 1 3) (mark 2 1) (mark 2 2) (mark 2 3)"


def variant(rules, maker=100):
    rules = rules.replace("MAKER", str(maker)).replace("RIVAL", str(100 - maker))
    return from_text(rules, "prolog")


def ending(game, text, you=None, presentation=None):
    line, state = read_line(game, text)
    before = game.initial_state
    for moves in line[:-1]:
        before = game.next_state(before, moves)
    presenter = Presenter(game, presentation or Presentation())
    return presenter.ending(state, game.goals(state), you, (before, line[-1]))


@pytest.mark.parametrize(
    ("rules", "maker", "line", "you", "told"),
    [
        (NOTED, 100, COLUMN, None, "Red wins. Red has three in a row"),
        (NOTED, 0, COLUMN, 0, "You lost. You made three in a row, which loses"),
        (TALLIED, 100, BOXES, 1, "You lost. {}. Red has 2 boxes to your 1"),
        (TALLIED, 0, BOXES, 0, "You lost. {}. Blue has 1 box to your 2, and fewer is better"),
        (STICKS, 0, "take take", 0, "You won. Blue made the last move, which loses"),
    ],
    ids=["line", "misere line", "points", "misere points", "last move"],
)
def test_a_result_says_why(rules, maker, line, you, told):
    expected = told.format("The limit of 6 turns is reached")
    assert str(ending(variant(rules, maker), line, you)) == expected


def test_a_line_that_the_rules_noted_on_the_move_before_has_its_spots():
    assert ending(variant(NOTED), COLUMN).spots == ("2 1", "2 2", "2 3")


@pytest.mark.parametrize(
    ("name", "line", "reason", "spots"),
    [
        ("tictactoe", "11 22 12 13 31 21 23 32 33", "The board is full", ""),
        ("connect_four", "12233434464", "Red has four in a row", "11 22 33 44"),
        ("hex", "a1c1a2c2a3c3a4c4a5c5a6c6b6g1a7", "joined two sides", "a1 a2 a3 a4 a5 a6 a7"),
        ("breakthrough", "a2a3 h7h6 a3a4 h6h5 a4a5 h5h4 a5a6 h4h3 a6b7 h3g2 b7a8", "far row", "a8"),
        ("chess", "f3 e5 g4 Qh4", "White has been checkmated", ""),
    ],
)
def test_bundled_rules_explain_themselves_without_their_words(name, line, reason, spots):
    game = bundled(name, "prolog")
    found = ending(game, line, presentation=Presentation(presenter_of(game).presentation.board))
    assert found.reason.endswith(reason)
    assert [key.replace(" ", "") for key in found.spots] == spots.split()


def test_a_board_files_words_speak_to_the_person_and_a_notebook_marks_the_line():
    game = bundled("connect_four", "prolog")
    state, presenter = read_line(game, "1212121")[1], presenter_of(game)
    found = presenter.ending(state, game.goals(state), 0)
    assert found == ("You won", "You have four in a row", ("1 1", "1 2", "1 3", "1 4"))
    assert presenter.svg(state, winning=found.spots) in state._repr_html_()
    assert presenter.svg(state) not in state._repr_html_()


@pytest.mark.parametrize(
    ("fen", "told"),
    [
        ("7k/8/5KQ1/8/8/8/8/8 b - - 3", "A draw. Black has no move left, which is stalemate"),
        ("7k/8/5K2/8/8/8/8/Q7 b - - 100", "A draw. Fifty moves each have brought no capture"),
        ("7k/6Q1/5K2/8/8/8/8/8 b - - 100", "White wins. Black is checkmated"),
    ],
)
def test_a_result_says_which_of_several_ends_came(fen, told):
    game = bundled("chess", "prolog")
    assert presenter_of(game).caption(read_state(game, fen)).startswith(told)


def test_a_board_files_end_comes_before_its_score():
    game = bundled("abalone", "prolog")
    state = game.initial_state ^ {*map(gdl.parse_term, ["(tens 0)", "(tens 20)"])}
    told = "A draw. The limit of 200 moves is reached. Each has pushed off 0"
    assert presenter_of(game).caption(state) == told


def test_points_are_shown_and_bookkeeping_is_set_aside():
    game = variant(TALLIED)
    state, presenter = read_line(game, "(mark 1 3) (mark 2 2)")[1], Presenter(game)
    assert (presenter.points(state), presenter.unit, presenter.move_limit) == ([1, 0], "boxes", 6)
    assert presenter.facts(state) == {"box_count": ["blue 0", "red 1"]}
    assert presenter.facts(state, shows_points=True) == {}
    assert "step: 3" in presenter.text(state)
    assert Presenter(variant(NOTED)).points(state) is None


def test_a_piece_in_hand_is_needed_and_a_note_about_its_file_is_not():
    rules = GRID.replace("(index ?x)", "(file ?x)")
    rules = rules.replace(
        "(cell ?x ?y ?r)) (does ?r (mark ?x ?y))", "(cell ?x ?y ?s)) (lays ?s ?x ?y)"
    )
    game = variant(f"""{rules}
        (file a) (file b) (file c) (stone red ruby) (stone blue opal) (<= (goal ?r 50) (role ?r))
        (<= (lays ?s ?x ?y) (does ?r (mark ?x ?y)) (stone ?r ?s))
        (<= (next (used ?s ?x)) (lays ?s ?x ?y))
        (<= (next (in_hand ?s)) (lays ?t ?x ?y) (stone ?r ?s) (distinct ?s ?t))""")
    assert Presenter(game).facts(read_line(game, "(mark b 2)")[1]) == {"in_hand": ["opal"]}


def test_without_a_board_all_but_the_turn_is_needed():
    game = variant(STICKS)
    assert Presenter(game).facts(game.initial_state) == {"sticks": ["2"]}
    assert Presenter(game).wanted(map(gdl.parse_term, ["noop", "take"])) == "Take or pass"


def test_moves_are_phrased_by_their_spots():
    presenter = Presenter(bundled("chess", "prolog"), Presentation())
    queen, rook, plain, wait = legal = [
        gdl.parse_term(each)
        for each in ("(promote e 7 e 8 queen)", "(promote e 7 e 8 rook)", "(move d 3 c 4)", "noop")
    ]
    phrases = [presenter.phrase(move, legal) for move in legal]
    assert phrases == ["e7-e8 queen", "e7-e8 rook", "d3-c4", "Pass"]
    assert presenter.phrase(queen) == "e7-e8 queen"
    assert presenter.wanted([wait, plain, rook]) == "Move a piece or pass"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "wanted", "reason"),
    [
        ("amazons_8x8", {"Move a piece", "Fire"}, " has no move left"),
        ("pentago", {"Place a piece", "Rotate"}, " five in a row"),
        ("quartoSuicide", {"Select a piece", "Place a piece"}, "four in a row"),
        ("connectFourSuicide", {"Drop a piece in a column"}, " made four in a row, which loses"),
        ("nonogram_5x5_1", {"Place a piece"}, "The squares do not fit the clues"),
        ("cephalopodMicro", {"Place a piece"}, "The board is full. "),
    ],
)
def test_public_games_are_put_into_words(shared, name, wanted, reason):
    with gdl.load(shared / "corpus" / f"{name}.kif", engine="prolog") as game:
        presenter, state, dice, asked = Presenter(game), game.initial_state, random.Random(5), set()
        while not game.is_terminal(state):
            legal = game.all_legal_moves(state)
            for own in (own for own in legal if len(own) > 1):
                asked.add(presenter.wanted(own))
                assert len({presenter.phrase(move, own) for move in own}) == len(own)
            state = game.next_state(state, tuple(map(dice.choice, legal)))
        assert asked == wanted
        assert reason in presenter.ending(state, game.goals(state)).reason


@pytest.mark.slow
def test_a_race_across_a_star_is_not_taken_for_a_chain(shared):
    with gdl.load(shared / "stanford" / "chinesecheckers3.hrf", engine="prolog") as game:
        presenter, state, dice = Presenter(game), game.initial_state, random.Random(5)
        while not game.is_terminal(state):
            state = game.next_state(state, tuple(map(dice.choice, game.all_legal_moves(state))))
        assert max(game.goals(state)) == 100
        assert "joined" not in presenter.result(state, game.goals(state))
