"""Moving pieces by mouse, touch and keyboard, in windows of several sizes."""

import re

import pytest
from pages import (
    DESKTOP,
    LAPTOP,
    PHONE,
    button,
    click_through,
    new_page,
    spot,
    start,
    wait_for_turn,
)
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

JUMPS = """
(role hopper)
(init (at 1 1 red)) (init (at 5 5 blue))
(index 1) (index 2) (index 3) (index 4) (index 5)
(hop 1 3) (hop 3 5) (hop 3 1) (hop 5 3) (beside 1 2) (beside 2 3) (beside 3 4) (beside 4 5)
(<= (legal hopper (step ?x ?y ?u ?y)) (true (at ?x ?y red)) (beside ?x ?u))
(<= (legal hopper (step ?x ?y ?x ?v)) (true (at ?x ?y red)) (beside ?y ?v))
(<= (legal hopper (jump ?x ?y ?u ?y ?u ?v)) (true (at ?x ?y red)) (hop ?x ?u) (hop ?y ?v))
(<= (next (at ?u ?v red)) (does hopper (step ?x ?y ?u ?v)))
(<= (next (at ?u ?v red)) (does hopper (jump ?x ?y ?a ?b ?u ?v)))
(next (at 5 5 blue))
(<= terminal (true (at 5 5 red)))
(goal hopper 100)
"""


def middle(page, key):
    box = spot(page, key).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def take_up(page, source, target):
    expect(spot(page, source)).to_have_class(re.compile("movable"))
    page.mouse.move(*middle(page, source))
    page.mouse.down()
    page.mouse.move(*middle(page, target), steps=3)


def test_a_piece_follows_the_mouse_on_a_board_that_faces_its_player(page, site):
    start(page, site, "breakthrough", "random", "human")
    wait_for_turn(page, 1)
    assert middle(page, "a 8")[1] > middle(page, "a 1")[1]
    take_up(page, "d 7", "d 6")
    box, (x, y) = page.locator(".dragged").bounding_box(), middle(page, "d 6")
    assert box["x"] < x < box["x"] + box["width"]
    assert box["y"] < y < box["y"] + box["height"]
    page.mouse.up()
    expect(page.locator(".played li").nth(1)).to_contain_text("d7-d6")
    button(page, "Flip").click()
    assert middle(page, "a 8")[1] < middle(page, "a 1")[1]


def test_escape_drops_a_piece_and_dots_mark_only_where_it_can_go(page, site):
    start(page, site, "breakthrough", "human", "human")
    expect(page.locator(".square.legal")).to_have_count(8)
    expect(page.locator(".square.marked")).to_have_count(0)
    take_up(page, "d 2", "d 3")
    expect(page.locator(".square.marked")).to_have_count(3)
    page.keyboard.press("Escape")
    page.mouse.up()
    expect(page.locator(".square.picked, .dragged")).to_have_count(0)
    take_up(page, "d 2", "d 5")  # So does letting go where it cannot go.
    page.mouse.up()
    expect(page.locator(".square.picked, .dragged")).to_have_count(0)
    spot(page, "a 2").click()
    click_through(page, "a 3")
    expect(page.locator(".played li")).to_contain_text(["a2-a3"])


def test_a_move_slides_from_its_square(page, site):
    start(page, site, "breakthrough", "human", "human")
    page.evaluate(
        """() => { const animate = Element.prototype.animate; window.slid = [];
        Element.prototype.animate = function (frames, timing) {
            slid.push([this.dataset.spot, frames.translate[0]]);
            return animate.call(this, frames, timing) } }"""
    )
    spot(page, "a 2").click()
    click_through(page, "b 3")
    ((key, shift),) = page.evaluate("slid")
    assert (key, [round(float(each[:-2])) for each in shift.split()]) == ("b 3", [-100, 100])


