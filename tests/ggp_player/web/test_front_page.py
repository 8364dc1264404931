"""Choosing a game, having the player study it, and writing rules, in Chromium."""

import json
import re
import threading

import pytest
from pages import button, saved, serving, spot, wait_for_turn
from playwright.sync_api import expect

from ggp_player.catalogue import find_game, games_folder
from ggp_player.web.preparation import Preparation

pytestmark = pytest.mark.slow

MARKUP = "<img/src=x/id=injected>"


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
            steps.release()
        expect(page.get_by_role("status")).to_be_hidden()


def test_the_lobby_has_a_picture_and_a_line_for_each_game_and_abalone_once(page, site):
    page.goto(f"{site}/new")
    tiles = page.get_by_role("group", name="Games", exact=True)
    count = len(list(games_folder().glob("*.kif")))
    expect(tiles.locator(".summary:not(:empty)")).to_have_count(count)
    page.wait_for_load_state("networkidle")
    widths = tiles.locator("img").evaluate_all("all => all.map(img => img.naturalWidth)")
    assert len(list(filter(None, widths))) == count
    button(page, "Abalone").click()
    expect(page.locator("[data-key=opening] option")).to_have_count(8)
    page.keyboard.press("Escape")
    button(page, "Eight puzzle").click()
    page.keyboard.press("Enter")
    spot(page, "3 2").click()
    expect(page.get_by_text("23 of 24 moves left")).to_be_visible()
    expect(page.get_by_text("Slide a tile into the gap")).to_be_visible()


def test_the_strongest_level_is_a_bundled_model_and_a_spec_can_be_given(page, site):
    page.goto(f"{site}/new")
    button(page, "Othello").click()
    page.get_by_label("Watch").check()
    page.get_by_text("Players, clock and series").click()
    page.get_by_label("Player for black").select_option("net")
    page.get_by_label("Seconds a move").fill("0.02")
    button(page, "Start").click()
    expect(page.locator(".result")).to_contain_text("discs")
    record = json.loads(saved(page).read_text())
    assert [spec.split(":")[0] for spec in record["playerNamesFromHost"]] == ["net", "uct"]
    assert "model=othello" in record["playerNamesFromHost"][1]
    assert not any(map(any, record["errors"]))


def test_the_player_studies_a_game_and_its_strength_is_drawn(page, site):
    page.goto(f"{site}/new")
    button(page, "Three in line").click()
    page.get_by_text("Let it study this game").click()
    button(page, "Study for 1 min").click()
    expect(page.get_by_label("Strength as it studies")).to_be_visible()
    button(page, "Stop").click()
    expect(button(page, "Study for 1 min")).to_be_visible()
    expect(page.locator("dialog [role=status]")).to_contain_text(re.compile(r"studied .* Elo is"))


def test_a_fault_stays_beside_its_line_until_it_is_mended(page, tmp_path, kernels):
    lines = find_game("tictactoe").read_text().splitlines()
    (path := tmp_path / "my game.kif").write_text("\n".join([*lines, "(<= (p ?x)"]), "utf-16")
    with serving(record_dir=str(tmp_path)) as site:
        page.goto(site)
        page.get_by_label("Load a rulesheet").set_input_files(path)
        remark = page.locator(".remark")
        expect(remark).to_have_attribute("data-line", str(len(lines) + 1))
        expect(remark).to_be_in_viewport()
        expect(button(page, "Play")).to_be_disabled()
        page.get_by_label("Rules", exact=True).fill("\n".join(["(<= terminal misspelt)", *lines]))
        expect(remark).to_contain_text("nothing defines misspelt")
        expect(page.get_by_label("Problems")).to_contain_text("Line 1 nothing defines misspelt")
        expect(page.locator(".preview svg")).to_be_visible()
        button(page, "Play").click()
        button(page, "Start").wait_for()
    with serving(record_dir=str(tmp_path)) as site:
        page.goto(site)
        button(page, "my_game.kif").click()
        page.get_by_label("Beginner", exact=True).check()
        button(page, "Start").click()
        spot(page, "2 2").click()
        wait_for_turn(page, 2)


def test_names_in_pasted_rules_stay_text(page, site):
    page.goto(f"{site}/edit")
    rules = find_game("goofspiel").read_text().replace("north", MARKUP)
    page.get_by_label("Rules", exact=True).fill(rules)
    expect(page.locator(".preview")).to_contain_text(MARKUP)
    button(page, "Play").click()
    expect(page.locator("dialog")).to_contain_text(MARKUP)
    button(page, "Start").click()
    page.locator(".choices button").first.click()
    wait_for_turn(page, 1)
    expect(page.locator(".seats")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
