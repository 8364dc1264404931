import contextlib
import json
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from support import ROOT, ggp_json, running

from ggp_player.errors import UsageError
from ggp_player.tournaments.director import directing
from ggp_player.tournaments.entries import read_tournament
from ggp_player.tournaments.live import live_page
from ggp_player.tournaments.pages import Pages

AUCTION = """
    (role a) (role b) (amount 10) (amount 20) (amount 30) (init (step 0)) (after 0 1) (after 1 2)
    (<= (legal ?r (bid ?n)) (role ?r) (amount ?n))
    (<= (next (step ?y)) (true (step ?x)) (after ?x ?y))
    (<= (next (offered ?r ?n)) (does ?r (bid ?n)))
    (<= (goal ?r ?n) (true (offered ?r ?n)))
    (<= terminal (true (step 2)))
"""
SEALED = AUCTION + "(<= (sees ?r nothing) (role ?r))"
HOSTILE = '=<img src=x onerror="document.title=1">\x1b[2J/../x'


class Bidder(BaseHTTPRequestHandler):
    """A remote player that always bids the same, and is busy until its match is ended."""

    def do_POST(self):
        own = self.server
        text = self.rfile.read(int(self.headers["Content-Length"])).decode().lower()
        kind, match_id = re.findall(r"[^\s()]+", text)[:2]
        reply = "done"
        if own.match not in (None, match_id):
            reply = "busy"
        elif kind == "start":
            own.match, reply = match_id, "ready"
        elif kind == "play":
            own.plays += 1
            if own.plays == own.stops_at:
                own.has_stopped.set()
                own.go_on.wait()
                return
            reply = f"(bid {own.bid})"
        else:
            own.match = None
        self.wfile.write(f"HTTP/1.0 200 OK\n\n{reply}".encode())


@pytest.fixture
def bidder():
    """At the move `stops_at` it waits for `go_on`, and then hangs up."""
    with contextlib.ExitStack() as stack:

        def start(bid, stops_at=None):
            own = ThreadingHTTPServer(("127.0.0.1", 0), Bidder)
            vars(own).update(bid=bid, stops_at=stops_at, plays=0, match=None)
            own.has_stopped, own.go_on = threading.Event(), threading.Event()
            own.url = f"http://127.0.0.1:{own.server_port}"
            stack.enter_context(running(own))
            stack.callback(own.go_on.set)
            return own

        yield start


@pytest.fixture
def nobody():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{silent.getsockname()[1]}"


def write(folder, players, rules=AUCTION, **settings):
    (folder / "auction.kif").write_text(rules)
    settings = {"games": ["auction.kif"], "play_clock": 60, **settings}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    if isinstance(players, dict):
        lines += ["[players]", *(f'{json.dumps(n)} = "{spec}"' for n, spec in players.items())]
    else:
        lines.append(f"players = {json.dumps(players)}")
    (folder / "cup.toml").write_text("\n".join(lines))
    return folder / "cup.toml"


def opened(file):
    return directing(read_tournament(file), file.parent / "out")


def hold(file):
    with opened(file) as director, Pages(director) as pages:
        director.call_the_roll()
        director.run(1)
        pages.publish()
        return [row[:3] for row in director.table()]


def records(folder):
    return (folder / "out/records/matches.jsonl").read_text().splitlines()


def fetch(url, **options):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, **options)) as reply:
            return reply.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code


@pytest.mark.slow
def test_forfeits_stand_until_the_matches_can_be_played(tmp_path, bidder, nobody):
    low, high = bidder(10).url, bidder(20).url
    forfeited = [(1, "High", 4), (2, "Low", 2), (3, "Late", 0)]
    assert hold(write(tmp_path, {"Low": low, "High": high, "Late": nobody})) == forfeited
    gone_home = {"Low": f"{nobody}/low", "High": f"{nobody}/high", "Late": nobody}
    assert hold(write(tmp_path, gone_home)) == forfeited
    before = records(tmp_path)

    back = {"Late": bidder(20).url, "High": high, "Low": low}
    assert hold(write(tmp_path, back)) == [(1, "High", 3), (1, "Late", 3), (3, "Low", 0)]
    assert (records(tmp_path)[:2], len(records(tmp_path))) == (before, 6)
    with pytest.raises(UsageError, match="Late has entered this tournament"):
        hold(write(tmp_path, {"Low": low, "High": high}))


def test_one_who_leaves_a_match_has_lost_it_for_good(tmp_path, bidder):
    leaver = bidder(30, stops_at=2)
    leaver.go_on.set()
    file = write(tmp_path, {"Leaver": leaver.url, "Low": bidder(10).url})
    assert hold(file) == hold(file) == [(1, "Leaver", 1), (1, "Low", 1)]
    assert leaver.plays == 4
    assert "Forfeited" in (tmp_path / "out/games/1.html").read_text()


@pytest.mark.slow
def test_a_swiss_pairs_by_points_and_gives_the_lowest_a_bye(tmp_path, bidder):
    players = {f"bids {bid}": bidder(bid).url for bid in (10, 20, 30)}
    table = hold(write(tmp_path, players, swiss=2))
    (first,), (second,) = json.loads((tmp_path / "out/tournament.json").read_text())["byes"]
    assert second == min({0, 1, 2} - {first})
    assert sum(points for *_, points in table) == 8
    whole = hold(write(tmp_path, players, swiss=3))
    assert whole == [(1, "bids 30", 6), (2, "bids 20", 4), (3, "bids 10", 2)]


def test_an_absent_entrant_earns_nothing_in_a_swiss(tmp_path, bidder, nobody):
    players = {"A": bidder(10).url, "B": f"{nobody}/b", "C": nobody}
    assert hold(write(tmp_path, players, swiss=3)) == [(1, "A", 6), (2, "B", 0), (2, "C", 0)]


