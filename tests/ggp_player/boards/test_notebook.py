"""Matches and results as a notebook shows them, in Chromium."""

from dataclasses import replace

import gdl
from ggp_player import Experiment, play_match, run_experiment
from ggp_player.boards.drawing.notebook import game_player_html
from ggp_player.boards.presenter import presenter_of

MARKUP = "<i>'\"&amp;</i>"


def test_each_record_on_a_page_steps_by_itself(browser):
    record = play_match("tictactoe", ["random", "random"], seed=1)
    html, turns = replace(record, players=[MARKUP, ""])._repr_html_(), len(record.moves)
    page = browser.new_page()
    page.set_content(html + html)
    first, second = page.locator(".game-player").all()
    second.get_by_label("Forward").click()
    page.keyboard.press("ArrowRight")
    assert (first.locator(".piece").count(), second.locator(".piece").count()) == (0, 2)
    page.keyboard.press("End")
    assert second.locator(".piece").count() == turns
    first.get_by_label("Turn").fill("3")
    assert "Turn 3: " in first.inner_text()
    result = {100: "Xplayer wins", 50: "A draw", 0: "Oplayer wins"}[record.goals[0]]
    assert result in page.inner_text("body")
    assert f"xplayer is {MARKUP}" in page.inner_text("body")


def test_a_game_without_a_board_shows_its_facts_and_captions_as_text(browser):
    with gdl.load(gdl.parse("(role a) (legal a go) (init (n 0)) (next (n <b>))"), "prolog") as game:
        states = [game.initial_state, game.next_state(game.initial_state, ["go"])]
        html = game_player_html(presenter_of(game), states, ["start", MARKUP])
    page = browser.new_page()
    page.set_content(html)
    page.get_by_label("Last").click()
    assert page.inner_text("body").splitlines()[-2:] == [MARKUP, "n: <b>"]


def test_results_show_their_standings(browser, tmp_path):
    experiment = Experiment(games=["tictactoe"], players=["random"], matches=2)
    results = run_experiment(experiment, tmp_path)
    results.causes[MARKUP] = 1
    page = browser.new_page()
    page.set_content(results._repr_html_())
    assert {"random", "xplayer", MARKUP} <= set(page.locator("td").all_inner_texts())
