"""Outside engines as players: real ones, and a scripted one for the ways in which they fail."""

import os
import random
import shutil
import subprocess
import sys
import time

import psutil
import pytest
from support import bundled

import ggp_player as ggp
from gdl import parse_term
from ggp_player.boards.board import Board, Spot
from ggp_player.boards.drawing.text import board_text
from ggp_player.boards.notations.lines import read_line, state_after
from ggp_player.boards.notations.states import read_state
from ggp_player.errors import UsageError
from ggp_player.experiments.rerun import rerun_match
from ggp_player.experiments.sweeps import expand_spec
from ggp_player.players import Clock, Seat, parse_spec
from ggp_player.players.outside.program import EngineError, command_line
from ggp_player.players.outside.turns import Turns
from ggp_player.players.outside.vertices import Vertices
from ggp_player.players.stored import stored_label
from ggp_player.web.seats import HUMAN, AllowedPlayers

RHINO = "gtp:command=gtp-rhino --level=1 --book=0,iterations=1"
FAIRY = "uci:command=fairy-stockfish,UCI_Variant=breakthrough,iterations=2000"

SCRIPT = """
import os, subprocess, sys, time
folder, fault = os.path.dirname(__file__), sys.argv[1]
for line in sys.stdin:
    print(line, end="", file=open(folder + "/heard", "a"))
    word = line.split()[0]
    if word == "quit":
        break
    if word in ("go", "genmove"):
        helper = subprocess.Popen(["sleep", "60"], stdout=-3, stderr=-3)
        open(folder + "/pids", "w").write(f"{os.getpid()} {helper.pid}")
        print("out of cheese", file=sys.stderr, flush=True)
        if fault == "crash":
            sys.exit(3)
        time.sleep(60 * (fault == "hang"))
        print(f"bestmove {fault}" if word == "go" else f"= {fault}\\n", flush=True)
    elif word in ("uci", "isready"):
        print("uciok" if word == "uci" else "readyok", flush=True)
    elif word not in ("position", "ucinewgame", "stop"):
        print("= komi\\n", flush=True)
"""


ODD_BUT_LAWFUL = """
import sys
replies = {
    "uci": ["option  name Opponent\\ttype string", "option name UCI_Elo type spin min 1 max 9",
            "option name UCI_LimitStrength type check", "joho uciok", sys.argv[2]],
    "isready": ["readyok"],
    "go": ["info score  cp 0\\tpv a2a3", "info score cp 900 lowerbound pv a2a3",
           "info string score mate 1 pv a2a3", "joho  bestmove  a2a3 ponder a7a6"],
}
for line in sys.stdin:
    print(line, end="", file=open(sys.argv[1], "a"))
    if line == "quit\\n":
        break
    print(*replies.get(line.split()[0], []), sep="\\r\\n", flush=True)
"""


def needs(program):
    is_missing = not shutil.which(program, path=f"{os.environ['PATH']}:/usr/games")
    return pytest.mark.skipif(is_missing and not os.environ.get("CI"), reason=f"no {program}")


@pytest.fixture
def scripted(tmp_path):
    (tmp_path / "engine.py").write_text(SCRIPT)
    return lambda kind, fault: f"{kind}:command={sys.executable} -S {tmp_path}/engine.py {fault}"


def is_left_running(folder):
    def runs(pid):
        try:
            return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 10
    while any(map(runs, (folder / "pids").read_text().split())):
        if time.monotonic() > deadline:
            return True
        time.sleep(0.01)
    return False


def choice(spec, game, state, line=(), clock=None):
    role = max(game.roles, key=lambda role: len(game.legal_moves(state, role)))
    player = parse_spec(spec).create(Seat(game, role, 1, state=state, line=line))
    return player.choose(state, clock or Clock())


