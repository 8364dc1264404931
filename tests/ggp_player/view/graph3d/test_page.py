"""The page in Chromium, fed by a script written for Ubigraph and by `ggp replay`."""

import base64
import contextlib
import io
import re
import subprocess
import sys
import time
import xmlrpc.client
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from support import ROOT, running

from ggp_player.view.launcher import start_viewer

pytestmark = pytest.mark.slow

PATIENCE_SECONDS = 90
SHADING = 32
"""How far the lit side of a vertex may be from its colour, in each channel."""

MARKUP = "<img src=x id=injected>**bold**"
RED, GREEN, PINK, YELLOW = (255, 0, 0), (0, 255, 0), (255, 0, 255), (255, 255, 0)
CYAN, SAFE_RED = (0, 255, 255), (166, 54, 3)

# A red and a green move; the green is played and the red freed; then a long idle tail.
LOG = f"""\
# game {MARKUP}
C 1 0
# visits 1 20000
U 1 50
# move 2 {MARKUP}
C 2 1
# visits 2 1234
U 2 0
C 3 1
# visits 3 1000
U 3 100
N 3
D 2
""" + "".join(f"C n{n} 3\nD n{n}\n" for n in range(50_000))


@pytest.fixture
def viewer():
    with start_viewer(browser=False) as viewer:
        yield viewer


