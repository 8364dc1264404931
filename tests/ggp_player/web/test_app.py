"""What `ggp play` accepts and refuses, through its routes and its settings."""

import base64
import contextlib
import json
import shutil
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from support import ROOT, bundled, ggp, running, scripted_player, serving

import gdl
from ggp_player.errors import UsageError
from ggp_player.web import thumbnails
from ggp_player.web.app import create_app
from ggp_player.web.seats import HUMAN, AllowedPlayers
from ggp_player.web.server import play_server
from ggp_player.web.settings import PlaySettings, read_settings
from ggp_player.web.store import SessionStore

TWO_PEOPLE = {"game": "tictactoe", "players": ["human", "human"]}


@pytest.fixture
def open_site(tmp_path, kernels):
    stores = []

    def open_site(*trusted, seed=None):
        stores.append(SessionStore(tmp_path / "matches", AllowedPlayers(trusted), seed))
        return create_app(stores[-1], PlaySettings()).test_client()

    yield open_site
    for store in stores:
        store.close()


@pytest.fixture
def site(open_site):
    return open_site()


def start(site, fields=TWO_PEOPLE):
    return f"/api/matches/{site.post('/api/matches', json=fields).json['id']}"


def file(name, text):
    return {"name": name, "content": base64.b64encode(text.encode()).decode()}


def open_record(site, fields):
    content = base64.b64encode(json.dumps(fields).encode()).decode()
    return site.post("/api/records", json={"name": "match.json", "content": content})


def view_when(site, match, condition):
    deadline, view = time.monotonic() + 60, site.get(match).json
    while not condition(view):
        assert time.monotonic() < deadline, view
        view = site.get(match, query_string={"after": view["version"]}).json
    return view


def move(site, match, text):
    view = view_when(site, match, lambda view: view["asked"])
    fields = {"stamp": view["stamp"], "seat": view["asked"]["seat"], "move": text}
    answer = site.post(f"{match}/move", json=fields)
    if answer.status_code == 200:
        view_when(site, match, lambda later: later["turns"] > view["turns"])
    return answer


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://example.com"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.example.com"},
    ],
)
def test_other_sites_can_neither_act_nor_look(site, headers):
    assert site.post("/api/matches", json=TWO_PEOPLE, headers=headers).status_code == 403
    assert site.get("/api/lobby", headers=headers).status_code == 403
    assert site.get("/api/lobby").json["recent"] == []


def test_a_form_cannot_post_and_no_page_can_frame_ours(site):
    form = site.post("/api/matches", data=json.dumps(TWO_PEOPLE), content_type="text/plain")
    assert form.status_code == 415
    assert "frame-ancestors 'none'" in site.get("/").headers["Content-Security-Policy"]


def test_a_stale_or_illegal_move_changes_nothing(site):
    match = start(site)
    stamp = site.get(match).json["stamp"]
    move(site, match, "(mark 1 1)")
    stale = site.post(f"{match}/move", json={"stamp": stamp, "seat": 1, "move": "(mark 2 2)"})
    assert (stale.status_code, "another tab" in stale.json["error"]) == (409, True)
    assert move(site, match, "(mark 1 1)").json["error"] == "(mark 1 1) is not legal for oplayer"
    assert site.get(f"{match}/record").json["moves"] == [["(mark 1 1)", "noop"]]