@pytest.mark.parametrize(
    ("game", "spec"),
    [
        pytest.param("othello", RHINO, marks=needs("gtp-rhino")),
        pytest.param("breakthrough", FAIRY, marks=needs("fairy-stockfish")),
        ("tictactoe", "openspiel:game=tic_tac_toe,iterations=200"),
        ("connect_four", "openspiel:game=connect_four,iterations=200"),
        ("breakthrough", "openspiel:game=breakthrough,iterations=100"),
        ("othello", "openspiel:game=othello,iterations=30"),
        ("hex", "openspiel:game=hex,board_size=7,iterations=200"),
    ],
)
def test_an_engine_beats_random_moves(game, spec):
    game, dice = bundled(game), random.Random(1)
    player, state = parse_spec(spec).create(Seat(game, game.roles[0], 1)), game.initial_state
    while not game.is_terminal(state):
        choice = player.choose(state, Clock())
        moves = getattr(choice, "move", choice), dice.choice(game.all_legal_moves(state)[1])
        state = game.next_state(state, moves)
        player.observe(moves)
    assert game.goals(state) == (100, 0)


@needs("gtp-rhino")
@pytest.mark.parametrize("knows_the_line", [True, False])
def test_grhino_plays_on_after_a_pass(knows_the_line):
    game = bundled("othello")
    line, state = read_line(game, "d3 c3 b3 b2 f5 a3 a1 c1 pass")[0], game.initial_state
    for moves in line:
        state = game.next_state(state, moves)
    move = choice(RHINO, game, state, line if knows_the_line else ()).move
    assert move in game.legal_moves(state, "white")


@needs("fairy-stockfish")
def test_a_position_without_moves_is_sent_as_fen():
    game = bundled("breakthrough")
    state = game.state(
        ["(cell a 5 white)", "(cell h 2 black)", "(cell c 8 black)", "(control black)"]
    )
    found = ggp.analyse(game, state, FAIRY)
    assert str(found.moves[0].move) in ("(move h 2 h 1)", "(move h 2 g 1)")
    assert found.value == 100


@needs("stockfish")
def test_stockfish_mates_by_promoting_to_a_knight_after_we_have_castled():
    game = bundled("chess", "prolog")
    start = read_state(game, "6nb/5Ppk/6pp/8/8/8/p7/4K2R w K - 0 1")
    spec = parse_spec("uci:command=stockfish,iterations=2000,Skill Level=20")
    player, state = spec.create(Seat(game, game.roles[0], state=start)), start
    for moves in read_line(game, "O-O a1=B", start)[0]:
        player.observe(moves)
        state = game.next_state(state, moves)
    decision = player.choose(state, Clock())
    assert (str(decision.move), decision.confidence) == ("(promote f 7 f 8 knight)", 100)


def test_openspiel_is_led_to_a_position_without_moves():
    game = bundled("connect_four")
    state = state_after(game, "4 4 1 5 1 5 1 7")
    decision = choice("openspiel:game=connect_four,iterations=500", game, state)
    assert (decision.move, decision.confidence) == (parse_term("(drop 1)"), 100)


@pytest.mark.parametrize(
    ("game", "spec", "message"),
    [
        ("hex", "openspiel:game=hex", "it has 121 moves .* we have 49 .*board_size=11"),
        ("connect_four", "openspiel:game=connect_four,x_in_row=5", "only ours is over"),
        ("tictactoe", "openspiel:game=tictactoe", "did you mean 'tic_tac_toe'"),
        ("hex", "openspiel:game=hex,boardsize=7", "did you mean 'board_size'"),
        ("kuhn_poker", RHINO, "two roles, no chance"),
        ("othello", "gtp", "give `command`"),
        ("othello", "gtp:command=no-such-engine -x", "no engine 'no-such-engine' on PATH"),
        ("othello", "uci:command=false", "`false` exited with status 1"),
        pytest.param("othello", f"{RHINO},kommi=3", "mean 'komi'", marks=needs("gtp-rhino")),
        *(
            pytest.param("breakthrough", f"{FAIRY},{key}", text, marks=needs("fairy-stockfish"))
            for key, text in [("Hsh=1", "Choices: .*Hash"), ("skill_level=99", "from -20 to 20")]
        ),
    ],
)
def test_a_mistake_is_named_before_play(game, spec, message):
    game = bundled(game)
    with pytest.raises(UsageError, match=message):
        parse_spec(spec).check_game(game.rulesheet)
        parse_spec(spec).check_code()
        parse_spec(spec).create(Seat(game, game.roles[0]))


