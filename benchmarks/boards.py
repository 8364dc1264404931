"""Screenshot the inferred boards of 40 public games, each after a few turns played by clicking."""

import argparse
import base64
import random
import re
import shutil
import tempfile
import threading
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import gdl
from ggp_player.web.server import play_server
from ggp_player.web.settings import PlaySettings

_NOT_ON_A_BOARD = re.compile(
    "aipsrovers|asteroids|beatMania|blocks2|blocksWorld|buttons|colonelBlotto|duplicateState"
    "|factoring|gt_|guess|hanoi|haystack|incredible|maze$|nim|pancakes|pearls|point_grab|rubiks"
    "|ruleDepth|smallest|stateSpace|survival|switches|troublemaker|twisty|untwisty|urmAdd"
)
_TARGETS = (".popover button", ".square.legal, .turning button", ".choices button")
_TURNS, _MOST_CLICKS = 4, 40


def play_by_clicking(page: Page, dice: random.Random) -> int:
    """Return how many turns were played on the board, and the buttons beside it."""
    turn = page.get_by_label("Turn", exact=True)
    for _ in range(_MOST_CLICKS):
        targets = next(filter(None, (page.locator(each).all() for each in _TARGETS)), [])
        if int(turn.input_value()) >= _TURNS or not targets:
            break
        dice.choice(targets).click()
        page.wait_for_timeout(200)
        page.get_by_role("status").filter(has_not_text="…").wait_for()
    return int(turn.input_value())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder of GGP.org's rulesheets")
    parser.add_argument("out", type=Path, help="a folder for the screenshots")
    parser.add_argument("--seed", type=int, default=17)
    args = parser.parse_args()
    games = [
        path for path in sorted(args.corpus.glob("*.kif")) if not _NOT_ON_A_BOARD.match(path.stem)
    ]
    print(f"{len(games)} games are played on a board")
    with (
        tempfile.TemporaryDirectory() as folder,
        play_server(PlaySettings(record_dir=folder)) as server,
        sync_playwright() as playwright,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.port}"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        for path in sorted(random.Random(args.seed).sample(games, 40)):
            fields = {"name": path.name, "content": base64.b64encode(path.read_bytes()).decode()}
            players = {"players": ["human"] * gdl.read(path).seat_count}
            match = page.request.post(f"{site}/api/matches", data=fields | players).json()
            page.goto(f"{site}/matches/{match['id']}")
            page.get_by_role("status").wait_for()
            print(path.stem, play_by_clicking(page, random.Random(args.seed)), flush=True)
            page.screenshot(path=args.out / f"{path.stem}.png")
        server.shutdown()


if __name__ == "__main__":
    main()