@pytest.mark.slow
def test_it_goes_on_after_a_kill_with_an_entrant_that_has_moved(tmp_path, bidder):
    stuck = bidder(30, stops_at=3)
    players = {"Top": stuck.url, "Mid": bidder(20).url, "Low": bidder(10).url}
    arguments = ["tournament", write(tmp_path, players), "--out", tmp_path / "out", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "ggp_player", *arguments]) as run:
        try:
            assert stuck.has_stopped.wait(60)
            with pytest.raises(UsageError, match="already running"):
                hold(tmp_path / "cup.toml")
            jobs = psutil.Process(run.pid).children(recursive=True)
        finally:
            run.kill()
    before = records(tmp_path)
    assert before and jobs and stuck.match
    for job in jobs:
        with contextlib.suppress(psutil.NoSuchProcess):
            while job.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.05)

    write(tmp_path, players | {"Low": bidder(10).url})
    table = [(row["rank"], row["name"], row["points"]) for row in ggp_json(*arguments)["standings"]]
    assert table == [(1, "Top", 4), (2, "Mid", 2), (3, "Low", 0)]
    assert (records(tmp_path)[: len(before)], len(records(tmp_path))) == (before, 6)


@pytest.mark.parametrize("rules", [AUCTION, SEALED], ids=["open", "hidden"])
def test_the_live_page_only_shows_and_keeps_secrets(tmp_path, bidder, rules):
    slow = bidder(30, stops_at=4)
    file = write(tmp_path, {"Slow": slow.url, "Quick": bidder(10).url}, rules)
    with (
        opened(file) as director,
        live_page(director, "127.0.0.1", 0) as url,
        ThreadPoolExecutor(1) as thread,
        contextlib.ExitStack() as stack,
    ):
        stack.callback(slow.go_on.set)
        thread.submit(director.run, 1)
        assert slow.has_stopped.wait(60)
        while "turn 2" not in (page := fetch(url)):
            time.sleep(0.05)
        assert "1 of 2 matches" in page
        board = re.search(r"<figure>.*</figure>", page, re.DOTALL)[0]
        assert ("30" in board) == ("games/1.html" in page) == (rules == AUCTION)
        assert (fetch(f"{url}games/1.html") == 404) == (rules == SEALED)
        assert fetch(f"{url}records/matches.jsonl") == 404
        assert fetch(url, data=b"") == 405
        assert fetch(url, headers={"Host": "other.example"}) == 403
        assert fetch(url, headers={"Origin": "http://other.example"}) == 403


@pytest.mark.slow
def test_each_result_on_the_site_opens_its_game(tmp_path, bidder, browser):
    remote = bidder(30)
    hold(write(tmp_path, {HOSTILE: bidder(20).url, "": remote.url}, title="<i>Cup"))
    site = (tmp_path / "out").rename(tmp_path / "moved")
    for path in filter(lambda path: path.is_file(), site.rglob("*")):
        assert not re.search(rf"127\.0\.0\.1|\x1b\[2J.*</|{tmp_path}", path.read_text())
    assert (site / "standings.csv").read_text().splitlines()[2].startswith("2,\"'=<img")

    page = browser.new_page()
    page.goto((site / "index.html").as_uri())
    names = page.locator("#table td.name").all_inner_texts()
    assert names == ["Entrant 2", HOSTILE.replace("\x1b", r"\x1b")]
    assert (page.title(), page.locator("img, i, script").count()) == ("<i>Cup", 0)
    assert page.locator(".results a").all_inner_texts() == ["0\N{EN DASH}1"] * 2
    page.locator(".results a").last.click()
    page.get_by_label("Last").click()
    assert "Turn 2: bid 30, bid 20" in page.locator(".game-player").inner_text()


def test_a_name_that_is_a_spec_loses_its_folders(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import ggp_player\nclass Mine(ggp_player.Player):\n    def choose(self, state, clock): ..."
    )
    with opened(write(tmp_path, ["mine.py:Mine", "random", "A/B=random"])) as director:
        assert [row.name for row in director.table()] == ["mine.py:Mine", "random", "A/B"]


def test_each_opening_is_played_from_both_sides(tmp_path):
    (tmp_path / "lines.txt").write_text("(mark 1 1)\n(mark 2 2)\n(mark 1 2)\n")
    file = write(tmp_path, ["random", "random"], games=["tictactoe"], openings="lines.txt")
    with opened(file) as director:
        assert director.design.matches == 6


def test_a_stored_tournament_of_format_1_goes_on(tmp_path, nobody):
    shutil.copytree(ROOT / "tests/stored/tournament-1", tmp_path / "out")
    file = write(tmp_path, {"A": f"{nobody}/a", "B": f"{nobody}/b", "C": nobody}, swiss=3)
    assert hold(file) == [(1, "A", 6), (2, "B", 4), (3, "C", 0)]


@pytest.mark.parametrize("name", ["index.html", "games/1.html", "tournament.json"])
def test_a_users_file_is_left_alone(tmp_path, name):
    (tmp_path / "out/games").mkdir(parents=True)
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(UsageError, match="left alone"):
        hold(write(tmp_path, ["random", "random"]))
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_a_later_format_is_refused(tmp_path, nobody):
    file = write(tmp_path, {"A": "random", "B": nobody})
    assert hold(file) == [(1, "A", 2), (2, "B", 0)]
    (tmp_path / "out/tournament.json").write_text('{"formatVersion": 99, "settings": {}}')
    with pytest.raises(UsageError, match="upgrade"):
        hold(file)