@pytest.mark.slow
def test_code_runs_only_if_the_command_line_named_it(open_site, tmp_path):
    mark, spec = tmp_path / "ran", f"{tmp_path / 'my.py'}:Mine"
    (tmp_path / "my.py").write_text(
        f"open({str(mark)!r}, 'w').close()\n"
        "from ggp_player.players import Player\n"
        "class Mine(Player):\n"
        "    def choose(self, state, clock): return 1 / 0\n"
    )
    site = open_site()
    for named in (
        spec,
        f"uct:select={spec}",
        "uct:select=a://my.py:f",
        f"greedy:weights={tmp_path / 'my.txt'}",
    ):
        answer = site.post("/api/matches", json=TWO_PEOPLE | {"players": [named, "human"]})
        assert "cannot name your own files" in answer.json["error"]
    record = site.get(f"{start(site)}/record").json | {"playerNamesFromHost": [spec, "http://x:1"]}
    opened = site.get(f"/api/matches/{open_record(site, record).json['id']}").json
    assert [seat["spec"] for seat in opened["seats"]] == ["human", "human"]
    assert not mark.exists()

    site = open_site(spec)
    match = start(site, TWO_PEOPLE | {"players": [spec, "human"]})
    assert "ZeroDivisionError" in view_when(site, match, lambda view: view["isPaused"])["notice"]
    site.post(f"{match}/players", json={"players": ["random", "random"]})
    assert view_when(site, match, lambda view: view["isOver"])["turns"] >= 5


def test_a_hint_and_an_undo_against_the_computer(site):
    match = start(site, TWO_PEOPLE | {"players": ["human", "uct:iterations=50"]})
    move(site, match, "(mark 1 1)")
    view = view_when(site, match, lambda view: view["turns"] == 2)
    assert view["search"]["seat"] == 1
    assert view["search"]["effort"] == f"playing out, {view['search']['playouts']} playouts"
    site.post(f"{match}/hint", json={"stamp": view["stamp"]})
    hint = view_when(site, match, lambda view: view["hint"])["hint"]
    assert hint["text"] in [each["text"] for each in view["asked"]["moves"]]
    assert site.post(f"{match}/undo", json={"stamp": view["stamp"]}).json["turns"] == 0
    move(site, match, "(mark 2 2)")
    view_when(site, match, lambda view: view["turns"] == 2)
    record = site.get(f"{match}/record").json
    assert record["moves"][0] == ["(mark 2 2)", "noop"]
    assert len(record["states"]) == len(record["errors"]) == len(record["searches"]) + 1 == 3


def test_an_undo_while_the_computer_thinks_drops_its_move(site):
    fields = {"game": "connect_four", "players": ["human", "uct"], "playClock": 3600}
    match = start(site, fields)
    view = view_when(site, match, lambda view: view["asked"])
    first = {"stamp": view["stamp"], "seat": 0, "move": view["asked"]["moves"][0]["text"]}
    site.post(f"{match}/move", json=first)
    view = view_when(site, match, lambda view: view["activity"].startswith("Thinking"))
    site.post(f"{match}/undo", json={"stamp": view["stamp"]})
    view = view_when(site, match, lambda view: view["activity"].startswith("Preparing"))
    assert (view["turns"], view["notice"], view["search"]) == (0, "", None)


def test_games_in_a_row_are_tallied(site):
    match = start(site, TWO_PEOPLE | {"players": ["random", "random"], "games": 3})
    first, second = view_when(site, match, lambda v: v["series"]["played"] == 3)["series"]["tally"]
    assert first["wins"] + first["draws"] + second["wins"] == 3


@pytest.mark.slow
def test_a_remote_player_follows_an_undo(site):
    with serving("random") as server:
        match = start(site, TWO_PEOPLE | {"players": ["human", server.url]})
        for square in ("1 1", "2 2"):
            move(site, match, f"(mark {square})")
            view = view_when(site, match, lambda view: view["turns"] == 2)
            assert (view["notice"], view["played"][0]["text"]) == ("", f"(mark {square})")
            site.post(f"{match}/undo", json={"stamp": view["stamp"]})


def test_records_of_the_first_release_open_and_damaged_ones_are_explained(site):
    record = json.loads(next((ROOT / "tests" / "stored").glob("*record*.json")).read_text())
    view = site.get(f"/api/matches/{open_record(site, record).json['id']}").json
    assert (view["turns"], view["isOver"]) == (len(record["moves"]), True)
    assert "damaged moves" in open_record(site, record | {"moves": 7}).json["error"]
    repeated = record | {"moves": record["moves"][:1] * 2}
    view = site.get(f"/api/matches/{open_record(site, repeated).json['id']}").json
    assert (view["turns"], "is not legal" in view["notice"]) == (1, True)


