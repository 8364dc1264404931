"""`ggp engine` under the client that drives outside engines, and under lines that are typed."""

import random
import re
import shlex
import sys

import pytest
from support import ggp, ggp_json

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("kernels")]


def responses(game, *lines, options=("--player", "random")):
    done = ggp("engine", game, *options, stdin="\r\n".join(lines))
    assert done.returncode == 0, done.stderr
    *found, rest = done.stdout.split("\n\n")
    assert not rest
    return found


def assert_talk(game, talk, **options):
    found = responses(game, *(line for line, _ in talk), **options)
    for response, (line, expected) in zip(found, [each for each in talk if each[1]], strict=True):
        assert re.fullmatch(expected, response, re.DOTALL), (line, response)


def test_commands_go_as_the_specification_says():
    talk = [
        ("1 protocol_version # a comment", "=1 2"),
        ("  # and an empty line", None),
        ("22\tknown_\x01com\rmand undo", "=22 true"),
        ("known_command fly", "= false"),
        ("3 fly", r"\?3 unknown command"),
        ("list_commands", "= protocol_version\nname\n.*genmove\n.*"),
        ("boardsize 19", r"\? unacceptable size"),
        ("boardsize 8", "= "),
        ("komi 6.5", "= "),
        ("komi much", r"\? syntax error"),
        ("undo", r"\? cannot undo"),
        ("play b a1", r"\? illegal move"),
        ("play b pass", r"\? illegal move"),
        ("play green f5", r"\? syntax error"),
        ("play b", r"\? syntax error"),
        ("play BLACK F5", "= "),
        ("genmove w", "= (d6|f4|f6)"),
        ("undo", "= "),
        ("showboard", "= \n.*White to move."),
        ("final_score", r"\? cannot score"),
        ("clear_board", "= "),
        # The shortest game there is.
        *((f"play {'bw'[n % 2]} {m}", "= ") for n, m in enumerate(re.findall("..", WIPE_OUT))),
        ("final_score", r"= B\+13"),
        ("genmove w", "= pass"),
        ("quit", "= "),
        ("name", None),
    ]
    assert_talk("othello", talk)


WIPE_OUT = "e6f4e3f6g5d6e7f5c5"


def test_another_size_is_set_up_stone_by_stone_and_won_on_the_clock():
    talk = [
        ("boardsize 3", "= "),
        *((f"play {stone}", "= ") for stone in ("b b1", "b b2", "w a3", "w c2")),
        ("lz-analyze b 10", "= (\ninfo move [^\n]* visits [0-9]+ winrate [^\n]* pv [^\n]*)*"),
        ("time_settings 60 0 0", "= "),
        ("time_left b 50 0", "= "),
        ("genmove b", "= b3"),
        ("final_score", r"= B\+100"),
    ]
    assert_talk("hex", talk, options=["--set", "(size 2)"])


def test_openspiels_client_plays_a_whole_game_at_a_size_of_its_own():
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python.bots.gtp import GTPBot

    game, dice = pyspiel.load_game("hex(board_size=4,swap=true)"), random.Random(1)
    command = [sys.executable, "-m", "ggp_player", "engine", "hex", "--set", "(swap_rule on)"]
    bot = GTPBot(game, [*command, "--player", "random", "--seed", "1"])
    try:
        bot.restart()
        state = game.new_initial_state()
        while not state.is_terminal():
            if state.current_player() == 0:
                action = bot.step(state)
            else:
                is_first = state.move_number() == 1
                legal = state.legal_actions()
                action = state.string_to_action("swap") if is_first else dice.choice(legal)
                bot.inform_action(state, 1, action)
            state.apply_action(action)
        assert bot.name == "ggp-player"
        assert bot.gtp_cmd("final_score") == f"{'bw'[state.returns().index(1)]}+100"
    finally:
        bot.close()


def test_it_plays_a_match_as_an_outside_engine():
    command = f"{shlex.quote(sys.executable)} -m ggp_player engine tictactoe"
    engine = f"gtp:command={command} --player uct:iterations=2000 --seed 1,iterations=1"
    record = ggp_json("match", "tictactoe", "--player", engine, "--player", "random", "--seed", 1)
    assert record["goalValues"] == [100, 0]
    assert not any(map(any, record["errors"]))