def test_a_gtp_engine_is_told_the_size_the_options_the_stones_and_the_clock(scripted, tmp_path):
    game, spec = bundled("hex"), scripted("gtp", "C4") + ",komi=0.5"
    decision = choice(spec, game, state_after(game, "b3"), clock=Clock(time.monotonic() + 3600))
    *heard, _, left, last, _ = (tmp_path / "heard").read_text().splitlines()
    assert heard[-4:] == ["boardsize 7", "clear_board", "komi 0.5", "play black b3"]
    assert left.startswith("time_left white 35")
    assert (last, decision.move) == ("genmove white", parse_term("(place c 4)"))


def test_a_uci_engine_is_met_as_the_specification_says(tmp_path):
    (tmp_path / "odd.py").write_text(ODD_BUT_LAWFUL)
    game, heard = bundled("breakthrough"), tmp_path / "a,b"
    spec = f"uci:command={sys.executable} -S {tmp_path}/odd.py '{heard}'"
    options = 'Opponent="Lasker, Emanuel",UCI_Elo=5,iterations=1'
    decision = choice(f"{spec} 'registration error',{options}", game, game.initial_state)
    assert (str(decision.move), decision.confidence) == ("(move a 2 a 3)", 50)
    assert heard.read_text().splitlines() == [
        "uci",
        "setoption name UCI_LimitStrength value true",
        "setoption name Opponent value Lasker, Emanuel",
        "setoption name UCI_Elo value 5",
        *("isready", "register later", "ucinewgame", "isready"),
        *("position startpos", "go nodes 1", "quit"),
    ]
    with pytest.raises(UsageError, match="copy protection"):
        parse_spec(f"{spec} 'copyprotection error'").check_code()


@pytest.mark.parametrize(
    ("settings", "key", "value"),
    [
        ('command=sh -c "a,b=1|2"', "command", 'sh -c "a,b=1|2"'),
        ("command=sh --set='a=1,b=2',x=1", "command", "sh --set='a=1,b=2'"),
        ("command=sh,x='say \"a,b\"'", "x", 'say "a,b"'),
        ("command=sh,x=ada's,y=bo's", "x", "ada's"),
    ],
)
def test_quotes_keep_a_comma_in_a_spec_a_record_and_a_sweep(settings, key, value):
    spec = parse_spec(f"gtp:{settings}")
    assert spec.options[key] == value
    assert [parse_spec(stored_label(str(spec)))] == expand_spec(f"gtp:{settings}") == [spec]


def test_quotes_may_be_around_a_whole_command():
    assert command_line('"sh -c a,b"')[1:] == ["-c", "a,b"]


@pytest.mark.parametrize("read", [parse_spec, lambda text: expand_spec(text)[0]])
@pytest.mark.parametrize("rest", ["--gpus 0,1", "--set a=1,b=2"])
def test_a_comma_that_cuts_a_command_is_named(scripted, read, rest):
    with pytest.raises(UsageError, match="A comma ends a value, unless it is within quotes"):
        read(f"{scripted('gtp', 'a1')} {rest}").check_code()