def test_a_records_player_is_seated_as_it_was_or_said_to_be_gone(site):
    line = (ROOT / "tests/stored/experiment-2-uct/matches.jsonl").read_text().splitlines()[0]

    def opened(text):
        view = site.get(f"/api/matches/{open_record(site, json.loads(text)).json['id']}").json
        return view["seats"][0]["spec"], view["seats"][0]["player"], view["notice"]

    assert opened(line) == ("uct:iterations=20", "uct:iterations=20", "")
    spec, player, notice = opened(line.replace("cutoff=0", "cutoff=4"))
    assert (spec, player) == ("human", "uct:iterations=20,cutoff=4")
    assert "`cutoff` has been removed" in notice


def test_a_session_that_was_closed_comes_back(site):
    first = start(site)
    move(site, first, "(mark 1 1)")
    for _ in range(4):
        start(site)
    assert move(site, first, "(mark 2 2)").status_code == 200
    assert site.get("/api/matches/..%2Fsecret").status_code == 404


def finished(site):
    match = start(site)
    for square in ("1,1", "2,1", "1,2", "2,2", "1,3"):
        move(site, match, square)
    return match


def test_a_finished_record_never_changes(open_site, tmp_path):
    site = open_site()
    match = finished(site)
    (path,) = (tmp_path / "matches").glob("*.json")
    before = path.read_bytes(), path.stat().st_mtime_ns
    undone = site.post(f"{match}/undo", json={"stamp": site.get(match).json["stamp"]}).json
    seated = site.post(f"{match}/players", json={"players": ["human", "random"]}).json
    branch = open_site().post(f"{match}/branch", json={"turn": 2}).json
    assert [view["turns"] for view in (undone, seated, branch)] == [4, 0, 2]
    assert len({path.stem, undone["id"], seated["id"], branch["id"]}) == 4
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    assert "no turn 6" in site.post(f"{match}/branch", json={"turn": 6}).json["error"]


def test_a_tally_outlives_the_server_and_counts_one_pairing(open_site):
    site = open_site()
    match = start(site, TWO_PEOPLE | {"players": ["random", "random"], "games": 100_000})
    view_when(site, match, lambda view: view["series"]["played"] > 1)
    site.post(f"{match}/players", json={"players": ["minimax", "random"]})
    view_when(site, match, lambda view: view["series"]["played"] > view["series"]["others"] + 1)
    site.post(f"{match}/pause", json={"paused": True})
    series = view_when(site, match, lambda view: not view["activity"])["series"]
    first = series["tally"][0]
    assert series["others"] > 1
    assert first["wins"] + first["draws"] + first["losses"] == series["played"] - series["others"]
    assert open_site().get(match).json["series"] == series


def test_a_series_of_the_first_format_opens(open_site, tmp_path):
    shutil.copytree(ROOT / "tests" / "stored" / "series-1", tmp_path / "matches")
    site = open_site()
    (page,) = {each["page"] for each in site.get("/api/lobby").json["recent"]} - {
        path.stem for path in (tmp_path / "matches").iterdir()
    }
    assert site.get(f"/api/matches/{page}").json["series"]["played"] == 2


def test_an_uploaded_board_is_used_and_the_rules_warnings_are_given(site):
    board = {"board": {"fluent": "cell", "columns": [1, 2, 3], "rows": [3, 2, 1], "style": "felt"}}
    rules = file("mine.kif", bundled("tictactoe").rulesheet.kif + "\n(<= terminal missing)")
    fields = rules | {"board": file("mine.board.json", json.dumps(board))}
    assert "nothing defines missing" in site.post("/api/rules", json=fields).json["warnings"][0]
    match = start(site, fields | {"players": ["human", "human"]})
    assert site.get(match).json["board"]["style"] == "felt"
    copy = fields | file("copy.kif", bundled("tictactoe").rulesheet.kif)
    start(site, copy | {"players": ["human", "human"]})
    assert site.get(start(site)).json["board"]["style"] == "paper"
    broken = rules | {"board": file("mine.board.json", "{")}
    assert "mine.board.json" in site.post("/api/rules", json=broken).json["error"]


