"""`ggp play` in Chromium, played by clicking as a person would."""

import contextlib
import json
import re
import threading
import time

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect
from support import CASES, bundled, running

from gdl.files import cache_home
from ggp_player.catalogue import find_game
from ggp_player.match.host import PlayerHost
from ggp_player.players import parse_spec
from ggp_player.protocol.server import PlayerServer
from ggp_player.web.preparation import Preparation
from ggp_player.web.server import play_server
from ggp_player.web.settings import PlaySettings

pytestmark = pytest.mark.slow

PATIENCE_MILLISECONDS = 45_000
MARKUP = "<img/src=x/id=injected>"

# Black is left without a move after the eighth, and has none to the end.
OTHELLO_WITH_A_PASS = ["d 3", "c 3", "b 3", "b 2", "f 5", "a 3", "a 1", "c 1"]


@contextlib.contextmanager
def serving(preparation=None, **settings):
    with play_server(PlaySettings(**settings), preparation) as server:
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02})
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.shutdown()
            thread.join()


@pytest.fixture(scope="module")
def site(tmp_path_factory, kernels):
    with serving(record_dir=str(tmp_path_factory.mktemp("matches")), play_clock=0.1, seed=1) as url:
        yield url


@pytest.fixture
def page(browser):
    """A page that must raise no error, and ask for nothing from outside."""
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with browser.new_context(viewport={"width": 1200, "height": 850}) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        page, urls, errors = context.new_page(), [], []
        context.on("request", lambda request: urls.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert [url for url in urls if not url.startswith(("http://127.0.0.1:", "blob:"))] == []
    assert errors == []


def start(page, site, game, *players, games=1, seconds=0.1):
    page.goto(f"{site}/new")
    if isinstance(game, str):
        title, _, opening = game.partition(", ")
        page.get_by_role("button", name=title, exact=True).click()
        if opening:
            page.locator("[data-key=opening]").select_option(opening)
    else:
        page.get_by_label("Load a rulesheet").set_input_files(game)
        expect(page.locator("[aria-pressed=true]")).to_contain_text(game.name, ignore_case=True)
    for seat, player in enumerate(players):
        page.get_by_label("Player for").nth(seat).select_option(player)
    page.get_by_label("Seconds a move").fill(str(seconds))
    page.get_by_label("Games in a row").fill(str(games))
    page.get_by_role("button", name="Start").click()
    page.wait_for_url("**/matches/*")


def spot(page, key):
    return page.locator(f'.board [data-key="{key}"]')


def wait_for_turn(page, turn):
    expect(page.get_by_label("Turn", exact=True)).to_have_value(str(turn))


def click_through(page, *squares, after=0):
    for turn, square in enumerate(squares, start=after + 1):
        spot(page, square).click()
        wait_for_turn(page, turn)


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Save").click()
    return download.value.path()


def test_the_lobby_follows_the_compiling_until_it_is_over(page, tmp_path):
    steps = threading.Semaphore(0)

    def compile_two_parts(report):
        for done in range(2):
            report(f"Compiling: {done} of 2")
            steps.acquire()

    preparation = Preparation(compile_two_parts)
    preparation.start()
    with serving(preparation, record_dir=str(tmp_path)) as site:
        page.goto(site)
        for done in range(2):
            expect(page.get_by_role("status")).to_contain_text(f"Compiling: {done} of 2")
            expect(page.get_by_role("button", name="Start")).to_be_enabled()
            steps.release()
        expect(page.get_by_role("status")).to_be_hidden()


def test_a_whole_game_of_othello_with_a_pass(page, site):
    start(page, site, "Othello", "human", "human")
    expect(page.locator(".square.legal")).to_have_count(4)
    click_through(page, *OTHELLO_WITH_A_PASS)
    expect(page.locator(".square.last")).to_have_attribute("data-key", "c 1")
    expect(page.locator(".board .moves button")).to_have_text(["pass"])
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


def test_a_bundled_model_is_offered_for_its_own_game_and_plays(page, site):
    page.goto(f"{site}/new")
    offered = page.get_by_label("Player for").first.locator("option")
    page.get_by_role("button", name="Yahtzee", exact=True).click()
    expect(offered).to_contain_text(["optimal", "net"])
    page.get_by_role("button", name="Connect Four", exact=True).click()
    expect(offered.filter(has_text="net")).to_have_count(0)

    start(page, site, "Othello", "net", "uct:model=othello", seconds=0.02)
    expect(page.get_by_role("status")).to_contain_text("discs")
    assert not any(map(any, json.loads(saved(page).read_text())["errors"]))


def test_an_abalone_push_and_a_sideways_move(page, site):
    start(page, site, "Abalone, Belgian daisy", "human", "human")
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

    start(page, site, "Yahtzee", "human")
    wait_for_turn(page, 5)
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
    expect(page.locator(".played li").first).to_contain_text("move 2 2 2 3")


def test_chess_is_played_by_clicks_up_to_a_promotion(page, site):
    start(page, site, "Chess", "human", "human")
    for turn, move in enumerate(["a2a4", "b7b5", "a4b5", "c7c6", "b5c6", "g8f6", "c6c7", "e7e6"]):
        spot(page, " ".join(move[:2])).click()
        click_through(page, " ".join(move[2:]), after=turn)
    for square in ("c 7", "d 8"):
        spot(page, square).click()
    page.get_by_role("button", name="cxd8=R").click()
    wait_for_turn(page, 9)
    expect(page.locator(".played")).to_contain_text(re.compile(r"axb5.*Nf6.*cxd8=R\+"))


def test_what_one_person_has_picked_is_not_left_for_the_next(page, site, shared):
    start(page, site, shared / "corpus" / "battle.kif", "human", "human")
    for square in ("7 6", "6 6"):
        spot(page, square).click()
    expect(page.get_by_role("status")).to_have_text("Your move as south")
    expect(page.locator(".square.picked")).to_have_count(0)


def test_a_corpus_game_without_a_grid_is_played_from_its_list(page, site, shared):
    start(page, site, shared / "corpus" / "nim1.kif", "human", "human")
    expect(page.locator(".facts")).to_contain_text("heap")
    turn = 0
    while "wins" not in page.get_by_role("status").inner_text():
        page.locator(".moves button").first.click()
        wait_for_turn(page, turn := turn + 1)
    assert json.loads(saved(page).read_text())["isCompleted"]


def test_the_keyboard_plays_against_the_computer_with_a_hint_and_undo(page, site):
    start(page, site, "Tic-tac-toe", "human", "uct", seconds=10)
    expect(page.get_by_role("status")).to_have_text("Your move as xplayer")
    for key in ("Tab", "Tab", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    wait_for_turn(page, 2)
    expect(spot(page, "2 2")).to_be_focused()
    expect(page.get_by_text("Confidence of oplayer")).to_be_visible()
    page.get_by_role("button", name="Hint").press("Enter")
    expect(page.locator(".square.hinted")).to_have_count(1)
    expect(page.locator(".confidence")).to_have_text("proven 50.0")
    expect(page.get_by_label("Best moves").locator("tr").first).to_contain_text("50.0proven")
    page.get_by_role("button", name="Undo").press("Enter")
    wait_for_turn(page, 0)
    expect(page.locator(".piece")).to_have_count(0)

    link = page.get_by_role("link", name="Watch the search in 3D").get_attribute("href")
    assert "viser" in page.request.get(site + link).text().lower()


def test_a_reload_a_second_tab_and_an_illegal_click_lose_nothing(page, site):
    start(page, site, "Connect Four", "human", "human")
    click_through(page, "4 6", "4 6")
    page.reload()
    wait_for_turn(page, 2)
    second = page.context.new_page()
    second.goto(page.url)
    click_through(second, *["4 6"] * 4, after=2)
    wait_for_turn(page, 6)
    spot(page, "4 1").click()
    expect(page.get_by_role("alert")).to_have_text("There is no legal move at 4 1.")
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
    start(page, site, "Tic-tac-toe", "human", "human")
    click_through(page, "1 1", "2 2", "3 3")
    record = saved(page)
    page.goto(f"{site}/new")
    page.get_by_label("Open a match record").set_input_files(record)
    for button, pieces in [("First turn", 0), ("Next turn", 1), ("Last turn", 3)]:
        page.get_by_role("button", name=button).click()
        expect(page.locator(".piece")).to_have_count(pieces)


def test_games_in_a_row_keep_a_tally(page, site):
    start(page, site, "Tic-tac-toe", "minimax", "random", games=5)
    expect(page.get_by_text("Tally after 5 of 5 games")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Tally after 5 of 5 games")).to_be_visible()
    ours, theirs = (
        row.locator("td").all_inner_texts() for row in page.locator(".tally tr").all()[1:]
    )
    assert sum(map(int, ours[1:4])) == 5
    assert ours[1:4] == theirs[3:0:-1]


def test_a_broken_rulesheet_is_explained_and_names_stay_text(page, site, tmp_path):
    rules = find_game("goofspiel").read_text().replace("north", MARKUP)
    (broken := tmp_path / "broken.kif").write_text(rules + "\n(<= (p ?x)")
    page.goto(f"{site}/new")
    page.get_by_label("Load a rulesheet").set_input_files(broken)
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"broken\.kif:\d+", re.I))

    (sound := tmp_path / "sound.kif").write_text(rules, encoding="utf-16")
    start(page, site, sound, "human", "random")
    page.locator(".moves button").first.click()
    expect(page.locator(".played")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0


def test_the_lobby_has_a_picture_and_a_line_for_each_game_and_abalone_once(page, site):
    page.goto(f"{site}/new")
    expect(page.locator(".games button")).to_have_count(12)
    expect(page.locator(".games .summary:not(:empty)")).to_have_count(12)
    page.wait_for_load_state("networkidle")
    assert all(page.locator(".games img").evaluate_all("all => all.map(img => img.naturalWidth)"))
    page.get_by_role("button", name="Abalone").click()
    expect(page.locator("[data-key=opening] option")).to_have_count(8)
    start(page, site, "Eight puzzle", "human")
    spot(page, "3 2").click()
    expect(page.get_by_text("23 of 24 moves left")).to_be_visible()
    expect(page.get_by_text("Slide a tile into the gap")).to_be_visible()


def test_a_lost_game_is_told_reviewed_listed_and_played_on(page, site):
    start(page, site, "Tic-tac-toe", "human", "uct", seconds=1)
    turn = 0
    while "You lost" not in page.get_by_role("status").inner_text():
        # The middles of the edges make no line, and stop few.
        edge = ":is([data-key^='2 '], [data-key$=' 2']):not([data-key='2 2'])"
        page.locator(f".square.legal{edge}").first.click()
        wait_for_turn(page, turn := turn + 2)
    expect(page.get_by_role("status")).to_have_text("You lost. Oplayer has three in a row.")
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
    expect(page.get_by_role("status")).to_have_text("Your move as xplayer")
    expect(page.locator(".piece")).to_have_count(2)

    page.goto(lost)
    page.get_by_role("button", name="Undo").click()
    page.wait_for_url(lambda url: url != lost)
    wait_for_turn(page, turn - 2)
    page.goto(f"{site}/new")
    page.locator(".recent li", has_text="human as xplayer, uct as oplayer").filter(
        has_text="You lost, 100 to 0"
    ).get_by_role("link").click()
    assert saved(page).read_text() == record


def test_a_deeper_look_keeps_what_was_proven_and_can_be_stopped(page, site, monkeypatch):
    monkeypatch.setattr("ggp_player.web.runner._DEEPER", 1000)  # So it cannot end by itself.
    start(page, site, "Connect Four", "human", "human")
    click_through(page, *(f"{column} 6" for column in "1212121"))
    last_row, heading = page.locator(".reviewed tr").last, page.locator("aside h2").first
    page.get_by_role("button", name="Review").click()
    page.get_by_role("button", name="Look deeper").click()
    expect(heading).to_contain_text("Reviewing")
    page.get_by_role("button", name="Stop reviewing").click()
    expect(heading).to_have_text("Review")
    expect(last_row).to_contain_text("proven")


def test_a_double_click_plays_one_move(page, site):
    start(page, site, "Connect Four", "human", "human")
    spot(page, "4 6").hover()
    page.mouse.down()
    page.mouse.up()
    wait_for_turn(page, 1)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    click_through(page, "1 6", after=1)
    expect(page.locator(".played li")).to_contain_text(["4", "yellow1"])


def test_an_undo_does_not_roll_the_dice_anew(page, site):
    def dice_after_a_roll():
        spot(page, "roll").click()
        wait_for_turn(page, 11)
        return [die.get_attribute("aria-label") for die in page.locator(".die").all()]

    start(page, site, "Yahtzee", "human")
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
        expect(page.get_by_text("Too few playouts to tell")).to_be_visible()
        expect(page.locator("meter")).to_have_count(0)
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


def test_uploaded_rules_say_why_a_move_is_not_legal(page, site):
    start(page, site, CASES / "as_written" / "morris.kif", "human", "human")
    click_through(page, "1 1")
    page.get_by_label("A move or an atom").fill("place 1 1")
    page.get_by_role("button", name="Why?").click()
    expect(page.get_by_label("Explanation")).to_contain_text("the rule on line 10 fails")


def test_in_fog_the_others_stones_show_only_at_the_end(page, site):
    start(page, site, "Four in the fog", "human", "random")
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


def test_refused_rules_take_the_place_of_older_ones_of_their_name(page, site, tmp_path):
    rules, begin = find_game("tictactoe").read_text(), page.get_by_role("button", name="Start")
    page.goto(f"{site}/new")
    for text, can_start in [(rules, True), (rules + "\n(<= (p ?x)", False), (rules, True)]:
        (path := tmp_path / "mine.kif").write_text(text)
        page.get_by_label("Load a rulesheet").set_input_files(path)
        tile = page.get_by_role("button", name="mine.kif")
        expect(tile).to_contain_text("Your rules" if can_start else "Refused")
        page.get_by_role("button", name="Othello").click()
        expect(begin).to_be_enabled()
        tile.click()
        expect(begin).to_be_enabled(enabled=can_start)
        if not can_start:
            expect(page.get_by_label("Warnings")).to_contain_text("mine.kif:")
    begin.click()
    expect(page.get_by_role("status")).to_have_text("Your move as xplayer")


def test_a_hidden_game_is_played_again_with_new_dice_and_never_taken_back(page, site):
    start(page, site, "Liar's Dice", "human", "random")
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
