"""`ggp play` in Chromium, played by clicking as a person would."""

import contextlib
import json
import re
import time

import pytest
from pages import PHONE, button, click_through, saved, serving, spot, start, wait_for_turn
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect
from support import CASES, bundled, running

from gdl.files import cache_home
from ggp_player.match.host import PlayerHost
from ggp_player.players import parse_spec
from ggp_player.protocol.server import PlayerServer

pytestmark = pytest.mark.slow

# Black is left without a move after the eighth, and has none to the end.
OTHELLO_WITH_A_PASS = ["d 3", "c 3", "b 3", "b 2", "f 5", "a 3", "a 1", "c 1"]


def test_a_whole_game_of_othello_with_a_pass(page, site):
    start(page, site, "othello", "human", "human")
    expect(page.locator(".square.legal")).to_have_count(4)
    click_through(page, *OTHELLO_WITH_A_PASS)
    expect(page.locator(".square.last")).to_have_attribute("data-key", "c 1")
    expect(page.locator(".choices button")).to_have_text(["Pass"])
    turn = len(OTHELLO_WITH_A_PASS)
    while "discs" not in page.get_by_role("status").inner_text():
        page.locator(".square.legal, button[data-key=pass]").first.click()
        wait_for_turn(page, turn := turn + 1)

    game = bundled("othello")
    state, record = game.initial_state, json.loads(saved(page).read_text())
    for moves in record["moves"]:
        state = game.next_state(state, moves)
    assert game.is_terminal(state)
    assert record["moves"][8] == ["pass", "noop"]
    discs = [sum(f.args[2:] == (role,) for f in state) for role in game.roles]
    expect(page.locator(".score")).to_have_text(list(map(str, discs)))


def test_an_abalone_push_and_a_sideways_move(page, site):
    start(page, site, "abalone_belgian_daisy", "human", "human")
    for cell in ("b1", "b3", "b4"):
        spot(page, cell).click()
    expect(page.get_by_role("alert")).to_have_text("Those marbles cannot move to b4.")
    spot(page, "b3").click()
    for turn, cells in enumerate([("c2", "c3", "d3"), ("b6", "c7"), ("b1", "b3", "b4")], start=1):
        for cell in cells:
            spot(page, cell).click()
        wait_for_turn(page, turn)
    expect(page.locator(".played li")).to_contain_text(["c2c3-nw", "b6-ne", "b1-e"])
    for cell in ("d2", "d3", "b4"):
        expect(spot(page, cell).locator(".black")).to_be_visible()
    for cell in ("b5", "b6"):
        expect(spot(page, cell).locator(".white")).to_be_visible()


def test_a_yahtzee_turn(page, site):
    def faces():
        return [die.locator("span").count() for die in page.locator(".die").all()]

    start(page, site, "yahtzee", "human")
    wait_for_turn(page, 5)
    expect(page.get_by_role("status")).to_have_text("Your move. Roll again, or fill a box")
    kept = faces()[3:]
    for key in ("die 3", "die 4", "roll"):
        spot(page, key).click()
    wait_for_turn(page, 9)
    assert all(faces().count(face) >= kept.count(face) for face in kept)
    expect(page.locator(".die.kept")).to_have_count(2)
    spot(page, "roll").click()
    wait_for_turn(page, 13)
    total = sum(faces())
    expect(spot(page, "chance")).to_contain_text(f"+{total}")
    spot(page, "chance").click()
    wait_for_turn(page, 19)
    expect(page.locator(".score")).to_have_text(str(total))
    spot(page, "chance").click()
    expect(page.get_by_role("alert")).to_have_text("That box is filled.")


def test_a_corpus_game_is_played_on_an_inferred_board(page, site, shared):
    start(page, site, shared / "corpus" / "breakthroughSmall.kif", "human", "random")
    expect(page.locator(".square")).to_have_count(36)
    spot(page, "2 2").click()
    spot(page, "2 3").click()
    wait_for_turn(page, 2)
    expect(page.locator(".played li").first).to_contain_text("2,2-2,3")


def test_what_one_person_has_picked_is_not_left_for_the_next(page, site, shared):
    start(page, site, shared / "corpus" / "battle.kif", "human", "human")
    for square in ("7 6", "6 6"):
        spot(page, square).click()
    expect(page.get_by_role("status")).to_contain_text("South to move")
    expect(page.locator(".square.picked")).to_have_count(0)