@pytest.mark.parametrize(
    ("columns", "rows", "shape", "last"),
    [
        ("abcdefghi", "12", "square", "j2"),
        ("abcdefghi", "12", "hexagon", "i2"),
        ("123456789", "12", "square", "j2"),
        ("012", "012", "square", "c3"),
    ],
)
def test_vertices_count_from_a1_and_only_hex_has_a_column_i(columns, rows, shape, last):
    spots = {
        f"{column} {row}": Spot(x, y, shape)
        for x, column in enumerate(columns)
        for y, row in enumerate(rows)
    }
    vertices = Vertices(Turns(bundled("tictactoe")), Board(spots, []))
    first, *_, final = map(vertices.of_square, spots)
    assert (first, final) == ("a1", last)
    if shape == "square":
        top, *_, letters = board_text(vertices.relabelled(), {}).splitlines()
        assert letters.split()[-1] + top.split()[0] == last


@pytest.mark.parametrize(("kind", "game"), [("gtp", "hex"), ("uci", "breakthrough")])
@pytest.mark.parametrize(
    ("fault", "message"), [("crash", "status 3"), ("hang", "hangs"), ("z9", "'z9', which is not")]
)
def test_an_engine_that_fails_is_named_and_ended(scripted, tmp_path, kind, game, fault, message):
    game, spec = bundled(game), f"{scripted(kind, fault)},patience={1 if fault == 'hang' else 30}"
    with pytest.raises(EngineError, match=f"engine.py {fault}` .*{message}.*out of cheese"):
        choice(spec, game, game.initial_state)
    assert not is_left_running(tmp_path)


@pytest.mark.slow
def test_an_engine_that_hangs_on_the_clock_is_named_in_the_record(scripted, tmp_path, kernels):
    players = [scripted("uci", "hang") + ",patience=1", "random"]
    record = ggp.play_match("breakthrough", players, play_clock=0.2, start_clock=30, seed=1)
    assert "hangs" in record.warnings[0]
    assert "out of cheese" in record.warnings[0]
    assert (tmp_path / "heard").read_text().count("go movetime") == 1
    assert not is_left_running(tmp_path)


def test_a_hung_engine_ends_when_we_are_killed(scripted, tmp_path):
    code = (
        "import sys, time; from ggp_player.players.outside.program import Program; "
        "engine = Program(sys.argv[1]); engine.send('go'); time.sleep(60)"
    )
    command = scripted("uci", "hang").partition("=")[2]
    with subprocess.Popen([sys.executable, "-c", code, command]) as ours:
        pids = tmp_path / "pids"
        while ours.poll() is None and not (pids.exists() and pids.read_text()):
            time.sleep(0.02)
        ours.kill()
    assert not is_left_running(tmp_path)


@pytest.mark.parametrize("kind", ["gtp", "uci"])
def test_a_page_or_a_record_cannot_name_a_command(scripted, tmp_path, kind):
    trusted = scripted(kind, "a1")
    allowed, stranger = AllowedPlayers([trusted]), f"{kind}:command=touch {tmp_path}/ran"
    assert allowed.parse(trusted) == allowed.parse_from_record(str(parse_spec(trusted))) != HUMAN
    for text in (stranger, f" {stranger},iterations=1", f"{trusted},komi=1"):
        with pytest.raises(UsageError, match="a page cannot name"):
            allowed.parse(text)
        assert allowed.parse_from_record(text) == HUMAN
    assert not (tmp_path / "ran").exists()


def test_a_rerun_starts_an_engine_only_with_trust(tmp_path, kernels):
    spec, out = "openspiel:game=tic_tac_toe,iterations=20", tmp_path / "out"
    ggp.run_experiment(
        ggp.Experiment(games=["tictactoe"], players=[spec, "random"], matches=2), out
    )
    original, again = rerun_match(out, 1, trust=True)
    assert again.moves == original.moves
    matches = out / "matches.jsonl"
    command = f"gtp:command=touch {tmp_path}/ran"
    matches.write_text(matches.read_text().replace(str(parse_spec(spec)), command))
    with pytest.raises(UsageError, match="--trust"):
        rerun_match(out, 1)
    assert not (tmp_path / "ran").exists()