def test_flags_override_a_settings_file_and_its_mistakes_are_named(tmp_path):
    path = tmp_path / "play.json"
    path.write_text('{"game": "othello", "players": ["uct", "greedy"], "games": 3}', "utf-8-sig")
    settings = read_settings(path, games=5, seed=None)
    assert (settings.game, settings.players, settings.games) == ("othello", ("uct", "greedy"), 5)
    path.write_text('{"gmes": 3}')
    with pytest.raises(UsageError, match=r"play\.json: .*did you mean 'games'"):
        read_settings(path)
    path.write_text('{"games": "3"}')
    result = ggp("play", "--settings", path, "--no-browser")
    assert (result.returncode, "games must be a whole number" in result.stderr) == (1, True)


def test_a_board_beside_the_rules_is_used_and_outlives_the_server(tmp_path, open_site):
    (rules := tmp_path / "mine.kif").write_text(bundled("tictactoe").rulesheet.kif + "(mine)")
    board = {"fluent": "cell", "columns": [1, 2, 3], "rows": [3, 2, 1], "style": "felt"}
    rules.with_suffix(".board.json").write_text(json.dumps({"board": board}))
    store = SessionStore(tmp_path / "matches", AllowedPlayers([]))
    store.adopt_board(gdl.read(rules))
    session = store.start(gdl.read(rules), [HUMAN, HUMAN], 1.0)
    store.close()
    assert open_site().get(f"/api/matches/{session.id}").json["board"]["style"] == "felt"

    rules.with_suffix(".board.json").write_text('{"board": {"fluent": "cell", "columns": [1]}}')
    with pytest.raises(UsageError, match=r"mine\.board\.json: `rows` must be a list"):
        store.adopt_board(gdl.read(rules))


def test_a_record_without_rules_takes_those_of_an_open_match(site):
    samples = ROOT / "tests" / "records"
    fields = json.loads((samples / "ggp_base_match.json").read_text())
    assert "ggp play RULESHEET --record FILE" in open_record(site, fields).json["error"]
    rules = base64.b64encode((samples / "sticks.kif").read_bytes()).decode()
    start(site, {"name": "sticks.kif", "content": rules, "players": ["human", "human"]})
    match = f"/api/matches/{open_record(site, {'data': fields}).json['id']}"
    assert site.get(match).json["turns"] == 2
    assert json.loads(site.get(f"{match}/record").data)["goalValues"] == [0, 100]


def test_a_record_without_rules_takes_those_of_a_bundled_game_of_its_name(site):
    fields = {"gameMetaURL": "http://games.invalid/games/ticTacToe/v0/"}
    opened = open_record(site, fields | {"moves": [["( mark 2 2 )", "noop"]]})
    assert site.get(f"/api/matches/{opened.json['id']}").json["turns"] == 1
    assert "in turn 1" in open_record(site, fields | {"moves": [["noop", "noop"]]}).json["error"]


def test_the_game_gives_the_rules_of_a_record_without_them(tmp_path, kernels):
    samples = ROOT / "tests" / "records"
    game, record = str(samples / "sticks.kif"), str(samples / "ggp_base_match.json")
    with play_server(PlaySettings(game=game, record=record, record_dir=str(tmp_path))):
        (saved,) = tmp_path.glob("*.json")
    assert json.loads(saved.read_text())["moves"] == [["(take 1)", "noop"], ["noop", "(take 2)"]]