def test_a_corpus_game_without_a_grid_is_played_from_its_list(page, site, shared):
    start(page, site, shared / "corpus" / "nim1.kif", "human", "human")
    expect(page.locator(".board .facts")).to_contain_text("Heap")
    turn = 0
    while "wins" not in page.get_by_role("status").inner_text():
        page.locator(".moves button").first.click()
        wait_for_turn(page, turn := turn + 1)
    assert json.loads(saved(page).read_text())["isCompleted"]


def test_a_reload_a_second_tab_and_an_illegal_click_lose_nothing(page, site):
    start(page, site, "connect_four", "human", "human")
    click_through(page, "4 6", "4 6")
    page.reload()
    wait_for_turn(page, 2)
    second = page.context.new_page()
    second.goto(page.url)
    click_through(second, *["4 6"] * 4, after=2)
    wait_for_turn(page, 6)
    spot(page, "4 1").click()
    expect(page.get_by_role("alert")).to_contain_text("There is no move there.")
    expect(page.locator(".piece")).to_have_count(6)


def test_a_match_outlives_its_server(page, tmp_path, kernels):
    with serving(game="tictactoe", players=("human", "human"), record_dir=str(tmp_path)) as url:
        page.goto(url)
        click_through(page, "1 1", "2 2")
    with serving(record_dir=str(tmp_path)) as url:
        page.goto(url)
        page.get_by_role("link", name="Tic-tac-toe").click()
        wait_for_turn(page, 2)
        click_through(page, "3 3", after=2)


def test_a_stored_record_is_stepped_through(page, site):
    start(page, site, "tictactoe", "human", "human")
    click_through(page, "1 1", "2 2", "3 3")
    record = saved(page)
    page.goto(f"{site}/new")
    page.get_by_label("Open a match record").set_input_files(record)
    for name, pieces in [("First turn", 0), ("Next turn", 1), ("Last turn", 3)]:
        button(page, name).click()
        expect(page.locator(".piece")).to_have_count(pieces)


