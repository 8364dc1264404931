"""`ggp engine` under python-chess's client, and under lines that are typed."""

import sys

import chess
import chess.engine
import pytest
from chess.engine import Limit, Mate
from support import ggp

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def engine(kernels):
    command = [sys.executable, "-m", "ggp_player", "engine", "chess", "--seed", "1"]
    with chess.engine.SimpleEngine.popen_uci(command, timeout=120) as client:
        client.ping()
        yield client
        client.quit()
    assert client.returncode.result() == 0


@pytest.mark.parametrize(
    "limit",
    [
        Limit(time=0.1),
        Limit(white_clock=3, black_clock=3, white_inc=0.05, black_inc=0.05),
        Limit(white_clock=0.2, black_clock=0.2, remaining_moves=1),
        Limit(white_clock=0, black_clock=0),
    ],
)
def test_it_plays_both_sides_under_each_kind_of_clock(engine, limit):
    board = chess.Board()
    for _ in range(2):
        move = engine.play(board, limit).move
        assert move in board.legal_moves
        board.push(move)


def test_a_mate_by_promotion_is_found_and_announced(engine):
    board = chess.Board("6nb/5Ppk/6pp/8/8/8/8/K7 w - - 0 1")
    info = engine.analyse(board, Limit(nodes=500))
    assert [move.uci() for move in info["pv"]] == ["f7f8n"]
    assert info["score"].white() == Mate(1)


def test_nodes_are_counted(engine):
    assert engine.analyse(chess.Board(), Limit(nodes=200))["nodes"] == 200


def test_the_lesser_of_two_counts_holds_in_a_small_hash(engine):
    limit = Limit(nodes=10**6, depth=1)
    assert engine.analyse(chess.Board(), limit, options={"Hash": 16})["nodes"] == 2000


def test_it_ponders_on_the_reply_that_it_expects(engine):
    board, limit = chess.Board(), Limit(time=0.1)
    first = engine.play(board, limit, ponder=True)
    board.push(first.move)
    assert first.ponder in board.legal_moves
    board.push(first.ponder)
    assert engine.play(board, limit, ponder=True).move in board.legal_moves
    engine.ping()


def test_an_analysis_gives_lines_until_it_is_stopped(engine):
    with engine.analysis(chess.Board(), multipv=2) as analysis:
        second = next(info for info in analysis if info["multipv"] == 2 and "score" in info)
        analysis.stop()
        assert analysis.wait().move in chess.Board().legal_moves
    assert second["pv"][0] in chess.Board().legal_moves


def test_only_the_given_moves_are_searched(engine):
    moves = [chess.Move.from_uci(each) for each in ("a2a3", "g2g4")]
    assert engine.play(chess.Board(), Limit(nodes=200), root_moves=moves).move in moves


def test_it_plays_on_where_the_client_does_not_claim_fifty_moves(engine):
    board = chess.Board("7k/8/8/8/8/8/8/KR6 w - - 99 80")
    board.push_uci("b1b2")
    assert engine.play(board, Limit(time=0.05)).move in board.legal_moves


def test_typed_lines_get_the_protocol_alone_and_a_slow_player_keeps_the_clock(tmp_path, kernels):
    (tmp_path / "slow.py").write_text(
        "import time\n"
        "from ggp_player.players import Player\n"
        "class Slow(Player):\n"
        "    def choose(self, state, clock):\n"
        "        print('thinking aloud', flush=True)\n"
        "        time.sleep(1)\n"
        "        return self.game.legal_moves(state, self.role)[-1]\n"
    )
    lines = [
        *("\ufeffnonsense", "joho isready", "position startpos moves a2a5", "go movetime 10"),
        *("position startpos moves a2a3", "go wtime 1 btime 400 movestogo 1"),
        *("position startpos", "go infinite", "isready", "stop"),
    ]
    player = f"{tmp_path / 'slow.py'}:Slow"
    done = ggp("engine", "breakthrough", "--player", player, stdin="\r\n".join(lines))
    said = [line for line in done.stdout.splitlines() if not line.startswith("info depth")]
    assert said[:3] == ["readyok", "info string the move 'a2a5' is not legal", "bestmove 0000"]
    assert said[3:5] == ["bestmove a7a6", "readyok"]
    assert [line.split()[0] for line in said[5:]] == ["bestmove"]
    assert "thinking aloud" in done.stderr
