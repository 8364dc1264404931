"""The page of `ggp review --out`, in Chromium."""

import pytest
from playwright.sync_api import expect
from support import bundled, ggp

import gdl
from ggp_player import review
from ggp_player.analysis.review_page import review_page, review_panel
from ggp_player.boards.drawing.svg import BEST_MOVE, LAST_MOVE, WINNING
from ggp_player.boards.presenter import presenter_of
from ggp_player.catalogue import find_game

# After a corner only the centre draws.
MOVES = "1,1 2,1 3,1 3,3 1,2 2,2 1,3"
MARKUP = "</script><img/src=x>"


@pytest.fixture
def opened(browser):
    """Open a file that must raise no error, and ask for no other."""
    with browser.new_context() as context:
        page, urls, errors = context.new_page(), [], []
        page.on("request", lambda request: urls.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield lambda path: page.goto(path.as_uri()) and page
    assert (len(urls), errors) == (1, [])


@pytest.mark.slow
def test_the_page_opens_at_the_first_turning_point_and_steps_on(opened, tmp_path, kernels):
    path = tmp_path / "new" / "review.html"
    for _ in range(2):  # It replaces one of its kind.
        assert ggp("review", "tictactoe", "--moves", MOVES, "--out", path).returncode == 0
    page = opened(path)
    step = page.locator(".step:visible")
    expect(step).to_contain_text("Turn 2: oplayer played 2,1; 2,2 was better")
    expect(step.locator(".piece")).to_have_count(1)
    board, played, better = (
        step.locator(each).bounding_box()
        for each in ("svg", f"[stroke='{LAST_MOVE}']", f"[stroke='{BEST_MOVE}']")
    )
    assert played != better
    assert (
        board["x"] < better["x"] < board["x"] + board["width"] / 2 < better["x"] + better["width"]
    )
    page.keyboard.press("ArrowRight")
    expect(page.locator(".reviewed .current td").first).to_have_text("3")
    page.locator(".curve [data-turn='7']").click()
    expect(step.locator(".piece")).to_have_count(7)
    expect(step.locator(f"[stroke='{WINNING}']")).to_have_count(3)


@pytest.mark.slow
def test_a_roles_name_stays_text(opened, tmp_path, kernels):
    rules = find_game("goofspiel").read_text().replace("north", MARKUP)
    with gdl.load(gdl.parse(rules, f"{MARKUP}.kif"), "prolog") as game:
        found = review(game, "(bid 1) (bid 2)", "uct:iterations=5,engine=prolog")
        (path := tmp_path / "review.html").write_bytes(review_page(found, presenter_of(game)))
    page = opened(path)
    expect(page.locator(".step:visible svg")).to_contain_text(MARKUP[:12])
    expect(page.locator(".reviewed")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0


def test_the_panel_says_when_only_the_latest_turn_of_a_loss_is_known(kernels):
    game = bundled("tictactoe")
    found = review(game, MOVES, "uct:iterations=5")
    panel = review_panel(found._replace(lost_by=found.turns[3]), presenter_of(game))
    assert "oplayer lost at or before turn 4" in panel


def test_a_file_of_another_kind_is_left_alone(tmp_path):
    (path := tmp_path / "mine.html").write_text("<!doctype html><p>Mine")
    result = ggp("review", "tictactoe", "--moves", MOVES, "--out", path)
    assert "is not a page of `ggp review`" in result.stderr
    assert (result.stdout, path.read_text()) == ("", "<!doctype html><p>Mine")