def test_games_in_a_row_keep_a_tally(page, site):
    start(page, site, "tictactoe", "minimax", "random", games=5)
    expect(page.get_by_text("Tally after 5 of 5 games")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Tally after 5 of 5 games")).to_be_visible()
    ours, theirs = (
        row.locator("td").all_inner_texts() for row in page.locator(".tally tr").all()[1:]
    )
    assert sum(map(int, ours[1:4])) == 5
    assert ours[1:4] == theirs[3:0:-1]


def test_a_lost_game_is_told_reviewed_listed_and_played_on(page, site):
    start(page, site, "tictactoe", "human", "uct", seconds=1)
    turn = 0
    while "You lost" not in page.get_by_role("status").inner_text():
        # The middles of the edges make no line, and stop few.
        edge = ":is([data-key^='2 '], [data-key$=' 2']):not([data-key='2 2'])"
        page.locator(f".square.legal{edge}").first.click()
        wait_for_turn(page, turn := turn + 2)
    expect(page.get_by_role("status")).to_have_text("You lost Oplayer has three in a row.")
    expect(page.locator(".square.winning")).to_have_count(3)
    record, lost = saved(page).read_text(), page.url

    page.get_by_role("button", name="Review").click()
    expect(page.get_by_role("heading", name="Review", exact=True)).to_be_visible()
    expect(page.get_by_label("Turning points")).to_contain_text("xplayer played")
    expect(page.locator(".reviewed tr", has_text="proven")).to_have_count(turn)
    expect(page.get_by_role("button", name="Look deeper")).to_have_count(0)
    page.locator(".curve [data-turn='2']").click()
    wait_for_turn(page, 2)
    expect(page.locator(".reviewed .current td").first).to_have_text("3")
    page.get_by_role("button", name="Play on from here").click()
    page.wait_for_url(lambda url: url != lost)
    expect(page.get_by_role("status")).to_have_text("Your move. Place a piece")
    expect(page.locator(".piece")).to_have_count(2)

    page.goto(lost)
    page.get_by_role("button", name="Undo").click()
    page.wait_for_url(lambda url: url != lost)
    wait_for_turn(page, turn - 2)
    page.goto(f"{site}/new")
    page.locator(".recent li", has_text="Person as xplayer, Strongest as oplayer").filter(
        has_text="You lost"
    ).get_by_role("link").click()
    assert saved(page).read_text() == record


def test_a_deeper_look_keeps_what_was_proven_and_can_be_stopped(page, site, monkeypatch):
    monkeypatch.setattr("ggp_player.web.advising._DEEPER", 1000)  # So it cannot end by itself.
    start(page, site, "connect_four", "human", "human")
    click_through(page, *(f"{column} 6" for column in "1212121"))
    last_row, heading = page.locator(".reviewed tr").last, page.locator("aside h2:visible").first
    page.get_by_role("button", name="Review").click()
    page.get_by_role("button", name="Look deeper").click()
    expect(heading).to_contain_text("Reviewing")
    page.get_by_role("button", name="Stop reviewing").click()
    expect(heading).to_have_text("Review")
    expect(last_row).to_contain_text("proven")


def test_an_undo_does_not_roll_the_dice_anew(page, site):
    def dice_after_a_roll():
        spot(page, "roll").click()
        wait_for_turn(page, 11)
        return [die.get_attribute("aria-label") for die in page.locator(".die").all()]

    start(page, site, "yahtzee", "human")
    wait_for_turn(page, 5)
    first = dice_after_a_roll()
    page.get_by_role("button", name="Undo").click()
    wait_for_turn(page, 5)
    assert dice_after_a_roll() == first


def test_one_playout_gives_no_confidence_and_a_tilde_is_the_home_folder(
    page, tmp_path, monkeypatch, kernels
):
    monkeypatch.setenv("GGP_CACHE_DIR", str(cache_home()))
    monkeypatch.setenv("HOME", str(tmp_path))
    with serving(
        game="tictactoe", players=("plain:iterations=1", "human"), record_dir="~/kept"
    ) as url:
        page.goto(url)
        page.get_by_role("button", name="Players").click()
        page.get_by_label("Player for oplayer").select_option("Beginner")
        page.get_by_role("button", name="Play on").click()
        expect(page.get_by_text("Too few playouts to tell")).to_be_visible()
        expect(page.locator(".confidence")).to_have_count(0)
    assert len(list((tmp_path / "kept").glob("*.json"))) == 1


def test_the_status_page_of_a_served_player_has_the_board_and_both_sides_moves(page, kernels):
    host, rules = PlayerHost(parse_spec("random")), bundled("connect_four").rulesheet.kif
    with running(PlayerServer(host, port=0)) as server:
        host.reply(f"(start m yellow ({rules}) 20 20)", time.monotonic())
        host.reply("(play m nil)", time.monotonic())
        ours = host.reply("(play m ((drop 4) noop))", time.monotonic())
        host.reply(f"(play m (noop {ours}))", time.monotonic())
        page.goto(server.url)
        expect(page.locator("svg .piece")).to_have_count(2)
        expect(page.get_by_text("Red to move")).to_be_visible()
        rows = [row.split()[:3] for row in page.locator(".game tr").all_inner_texts()[1:]]
        assert rows == [["2", "yellow", ours[-2]], ["1", "red", "4"]]
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_uploaded_rules_say_why_a_move_is_not_legal(page, site):
    start(page, site, CASES / "as_written" / "morris.kif", "human", "human")
    click_through(page, "1 1")
    page.get_by_label("A move or an atom").fill("place 1 1")
    page.get_by_role("button", name="Why?").click()
    expect(page.get_by_label("Explanation")).to_contain_text("the rule on line 10 fails")


def test_in_fog_the_others_stones_show_only_at_the_end(page, site):
    start(page, site, "fog_four", "human", "random")
    expect(page.get_by_text("This is only what you know.")).to_be_visible()
    expect(page.get_by_role("link", name="Save")).to_have_count(0)
    stones = page.locator(".board .piece")
    spot(page, "c 3").click()
    wait_for_turn(page, 2)
    expect(stones).to_have_count(1)
    while not page.get_by_role("link", name="Save").count():
        with contextlib.suppress(PlaywrightTimeoutError):
            page.locator(".square.legal").first.click(timeout=300)
    last_state = json.loads(saved(page).read_text())["states"][-1]
    expect(stones).to_have_count(last_state.count("(cell "))


def test_a_hidden_game_is_played_again_with_new_dice_and_never_taken_back(page, site):
    start(page, site, "liars_dice", "human", "random")
    page.locator('.moves button[data-key="(bid 2 6)"]').last.click()
    again, finished, seeds = page.get_by_role("button", name="Play again"), page.url, set()
    expect(again).to_be_visible()
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    page.get_by_role("button", name="Previous turn").click()
    expect(page.get_by_role("status")).to_contain_text("Looking back")
    expect(page.get_by_role("button", name="Play on from here")).to_have_count(0)
    for _ in range(2):
        page.goto(finished)
        again.click()
        page.wait_for_url(lambda url: url != finished)
        page.locator('.moves button[data-key="(bid 2 6)"]').last.click()
        seeds.add(json.loads(saved(page).read_text())["seed"])
    assert len(seeds) == 2


def test_a_person_sees_each_result_of_a_series_which_is_one_entry(page, site):
    start(page, site, "connect_four", "human", "human", games=2)
    click_through(page, *(f"{column} 6" for column in "1212121"))
    expect(page.locator(".result")).to_contain_text("Red wins")
    page.reload()
    button(page, "Next game").click()
    wait_for_turn(page, 0)
    page.goto(f"{site}/new")
    entry = page.locator(".recent li").first
    expect(entry).to_contain_text("Connect Four, a series of 2Red won 1, Yellow won 0")
    expect(page.locator(".recent li").nth(1).filter(has_text="Red won")).to_have_count(0)
    entry.get_by_role("link").click()
    page.get_by_role("link", name="Game 1: red won").click()
    wait_for_turn(page, 7)
    page.get_by_role("link", name="Back to the series").click()
    expect(page.get_by_text("Tally after 1 of 2 games")).to_be_visible()


def test_the_evaluation_follows_the_position_that_is_shown(page, site):
    start(page, site, "tictactoe", "human", "human")
    click_through(page, "2 2", "1 2")  # An edge loses against the middle.
    bar = page.get_by_role("meter")
    expect(bar).to_have_count(0)
    page.get_by_label("Evaluation").check()
    expect(bar).to_have_attribute("aria-valuenow", "100.0")
    button(page, "Previous turn").click()
    expect(bar).to_have_attribute("aria-valuenow", "50.0")
    corner = re.compile(r"[13],[13]50.0proven")
    expect(page.get_by_label("Best moves").locator("tr")).to_have_text([corner] * 4)


def test_the_clock_is_shown_and_can_be_changed(page, site):
    start(page, site, "connect_four", "human", "uct", seconds=60)
    spot(page, "4 6").click()
    expect(page.get_by_role("timer")).to_have_attribute("aria-label", "60 s to think")
    page.get_by_label("Clock").select_option("0.1")
    wait_for_turn(page, 2)
    assert json.loads(saved(page).read_text())["playClock"] == 0.1


def test_poker_is_on_a_table_with_chances_in_its_hint_and_a_fold_in_its_result(page, site):
    start(page, site, "kuhn_poker", "human", "random")
    expect(page.locator(".board svg")).to_contain_text("Pot 2")
    button(page, "Hint").click()
    chances = page.get_by_label("Best moves").locator("td.quiet")
    expect(chances).to_contain_text(["% of the time"] * 2)
    assert sum(int(text.split("%")[0]) for text in chances.all_inner_texts()) in (99, 100, 101)
    button(page, "Bet").click()
    expect(page.locator(".result")).to_contain_text(re.compile("folded|beats"))


def test_a_card_is_played_from_the_hand_of_whoever_is_asked(page, site):
    start(page, site, "goofspiel", "uct", "human", seconds=60)
    expect(page.locator(".playable")).to_have_count(5)
    page.locator(".playable", has_text="4").click()
    expect(page.get_by_role("status")).not_to_contain_text("Your move")
    page.locator(".playable", has_text="5").click()
    expect(page.get_by_role("alert")).to_have_text("It is not your turn.")
    page.get_by_label("Clock").select_option("0.1")
    expect(page.locator(".playable title")).to_have_text(["1", "2", "3", "5"])
    expect(page.locator(".played li").last).to_have_text("14")


def test_a_part_of_the_board_turns_by_its_arrow_and_not_by_its_squares(page, site, shared):
    start(page, site, shared / "corpus" / "pentago.kif", "human", "human")
    page.locator(".square.legal").first.click()
    expect(page.locator(".turning button")).to_have_count(8)
    expect(page.locator(".square.legal")).to_have_count(0)
    top, bottom = (
        edge(e.bounding_box()["y"] for e in page.locator(".square").all()) for edge in (min, max)
    )
    for box in (each.bounding_box() for each in page.locator(".turning button").all()):
        assert not top - box["height"] < box["y"] < bottom + box["height"]
    page.locator(".turning button").first.click()
    wait_for_turn(page, 2)