def test_nothing_hidden_is_sent_before_the_end(site):
    def views_of(seed):
        fields = {"game": "liars_dice", "players": ["human", "random"], "seed": seed}
        match = start(site, fields)
        view_when(site, match, lambda view: view["asked"])
        site.post(f"{match}/hint", json={"stamp": site.get(match).json["stamp"]})
        view = view_when(site, match, lambda view: view["hint"])
        for path in ("record", "search", "why?atom=(true (die second ?x))"):
            assert "would show what is hidden" in site.get(f"{match}/{path}").text
        assert not view["canUndo"]
        refusal = site.post(f"{match}/branch", json={"stamp": view["stamp"], "turn": 1})
        assert "would show what is hidden" in refusal.text
        during = json.dumps([view, site.get(f"{match}?turn=0").json])
        move(site, match, "(bid 2 6)")
        view_when(site, match, lambda view: view["isOver"])
        return during, json.dumps(site.get(match).json), site.get(f"{match}/record").json

    during, after, record = views_of(1)
    own, other = gdl.parse_term(record["moves"][0][2]).args
    assert f'["die", "first", "{own}"]' in during
    assert '"die", "second"' not in during
    assert "(roll" not in during
    assert f'["die", "second", "{other}"]' in after


def finished_with_dice(site):
    """After a first roll comes the person's only choice, and then two rolls of a hundred faces."""
    rules = """
        (role you) (role random) (init (step 0)) (goal you 100) (goal random 0)
        (digit 0) (digit 1) (digit 2) (digit 3) (digit 4) (digit 5) (digit 6) (digit 7) (digit 8)
        (digit 9) (side left) (side right) (after 0 1) (after 1 2) (after 2 3) (after 3 4)
        (<= (legal you (go ?side)) (true (step 1)) (side ?side))
        (<= (legal you wait) (not (true (step 1)))) (<= (legal random wait) (true (step 1)))
        (<= (legal random (roll ?a ?b)) (not (true (step 1))) (digit ?a) (digit ?b))
        (<= (next (step ?m)) (true (step ?n)) (after ?n ?m)) (<= terminal (true (step 4)))
    """
    content = base64.b64encode(rules.encode()).decode()
    match = start(site, {"name": "dice.kif", "content": content, "players": ["human"]})
    return match, rolls_to_the_end(site, match)


