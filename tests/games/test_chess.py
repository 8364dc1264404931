"""The rules of chess, and its notation, against python-chess."""

import random

import chess
import pytest
from support import ROOT, ggp

import gdl
from gdl.bench import perft
from ggp_player.boards.notations.lines import read_line
from ggp_player.boards.notations.states import read_state
from ggp_player.boards.presenter import presenter_of
from ggp_player.errors import UsageError

STANDARD = [
    chess.STARTING_FEN,
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1",
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1",
    "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8",
    "r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10",
]
CORNER_CASES = {
    "en passant uncovers the king": "8/8/8/K1pP3r/8/8/8/7k w - c6 0 1",
    "the same from the other side": "8/8/8/r1pP3K/8/8/8/7k w - c6 0 1",
    "en passant takes the checking pawn": "8/8/8/2k5/3Pp3/8/8/4K3 b - d3 0 1",
    "en passant along a pin": "b6k/8/8/2pP4/8/8/8/7K w - c6 0 1",
    "the passed pawn is a screen": "7k/b7/8/2pP4/8/8/5K2/8 w - c6 0 1",
    "double check": "4r2k/8/8/8/8/5n2/3Q4/4K3 w - - 0 1",
    "castling across an attack": "1r3rk1/8/8/8/8/8/8/R3K2R w KQ - 0 1",
    "three queens reach one square": "8/8/1k6/8/4Q2Q/8/8/K6Q w - - 0 1",
    "B3xc4 is no pawn's move": "7k/8/8/1B6/2n5/1B6/8/K7 w - - 0 1",
    "mate on the hundredth turn": "7k/8/6K1/8/8/8/8/R7 w - - 99 1",
    "stalemate in one": "7k/8/5K2/8/8/8/8/6Q1 w - - 0 1",
}


@pytest.fixture(scope="module")
def game():
    with gdl.load(ROOT / "games" / "chess.kif", "circuit") as loaded:
        yield loaded


def count(board, depth):
    if depth == 1:
        return board.legal_moves.count()
    total = 0
    for move in board.legal_moves:
        board.push(move)
        total += count(board, depth - 1)
        board.pop()
    return total


def assert_alike(game, state, board):
    """Return the legal moves, by their plain squares."""
    presenter = presenter_of(game)
    assert presenter.fen.write(state, board.fullmove_number) == board.fen(en_passant="fen")
    is_over = not any(board.legal_moves) or board.halfmove_clock >= 100
    assert game.is_terminal(state) == is_over
    if is_over:
        mated = (0, 100) if board.turn else (100, 0)
        assert game.goals(state) == (mated if board.is_checkmate() else (50, 50))
        return {}
    legal = {presenter.write(m): m for m in game.all_legal_moves(state)[not board.turn]}
    assert set(legal) == {move.uci() for move in board.legal_moves}
    return legal


def after(game, state, board, move):
    """Play a move on both, by way of its SAN."""
    san = board.san(chess.Move.from_uci(presenter_of(game).write(move)))
    assert presenter_of(game).write(move, state) == san
    board.push_san(san)
    (moves,), state = read_line(game, san, state)
    assert move in moves
    return state


@pytest.mark.parametrize("fen", STANDARD)
def test_perft_agrees_with_python_chess(game, fen, monkeypatch):
    monkeypatch.setattr(game, "initial_state", read_state(game, fen))
    assert perft(game, 3) == [count(chess.Board(fen), depth) for depth in (1, 2, 3)]


@pytest.mark.parametrize("fen", CORNER_CASES.values(), ids=CORNER_CASES)
def test_each_move_of_a_corner_case_goes_as_in_python_chess(game, fen):
    state = read_state(game, fen)
    for move in assert_alike(game, state, chess.Board(fen)).values():
        board = chess.Board(fen)
        assert_alike(game, after(game, state, board, move), board)


