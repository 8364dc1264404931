"""Cards, dice and bids: what lies where on the table, and what is said of the end."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import bundled, ggp

import gdl
from ggp_player import load, state_after
from ggp_player.boards.drawing.notebook import match_html, position_html
from ggp_player.boards.presentation import parse_presentation
from ggp_player.boards.presenter import Presenter, presenter_of
from ggp_player.boards.tabletop.cards import card_of
from ggp_player.catalogue import find_game
from ggp_player.errors import UsageError

HERE = Path(__file__).parent
HIDDEN_CARD, HIDDEN_DIE = "a hidden card", "a hidden die"


@pytest.fixture(scope="module")
def games():
    """Give a bundled game by its name, or one that lies beside this file."""
    own = {path.stem: load(path, engine="prolog") for path in HERE.glob("*.kif")}
    yield lambda name: own.get(name) or bundled(name, "prolog")
    for game in own.values():
        game.close()


def fluents(text):
    return frozenset(gdl.parse_term(f"(all {text})").args)


def shown(svg, tag="title"):
    """Return the names of the things, or the texts, at the top, in the middle and at the bottom."""
    rows = [], [], []
    for part in ElementTree.fromstring(svg).findall("{*}g"):
        y = float(part.get("transform").strip(")").split()[-1])
        rows[(y >= 0) + (y > 0)].extend(each.text for each in part.findall(f".//{{*}}{tag}"))
    return rows


def die(face):
    return f"a die that shows {face}"


@pytest.mark.parametrize(
    ("name", "known", "viewer", "rows"),
    [
        ("kuhn_poker", "(step 0)", 0, ([], [], [])),
        ("kuhn_poker", "(step 1) (holds first king)", 0, ([HIDDEN_CARD], [], ["king"])),
        ("kuhn_poker", "(step 1) (holds second jack)", 1, ([HIDDEN_CARD], [], ["jack"])),
        ("kuhn_poker", "(holds first king) (holds second jack)", 1, (["king"], [], ["jack"])),
        ("liars_dice", "(die second 3) (claim 2 5)", 1, ([HIDDEN_DIE], [die(5)], [die(3)])),
        (
            "goofspiel",
            "(holds north 4) (holds north 2) (holds south 1) (holds south 5) (prize 4)",
            None,
            (["2", "4"], ["4"], ["1", "5"]),
        ),
        (
            "two_dice_bluff",
            "(phase judging) (claimed_values 6 2)",
            1,
            ([HIDDEN_DIE] * 2, [die(6), die(2)], []),
        ),
        (
            "shared_card_poker",
            "(turn red) (has red ten hearts) (pot 2)",
            0,
            ([HIDDEN_CARD], [HIDDEN_CARD], ["10 of hearts"]),
        ),
    ],
)
def test_a_viewer_sees_what_is_known_and_the_backs_of_the_rest(games, name, known, viewer, rows):
    assert shown(presenter_of(games(name)).tabletop.svg(fluents(known), viewer)) == rows


@pytest.mark.parametrize(
    ("name", "line", "reason"),
    [
        ("kuhn_poker", "(deal jack king) bet pass", "Second folded and lost 1 chip"),
        ("kuhn_poker", "(deal king jack) pass bet pass", "First folded and lost 1 chip"),
        ("kuhn_poker", "(deal king queen) pass pass", "First's king beats the queen, for 1 chip"),
        ("kuhn_poker", "(deal jack queen) bet bet", "Second's queen beats the jack, for 2 chips"),
        ("liars_dice", "(roll 5 5) 2x5 liar", "Second challenged, and the bid of 2 fives was true"),
        (
            "liars_dice",
            "(roll 5 2) 1x2 1x6 liar",
            "First challenged, and the bid of 1 six was false",
        ),
        (
            "liars_dice",
            "(roll 5 6) 2x5 liar",
            "Second challenged, and the bid of 2 fives was true, as sixes are wild",
        ),
        (
            "two_dice_bluff",
            "(roll 2 1) (claim 2 1) you_bluff",
            "Bob challenged, and the claim of 2 and 1 was true",
        ),
        (
            "shared_card_poker",
            "(give (of jack hearts) (of ace hearts) (of jack spades)) call call",
            "Red's pair of jacks beats the ace of hearts",
        ),
        (
            "shared_card_poker",
            "(give (of jack hearts) (of ace hearts) (of ten spades)) call fold",
            "Blue folded",
        ),
    ],
)
def test_an_ending_says_why(games, name, line, reason):
    state = state_after(game := games(name), line)
    assert presenter_of(game).ending(state, game.scores(state)).reason == reason


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("bet bet", "Your king beats the jack, for 2 chips"),
        ("bet pass", "You folded and lost 1 chip"),
    ],
)
def test_an_ending_speaks_to_the_person(games, line, reason):
    state = state_after(game := games("kuhn_poker"), f"(deal jack king) {line}")
    assert presenter_of(game).ending(state, game.scores(state), 1).reason == reason


@pytest.mark.parametrize(
    ("line", "second", "first", "pot", "choices"),
    [
        ("", ["1"], ["1"], 2, ["Check", "Bet"]),
        ("pass", ["1"], ["1", "Check"], 2, ["Check", "Bet"]),
        ("bet", ["1"], ["2", "Bet"], 3, ["Fold", "Call"]),
        ("pass bet", ["2", "Bet"], ["1", "Check"], 3, ["Fold", "Call"]),
        ("pass bet pass", ["2", "Bet"], ["1", "Fold"], 3, None),
    ],
)
def test_passing_and_betting_get_their_names_and_chips(games, line, second, first, pot, choices):
    presenter = presenter_of(game := games("kuhn_poker"))
    state = state_after(game, f"(deal king jack) {line}")
    public = frozenset(each for each in state if each.functor != "holds")
    texts = [*second, "Second"], [f"Pot {pot}"], [*first, "First"]
    assert shown(presenter.tabletop.svg(public, 0), "text") == texts
    if choices:
        moves = [gdl.Term("pass"), gdl.Term("bet")]
        assert [presenter.phrase(move, state=public) for move in moves] == choices
        assert set(presenter.wanted(moves, public).title().split(" Or ")) == set(choices)


def test_the_last_bids_lie_at_their_seats(games):
    game, bids = games("goofspiel"), tuple(map(gdl.parse_term, ["(bid 5)", "(bid 1)"]))
    svg = presenter_of(game).svg(
        game.next_state(game.initial_state, bids), (game.initial_state, bids)
    )
    assert shown(svg) == (list("12345"), ["2"], list("23451"))
    assert "Score 1" in shown(svg, "text")[0]


def test_a_move_has_a_picture_of_what_it_names(games):
    table = presenter_of(games("liars_dice")).tabletop
    picture = ElementTree.fromstring(table.move_svg(gdl.parse_term("(bid 2 5)")))
    assert [each.text for each in picture.findall(".//{*}text")] == ["2\N{MULTIPLICATION SIGN}"]
    assert len(picture.findall(".//{*}circle")) == 5
    assert table.move_svg(gdl.Term("liar")) == ""


@pytest.mark.parametrize(
    "text", ["qh", "Q_H", "queen_of_hearts", "queenOfHearts", "(card heart queen)", "(c q hearts)"]
)
def test_a_card_is_read_however_it_is_named(text):
    assert card_of([gdl.parse_term(text)]) == ("queen", "hearts")


def test_every_picture_of_a_game_has_the_table_and_the_terminal_its_text(games, tmp_path):
    presenter = presenter_of(game := games("goofspiel"))
    state, svg = game.initial_state, presenter.svg(game.initial_state)
    assert presenter.facts(state) == {}
    assert "holds: north 1" in presenter.text(state)
    assert svg in position_html(game, state)
    assert svg in match_html(game, [state], [], None)
    ggp("show", "goofspiel", "--svg", tmp_path / "table.svg")
    assert (tmp_path / "table.svg").read_text(encoding="utf-8") == svg


@pytest.mark.parametrize("name", ["tictactoe", "yahtzee"])
def test_a_game_with_a_board_or_a_script_has_no_table(games, name):
    assert presenter_of(games(name)).tabletop is None


def test_cards_on_a_grid_of_ranks_and_suits_lie_under_their_headings(tmp_path):
    (path := tmp_path / "shed.kif").write_text("""
        (role solo) (rank 7) (rank 8) (rank 9) (suit clubs) (suit hearts) (suit spades)
        (<= (init (at ?r ?s held)) (rank ?r) (suit ?s))
        (<= (legal solo (shed ?r ?s)) (true (at ?r ?s held)))
        (<= (next (at ?r ?s gone)) (does solo (shed ?r ?s)))
        (<= (next (at ?r ?s ?where)) (true (at ?r ?s ?where)) (not (does solo (shed ?r ?s))))
        (<= terminal (true (at 9 spades gone))) (goal solo 100)""")
    with load(path, engine="prolog") as game:
        svg = Presenter(game).svg(fluents("(at 8 clubs held) (at 7 hearts gone)"))
    assert shown(svg)[1] == ["7 of hearts", "8 of clubs"]
    assert [text for text in shown(svg, "text")[1] if text.isalpha()] == ["Gone", "Held"]


def test_names_stay_text(tmp_path):
    rules = find_game("kuhn_poker").read_text().replace("first", "<b>&").replace("queen", "<i>&")
    (path := tmp_path / "odd.kif").write_text(rules)
    with load(path, engine="prolog") as game:
        svg = Presenter(game).svg(state_after(game, "(deal <i>& king)"))
    assert shown(svg)[0] == ["<i>&"]
    assert "<b>&" in shown(svg, "text")[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("gdl2/small_dominion", {"Copper", "\N{MULTIPLICATION SIGN}30", "Victory 2"}),
        ("corpus/gt_attrition", {"White", "Black", "50"}),
    ],
)
def test_public_games_need_no_board_file(shared, name, texts):
    with load(shared / f"{name}.kif", engine="prolog") as game:
        svg = Presenter(game).svg(game.initial_state)
    assert texts <= {text for row in shown(svg, "text") for text in row}


@pytest.mark.parametrize(
    ("stakes", "message"),
    [
        ([1], "`stakes` must be an object"),
        ({"anti": 1}, "did you mean 'ante'"),
        ({"ante": "1"}, "`ante` must be a whole number"),
        ({"ante": -1}, "`ante` must be a whole number"),
        ({"bets": 1}, "`bets` must be an object"),
        ({"bets": {"(said ?role": 1}}, "is not a fluent"),
        ({"bets": {"(said ?role bet)": "one"}}, "must be a number"),
    ],
)
def test_bad_stakes_are_explained(games, stakes, message):
    content = json.dumps({"stakes": stakes}).encode()
    with pytest.raises(UsageError, match=rf"my\.board\.json: .*{message}"):
        parse_presentation(content, "my.board.json", games("kuhn_poker").rulesheet)
