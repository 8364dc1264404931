"""Use the page of `ggp play` as a person would."""

import base64
import contextlib
import threading

from playwright.sync_api import expect

from ggp_player.web.server import play_server
from ggp_player.web.settings import PlaySettings

LAPTOP, DESKTOP = {"width": 1366, "height": 650}, {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 664}
PATIENCE_MILLISECONDS = 45_000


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


@contextlib.contextmanager
def new_page(browser, viewport):
    """A page that must raise no error, and ask for nothing from outside."""
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    is_phone = viewport == PHONE
    with browser.new_context(viewport=viewport, has_touch=is_phone, is_mobile=is_phone) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        page, urls, errors = context.new_page(), [], []
        context.on("request", lambda request: urls.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert [url for url in urls if not url.startswith(("http://127.0.0.1:", "blob:"))] == []
    assert not errors, [each.stack for each in errors]


def start(page, site, game, *players, games=1, seconds=0.1):
    """Open a new match of a bundled game or a file, without going through the front page."""
    fields = {"game": game}
    if not isinstance(game, str):
        fields = {"name": game.name, "content": base64.b64encode(game.read_bytes()).decode()}
    fields |= {"players": players, "playClock": seconds, "games": games}
    page.goto(
        f"{site}/matches/{page.request.post(f'{site}/api/matches', data=fields).json()['id']}"
    )
    page.get_by_role("status").wait_for()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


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