@pytest.mark.parametrize("fen", STANDARD[1:4])
def test_a_random_game_goes_as_in_python_chess(game, fen):
    dice, state, board = random.Random(fen), read_state(game, fen), chess.Board(fen)
    while (legal := assert_alike(game, state, board)) and board.ply() < 150:
        state = after(game, state, board, legal[dice.choice(sorted(legal))])


@pytest.mark.parametrize(
    "text",
    [
        "1. e4 d5 2. exd5 Nf6 3. Bb5+ c6 4. Nf3 cxb5 5. O-O",
        "1.e4 1...d5 2.ed5!? Nf6 3.Bb5 c6 4.Ng1-f3 cb5 5.0-0",
        "e2e4 d7d5 e4d5 g8f6 f1b5 c7c6 g1f3 c6b5 e1g1",
        "E2-E4, d5, (move e 4 d 5) Nf6 Bb5 c6 Nf3 c6xb5 o-o",
    ],
)
def test_moves_are_typed_as_players_do(game, text):
    fen = "rnbqkb1r/pp2pppp/5n2/1p1P4/8/5N2/PPPP1PPP/RNBQ1RK1 b kq - 1 5"
    assert read_line(game, text)[1] == read_state(game, fen)


@pytest.mark.parametrize(
    ("text", "message"),
    [("Nf3 a6 d3 a5 Nd2", "turn 5: Nd2 could be Nbd2 or Nfd2"), ("e4 d5 d5", "turn 3: d5 .* exd5")],
)
def test_a_move_that_is_unclear_or_illegal_is_placed(game, text, message):
    with pytest.raises(UsageError, match=message):
        read_line(game, text)


@pytest.mark.parametrize(
    ("text", "fen"),
    [
        ('[FEN "4k3/8/8/8/8/8/8/4K2R b K - 7 9"]\r\n', "4k3/8/8/8/8/8/8/4K2R b K - 7 1"),
        ("4k3/8/8/8/8/8/8/4K2R w", "4k3/8/8/8/8/8/8/4K2R w - - 0 1"),
        ('4k3/8/8/8/8/8/8/4K2R w KQkq e6 bm Rh8+; id "a";', "4k3/8/8/8/8/8/8/4K2R w K - 0 1"),
        ("4k3/8/8/8/8/8/8/4K2R w - - 120 90", "4k3/8/8/8/8/8/8/4K2R w - - 100 1"),
    ],
)
def test_fen_is_read_as_it_is_found(game, text, fen):
    assert presenter_of(game).fen.write(read_state(game, text)) == fen


@pytest.mark.parametrize(
    ("fen", "message"),
    [
        ("4k3/8/8/8/8/8/4K3 w", "7 rows, not 8"),
        ("4k3/8/8/8/8/8/7/4K3 w", "row 2 has 7 squares"),
        ("4k3/8/8/8/8/8/7X/4K3 w", "'X' in row 2"),
        ("4k3/8/8/8/8/8/8/4K3", "side to move"),
        ("8/8/8/8/8/8/8/4K3 w", "one black king"),
        ("4k2P/8/8/8/8/8/8/4K3 w", "pawn cannot stand on h8"),
        ("4k2R/8/8/8/8/8/8/4K3 w", "not to move is in check"),
        ("4k3/8/8/8/8/8/8/4K3 w AH", "rights to castle"),
        ("4k3/8/8/8/8/8/8/4K3 w - e3", "square of row 6"),
        ("4k3/8/8/8/8/8/8/4K3 w - - -1", "halfmove clock"),
    ],
)
def test_a_faulty_fen_is_explained(game, fen, message):
    with pytest.raises(UsageError, match=message):
        read_state(game, fen)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ["review", "--moves", "f3 e5 g4 Qh4", "--player", "uct:iterations=20"],
        ["solve", "--moves", "f3 e5 g4"],
        ["match", "--moves", "f3 e5 g4", "--player", "random", "--player", "uct:iterations=200"],
    ],
    ids=lambda command: command[0],
)
def test_commands_write_moves_as_players_do(command):
    shown = ggp(command[0], "chess", *command[1:]).stdout
    assert "Qh4#" in shown
    assert "d8h4" not in shown