@pytest.fixture
def page(browser, viewer):
    """A page that must raise no error, and ask for nothing from outside."""
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with browser.new_context(viewport={"width": 900, "height": 640}) as context:
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        page, urls, errors = context.new_page(), [], []
        context.on("request", lambda request: urls.append(request.url))
        page.on("websocket", lambda websocket: urls.append(websocket.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(viewer.page)
        page.add_style_tag(content=".mantine-Notifications-root { display: none }")
        yield page
    own = (viewer.page, viewer.page.replace("http", "ws"), "blob:", "data:", "file:")
    assert [url for url in urls if not url.startswith(own)] == []
    assert errors == []


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def find(page, colour):
    """Return the pixels (x, y) of the 3D canvas that have this colour."""
    url = page.locator("canvas[data-engine]").evaluate("canvas => canvas.toDataURL()")
    image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGBA")
    matches = (abs(np.asarray(image, int) - (*colour, 255)) < SHADING).all(axis=2)
    return np.argwhere(matches)[:, ::-1] * page.viewport_size["height"] / image.height


def shows(page, *colours):
    return all(len(find(page, colour)) > 10 for colour in colours)


def dropdown(page, value):
    return page.locator(f"input[value='{value}']:visible")


def choose(page, old, new):
    dropdown(page, old).click()
    page.get_by_role("option", name=new, exact=True).click()


def test_a_script_written_for_ubigraph_draws(viewer, page):
    api = xmlrpc.client.Server(viewer.client.url).ubigraph
    api.clear()
    style = api.new_vertex_style(0)
    api.set_vertex_style_attribute(style, "size", "2.0")
    api.set_edge_style_attribute(0, "color", "#00ffff")
    api.set_edge_style_attribute(0, "width", "4.0")
    api.set_edge_style_attribute(0, "arrow", "true")
    shapes = ["sphere", "cone", "cube", "dodecahedron", "icosahedron", "octahedron", "torus"]
    for n, shape in enumerate(shapes):
        api.new_vertex_w_id(n)
        api.change_vertex_style(n, style)
        api.set_vertex_attribute(n, "shape", shape)
        api.set_vertex_attribute(n, "label", shape)
    for n in range(len(shapes)):
        api.set_edge_attribute(api.new_edge(n, (n + 1) % len(shapes)), "label", f"edge {n}")
    api.set_vertex_style_attribute(style, "color", "#ffff00")

    expect(page.get_by_text("7 nodes, 7 edges")).to_be_visible()
    wait_until(lambda: shows(page, YELLOW, CYAN))
    expect(page.get_by_role("button", name="Pause")).to_be_hidden()
    expect(page.locator(".tabler-icon-share")).to_have_count(0)
    api.set_vertex_style_attribute(style, "visible", "false")
    wait_until(lambda: not shows(page, YELLOW))
    api.set_edge_style_attribute(0, "arrow", "0")
    api.set_edge_style_attribute(0, "stroke", "none")
    wait_until(lambda: not shows(page, CYAN))
    api.set_edge_style_attribute(0, "arrow_reverse", "1")
    api.set_edge_style_attribute(0, "arrow", "1")
    wait_until(lambda: shows(page, CYAN))
    api.clear(0)
    wait_until(lambda: not shows(page, CYAN))


def test_another_sites_page_may_link_to_the_viewer_but_not_connect(browser, viewer):
    class OtherSite(BaseHTTPRequestHandler):
        def do_GET(self):
            link = f"<a href='{viewer.page}/?websocket=ws://{self.headers['Host']}'>watch</a>"
            self.wfile.write(f"HTTP/1.0 200 OK\nContent-Type: text/html\n\n{link}".encode())

    connect = """url => new Promise(resolve => {
        const socket = new WebSocket(url);
        socket.onopen = socket.onerror = event => resolve(event.type);
    })"""
    socket_url = viewer.page.replace("http", "ws")
    viewer.client.draw([("new_vertex",), ("new_vertex",)])
    viewer.client.flush()
    site = ThreadingHTTPServer(("127.0.0.1", 0), OtherSite)
    with running(site), browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{site.server_port}")
        assert page.evaluate(connect, socket_url) == "error"
        page.get_by_role("link").click(timeout=1000 * PATIENCE_SECONDS)
        expect(page.get_by_text("2 nodes")).to_be_visible(timeout=1000 * PATIENCE_SECONDS)
        assert page.evaluate(connect, socket_url) == "open"


@pytest.fixture
def replay(viewer, tmp_path):
    (log := tmp_path / "search.log").write_text(LOG)
    command = [sys.executable, "-m", "ggp_player", "replay", log, "--url", viewer.client.url]
    with subprocess.Popen([*command, "--rate=10"], stderr=subprocess.DEVNULL) as process:
        yield process
        process.kill()


def test_a_replay_is_drawn_and_obeys_the_controls(page, replay, tmp_path):
    move_box = page.locator(".mantine-NumberInput-input:visible")
    expect(move_box).to_have_value("1")
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    move_box.fill("0")
    wait_until(lambda: shows(page, RED, GREEN, PINK))

    def click_red():
        page.mouse.click(*np.median(find(page, RED), axis=0))
        return page.get_by_text("0.00", exact=True).count()

    wait_until(click_red)
    expect(page.get_by_text("Best moves")).to_have_count(0)
    expect(page.get_by_text("1,234")).to_be_visible()
    expect(page.get_by_text(MARKUP)).to_have_count(2)
    expect(page.locator("#injected")).to_have_count(0)

    expect(dropdown(page, "Whole graph")).to_be_visible()
    page.mouse.move(100, 500)
    page.mouse.down()
    page.mouse.move(130, 500, steps=2)
    page.mouse.up()
    choose(page, "Free", "Follow current node")

    choose(page, "Standard", "Colour-blind")
    wait_until(lambda: shows(page, SAFE_RED) and not shows(page, PINK))
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as HTML").click()
    download.value.save_as(saved := tmp_path / "saved.html")

    choose(page, "10 events a second", "Unpaced")
    page.get_by_role("button", name="Play", exact=True).click()
    assert replay.wait(PATIENCE_SECONDS) == 0
    expect(move_box).to_be_hidden()

    page.goto(saved.as_uri())
    wait_until(lambda: shows(page, SAFE_RED))
    expect(page.get_by_text("Win confidence")).to_be_visible()
    expect(page.get_by_text(MARKUP).first).to_be_visible()
    page.mouse.click(*np.median(find(page, SAFE_RED), axis=0))
    expect(page.get_by_text("0.00", exact=True)).to_be_visible()


def test_the_panel_explains_the_sample_and_fits_a_phone(page, viewer):
    command = [sys.executable, "-m", "ggp_player", "replay", ROOT / "logs" / "sample.log"]
    options = ["--url", viewer.client.url, "--rate=1"]
    with subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL) as process:
        try:
            page.set_viewport_size({"width": 1366, "height": 650})
            expect(page.get_by_text("Win confidence of black")).to_be_in_viewport(ratio=1)
            page.get_by_role("button", name="Pause").click()
            expect(page.get_by_text("Black has 44 discs to white's 20")).to_be_visible()
            page.locator("[data-turn='11']").click()
            expect(page.locator(".piece")).to_have_count(4 + 11)
            expect(page.get_by_text("White to move")).to_be_visible()
            expect(page.get_by_text("black expects")).to_be_visible()
            expect(page.get_by_role("button", name="Play", exact=True)).to_be_in_viewport(ratio=1)
            expect(page.get_by_role("slider")).to_be_in_viewport(ratio=1)
            expect(page.locator("tr", has_text="Best moves").locator("+ tr td").first).to_have_text(
                re.compile("^[a-h][1-8]$")
            )

            heading = re.compile(r"^(At the start|After turn \d+, \w+)$")
            card = page.get_by_text(heading).locator("visible=true").first
            generator = np.random.default_rng(1)

            def click_a_played_node():
                """The line may bend any way. Where the pink is thickest there is a node."""
                pixels = generator.permutation(find(page, PINK))[:500]
                crowds = (abs(pixels - pixels[:, None]).max(axis=2) <= 3).sum(axis=1)
                page.mouse.click(*generator.choice(pixels[crowds >= 0.7 * crowds.max()]))
                # A second click that is still under way would hit whatever has moved there.
                with contextlib.suppress(AssertionError):
                    expect(card).to_be_visible(timeout=8000)
                    return True
                return False

            wait_until(click_a_played_node)
            turn = re.match(r"At the start|After turn (\d+)", card.inner_text())[1]
            expect(page.locator(".piece")).to_have_count(4 + int(turn or 0))
            page.mouse.click(5, 600)
            page.locator("[data-turn='56']").click()
            expect(page.get_by_text("Proven: with best play black gets 100")).to_be_visible()
            expect(page.get_by_text("The player is proving.")).to_be_visible()

            page.set_viewport_size({"width": 360, "height": 740})
            board = page.get_by_label("The board")
            wait_until(lambda: (box := board.bounding_box()) and box["x"] + box["width"] <= 360)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
        finally:
            process.kill()