@pytest.mark.parametrize(
    ("game", "source", "target", "written"),
    [("breakthrough", "d 2", "e 3", "d2-e3"), ("abalone", "c3", "d3", "c3-nw")],
)
def test_a_finger_drags_a_piece(browser, site, game, source, target, written):
    with new_page(browser, PHONE) as page:
        start(page, site, game, "human", "human")
        expect(spot(page, source)).to_have_class(re.compile("movable"))
        (x, y), (to_x, to_y) = middle(page, source), middle(page, target)
        screen = page.context.new_cdp_session(page)
        touches = [(x, y), ((x + to_x) / 2, (y + to_y) / 2), (to_x, to_y)]
        for kind, (x, y) in zip(("touchStart", "touchMove", "touchMove"), touches, strict=True):
            screen.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(page.locator(".played li")).to_contain_text([written])


@pytest.mark.parametrize("viewport", [DESKTOP, LAPTOP, PHONE], ids=["desktop", "laptop", "phone"])
def test_a_game_is_two_taps_away_and_fits_the_window(browser, site, viewport):
    with new_page(browser, viewport) as page:
        page.goto(f"{site}/new")
        button(page, "Othello").click()
        expect(button(page, "Start")).to_be_in_viewport(ratio=1)
        page.get_by_label("Beginner", exact=True).check()
        button(page, "Start").click()
        (spot(page, "f 5").tap if viewport == PHONE else spot(page, "f 5").click)()
        wait_for_turn(page, 2)
        for part in (".seats", ".status", ".grid", ".actions"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("[scrollY, document.documentElement.scrollWidth <= innerWidth]") == [
            0,
            1,
        ]
        if viewport == PHONE:
            for game in (["yahtzee", "human"], ["liars_dice", "human", "random"]):
                start(page, site, *game)
                expect(page.get_by_role("status")).to_contain_text("Your move")
                expect(page.locator(".options")).to_be_in_viewport(ratio=0.99)


def test_a_promotion_shows_its_pieces(page, site):
    start(page, site, "chess", "human", "human")
    for turn, move in enumerate(["a2a4", "b7b5", "a4b5", "c7c6", "b5c6", "g8f6", "c6c7", "e7e6"]):
        spot(page, " ".join(move[:2])).click()
        click_through(page, " ".join(move[2:]), after=turn)
    take_up(page, "c 7", "d 8")
    page.mouse.up()
    expect(page.locator(".popover svg")).to_have_count(4)
    page.locator(".popover button", has_text="♜").click()
    expect(page.get_by_role("status")).to_have_text("Check. Black to move. Move a piece")
    expect(page.locator(".played")).to_contain_text(re.compile(r"axb5.*Nf6.*cxd8=R\+"))
    expect(page.locator(".at-hand")).not_to_contain_text("castle")


def test_a_multiple_jump_is_made_by_its_last_square(page, site, tmp_path):
    (rules := tmp_path / "hopper.kif").write_text(JUMPS)
    start(page, site, rules, "human")
    spot(page, "1 1").click()
    click_through(page, "3 3")
    expect(spot(page, "3 3")).to_have_attribute("aria-label", re.compile("red"))


def test_the_keyboard_plays_against_the_computer_with_a_hint_and_undo(page, site):
    start(page, site, "tictactoe", "human", "uct", seconds=10)
    expect(page.get_by_role("status")).to_have_text("Your move. Place a piece")
    for key in ("Tab", "Tab", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    wait_for_turn(page, 2)
    expect(spot(page, "2 2")).to_be_focused()
    button(page, "Hint").press("Enter")
    expect(page.locator(".square.hinted")).to_have_count(1)
    expect(page.locator(".confidence")).to_have_text("proven 50.0")
    page.keyboard.press("ArrowLeft")
    wait_for_turn(page, 1)
    button(page, "Undo").press("Enter")
    wait_for_turn(page, 0)
    expect(page.locator(".piece")).to_have_count(0)

    link = page.get_by_role("link", name="Watch the search in 3D").get_attribute("href")
    assert "viser" in page.request.get(site + link).text().lower()


def test_a_double_click_plays_one_move(page, site):
    start(page, site, "connect_four", "human", "human")
    spot(page, "4 6").hover()
    page.mouse.down()
    page.mouse.up()
    wait_for_turn(page, 1)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    click_through(page, "1 6", after=1)
    expect(page.locator(".played li")).to_have_text(["14", "21"])
    button(page, "Undo").dblclick(delay=100)
    click_through(page, "2 6", after=1)
    expect(page.locator(".played li")).to_have_text(["14", "22"])