def rolls_to_the_end(site, match):
    move(site, match, "(go left)")
    view_when(site, match, lambda view: view["isOver"])
    return str(site.get(f"{match}/record").json["moves"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("action", "turn"), [("branch", 0), ("branch", 1), ("players", 0), ("undo", 1)]
)
def test_each_match_begun_from_a_finished_one_has_dice_of_its_own(open_site, action, turn):
    site = open_site(seed=1)
    match, first = finished_with_dice(site)
    fields = {"turn": turn, "players": ["human"], "stamp": site.get(match).json["stamp"]}
    again = [site.post(f"{match}/{action}", json=fields).json["id"] for _ in range(2)]
    assert len({first, *(rolls_to_the_end(site, f"/api/matches/{each}") for each in again)}) == 3


def test_a_person_cannot_go_back_once_the_secrets_are_shown(site):
    match = start(site, {"game": "liars_dice", "players": ["human", "random"]})
    move(site, match, "(bid 2 6)")
    view = view_when(site, match, lambda view: view["isOver"])
    assert not view["canUndo"]
    for action in ("undo", "branch", "players"):
        fields = {"stamp": view["stamp"], "turn": 1, "players": ["random", "human"]}
        assert "has been shown" in site.post(f"{match}/{action}", json=fields).json["error"]
    watched = site.post(f"{match}/players", json={"turn": 1, "players": ["random", "random"]})
    assert watched.json["turns"] == 1


def test_a_reopened_match_keeps_its_clock_unless_the_owner_gives_one(open_site, tmp_path):
    site = open_site()
    match = start(site, TWO_PEOPLE | {"playClock": 7})
    record = site.get(f"{match}/record").json
    copy = f"/api/matches/{open_record(site, record).json['id']}"
    assert [open_site().get(f"{each}/record").json["playClock"] for each in (match, copy)] == [7, 7]
    (path := tmp_path / "saved.json").write_text(json.dumps(record))
    for given, kept in [(None, 7), (1, 1)]:
        folder = tmp_path / f"clock {given}"
        with play_server(PlaySettings(record=str(path), play_clock=given, record_dir=str(folder))):
            (saved,) = folder.glob("*.json")
        assert json.loads(saved.read_text())["playClock"] == kept


@pytest.mark.slow
def test_beyond_loopback_a_page_seats_only_the_addresses_that_the_owner_named(tmp_path, kernels):
    with serving("random") as named, scripted_player(replies := ["ready"]) as other:
        settings = PlaySettings(host="0.0.0.0", remotes=[named.url], record_dir=str(tmp_path))
        with play_server(settings) as server:
            site = server.app.test_client()
            assert named.url.rstrip("/") in site.get("/api/lobby").json["players"]
            match = start(site, TWO_PEOPLE | {"players": ["human", f"{named.url}/"]})
            move(site, match, "(mark 1 1)")
            view_when(site, match, lambda view: view["turns"] == 2)
            for address in (other, other.upper(), f"{named.url}/admin"):
                for route in ("/api/matches", f"{match}/players"):
                    answer = site.post(route, json=TWO_PEOPLE | {"players": ["human", address]})
                    assert "as a --remote" in answer.json["error"]
    assert replies == ["ready"]


@contextlib.contextmanager
def no_player(answer):
    """Yield the address of a server that gives the same bytes to every request."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(answer)

    with running(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        yield f"http://127.0.0.1:{server.server_port}"


@pytest.mark.parametrize("game", ["tictactoe", "liars_dice"])
@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.0 200 OK\n\nswordfish",
        b"HTTP/1.0 200 OK\n\nswordfish is ((",
        b"HTTP/1.0 403 Forbidden\n\nswordfish",
        b"swordfish 2.0\r\n",
    ],
)
def test_a_reply_that_is_no_legal_move_is_shown_only_in_the_terminal(
    site, tmp_path, caplog, game, answer
):
    with no_player(answer) as address:
        match = start(site, {"game": game, "players": [address, "random"]})
        view = view_when(site, match, lambda view: view["isPaused"] or view["isOver"])
    assert view["isOver"] or view["notice"].endswith("The terminal says more.")
    shown = [site.get(path).text for path in (match, f"{match}/record", "/api/lobby")]
    shown += [path.read_text() for path in (tmp_path / "matches").glob("*.json")]
    assert "swordfish" not in "".join(shown).lower()
    assert "swordfish" in caplog.text


STUCK = """
import os, pathlib
from ggp_player.players import Player

def spin(*_):
    pathlib.Path(__file__).with_name(f"{os.getpid()}.pid").touch()
    while True: pass

class First(Player):
    def choose(self, state, clock):
        pathlib.Path(__file__).with_name(f"{os.getpid()}.pid").touch()
        return self.game.legal_moves(state, self.role)[0]

class Choosing(First): choose = spin
class Starting(First): __init__ = spin
class Observing(First): observe = spin
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Choosing", "Starting", "Observing"])
def test_replacing_a_player_that_never_returns_frees_the_match_and_the_core(
    open_site, tmp_path, name
):
    (tmp_path / "stuck.py").write_text(STUCK)
    site = open_site(spec := f"{tmp_path / 'stuck.py'}:{name}")
    match, deadline = start(site, TWO_PEOPLE | {"players": ["random", spec]}), time.time() + 60
    while not (marks := list(tmp_path.glob("*.pid"))):
        assert time.time() < deadline
        time.sleep(0.05)
    site.post(f"{match}/players", json={"players": ["random", "random"]})
    assert view_when(site, match, lambda view: view["isOver"] or view["isPaused"])["notice"] == ""
    assert not psutil.pid_exists(int(marks[0].stem))


@pytest.mark.slow
def test_a_users_player_keeps_its_process_through_a_series(open_site, tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    site = open_site(spec := f"{tmp_path / 'stuck.py'}:First")
    match = start(site, TWO_PEOPLE | {"players": [spec, "random"], "games": 3})
    view = view_when(site, match, lambda view: view["series"]["played"] == 3)
    assert view["played"][0]["text"] == "(mark 1 1)"
    assert len(list(tmp_path.glob("*.pid"))) == 1


def test_own_rules_stay_in_their_folder_and_no_version_is_lost(site, tmp_path):
    names = [
        site.post("/api/games", json=file(name, text)).json["name"]
        for name, text in [("../../a b.kif", "(role one)"), ("a b.kif", "(role two"), ("..", "x")]
    ]
    assert names[:2] == ["a_b.kif"] * 2
    own = [game for game in site.get("/api/lobby").json["games"] if game.get("isOwn")]
    assert {game["name"]: game["hasErrors"] for game in own} == dict.fromkeys(names, True)
    assert site.get("/api/games/a_b.kif").json["text"] == "(role two"
    site.post("/api/games/a_b.kif/remove", json={})
    assert site.get("/api/games/a_b.kif").status_code == 400
    kept = {path.read_text() for path in (tmp_path / "matches" / "games").rglob("*.kif")}
    assert kept == {"(role one)", "(role two", "x"}


def test_an_analysis_in_fog_is_of_what_the_person_knows(site):
    match = start(site, {"game": "kuhn_poker", "players": ["human", "random"]})
    view = view_when(site, match, lambda view: view["asked"])
    site.post(f"{match}/analyse", json={"turn": view["turn"]})
    view = view_when(site, match, lambda view: view["analysis"] and not view["isAnalysing"])
    (card,) = (each["term"][2] for each in view["fluents"] if each["term"][0] == "holds")
    # Kuhn's equilibrium is worth -1, -1/3 and 7/6 chips with these cards. A chip is 25 points.
    low, high = {"jack": (24, 26), "queen": (40, 43), "king": (78, 81)}[card]
    assert low < view["analysis"]["confidence"] < high


@pytest.mark.parametrize("seconds", [0, "fast", None, 1e9])
def test_a_clock_out_of_range_is_refused(site, seconds):
    answer = site.post(f"{start(site)}/clock", json={"playClock": seconds})
    assert "seconds a move" in answer.json["error"]


def test_in_fog_what_another_is_seen_to_do_is_listed_as_its_move(site):
    match = start(site, {"game": "kuhn_poker", "players": ["random", "human"]})
    view = view_when(site, match, lambda view: view["asked"])
    card, deed = view["played"]
    assert card["written"] in ("Card: jack", "Card: queen", "Card: king")
    assert (deed["seat"], deed["written"], view["asked"]["wanted"]) in (
        (0, "Check", "Bet or check"),
        (0, "Bet", "Call or fold"),
    )


@pytest.mark.slow
def test_the_evaluation_is_exact_where_a_solver_knows_the_game(site):
    match = start(site, {"game": "yahtzee", "players": ["human"]})
    turn = view_when(site, match, lambda view: view["asked"])["turn"]
    site.post(f"{match}/analyse", json={"turn": turn})
    analysis = view_when(site, match, lambda view: view["analysis"])["analysis"]
    # Best play scores 254.6 on average, and five points make a goal. Random play scores under 50.
    assert analysis["isProven"]
    assert analysis["confidence"] > 45


def test_a_games_picture_is_drawn_once_for_each_version_of_its_rules(
    open_site, monkeypatch, tmp_path
):
    def picture(text):
        site = open_site()
        return site.get(
            f"/pictures/{site.post('/api/games', json=file('a', text)).json['name']}.svg"
        )

    drawn, rules = [], f"; {tmp_path}\n{(ROOT / 'games' / 'tictactoe.kif').read_text()}"
    load = thumbnails.load_at_once
    monkeypatch.setattr(thumbnails, "load_at_once", lambda each: drawn.append(each) or load(each))
    assert b"The board" in (first := picture(rules).data)
    assert (picture(rules).data, len(drawn)) == (first, 1)
    assert picture(rules.replace("(index 3)", "(index 3) (index 4)")).data != first
