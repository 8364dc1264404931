"""Time each feature through each interface that users call, beside a peer where there is one.

pip install '.[benchmark]' && taskset -c 0 python benchmarks/interfaces.py [RULES[=PEER]...]

PEER is OpenSpiel's name for the game, as in `hex.kif='hex(board_size=9)'`. Rates are a second, and
the ratio is ours over the peer's. Commands and requests are timed whole, with a warm cache.
"""

import argparse
import functools
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyspiel
from endurance import served

import ggp_player as ggp
from gdl import Game
from ggp_player.environments.pettingzoo import TurnBasedEnv
from ggp_player.match.master import GameMaster, MatchSettings
from ggp_player.players import parse_spec

GAMES = ("connect_four=connect_four", "breakthrough=breakthrough", "othello=othello")
HOOKS = Path(__file__).with_name("hooks.py")
ROUNDS, ROUND_SECONDS = 3, 0.25
ITERATIONS = 1000
TURNS = 20

Work = Callable[[], int]
"""Does some, and returns how much."""
Row = tuple[str, float, float | None]


def rates(ours: Work, theirs: Work | None = None) -> tuple[float, float | None]:
    """The two sides take turns, so that a change in the machine's speed reaches both."""

    def rate(work: Work) -> float:
        started, done = time.monotonic(), 0
        while time.monotonic() - started < ROUND_SECONDS:
            done += work()
        return done / (time.monotonic() - started)

    sides = [ours, theirs] if theirs else [ours]
    for work in sides:
        work()
    rounds = [[rate(work) for work in sides] for _ in range(ROUNDS)]
    first, *second = map(statistics.median, zip(*rounds, strict=True))
    return first, second[0] if second else None


def our_steps(game: Game) -> int:
    state, steps = game.initial_state, 0
    while not game.is_terminal(state):
        state = game.next_state(state, list(map(random.choice, game.all_legal_moves(state))))
        steps += 1
    return steps


def their_steps(peer: Any) -> int:
    state, steps = peer.new_initial_state(), 0
    while not state.is_terminal():
        state.apply_action(random.choice(state.legal_actions()))
        steps += 1
    return steps


def our_search(game: Game, spec: str, iterations: int = ITERATIONS) -> Work:
    """The player thinks on its turns of a random game."""
    player = parse_spec(f"{spec},iterations={iterations}".replace(":,", ":"))

    def play() -> int:
        seated, state = player.create(ggp.Seat(game, game.roles[0])), game.initial_state
        started, done = time.monotonic(), 0
        while not game.is_terminal(state) and time.monotonic() - started < ROUND_SECONDS:
            moves = list(map(random.choice, game.all_legal_moves(state)))
            done += getattr(seated.choose(state, ggp.Clock()), "playouts", 0)
            seated.observe(tuple(moves))
            state = game.next_state(state, moves)
        return done

    return play


def their_bot(peer: Any, exploration: float = 40) -> Any:
    """Its rewards span 2, and ours 100."""
    rollouts = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=random.getrandbits(30))
    return pyspiel.MCTSBot(peer, rollouts, exploration / 50, ITERATIONS, 1000, False, 0, False)


def their_search(peer: Any) -> int:
    bot, state, done = their_bot(peer), peer.new_initial_state(), 0
    while not state.is_terminal():
        done += bot.mcts_search(state).explore_count
        for _ in range(2):
            if not state.is_terminal():
                state.apply_action(random.choice(state.legal_actions()))
    return done


def turns_in(env: Any) -> int:
    env.reset()
    turns = 0
    for _ in env.agent_iter():
        seen, _, is_over, is_cut_off, _ = env.last()
        is_open = not (is_over or is_cut_off)
        env.step(random.choice(np.flatnonzero(seen["action_mask"])) if is_open else None)
        turns += is_open
    return turns


def from_python(rules: str, peer: Any) -> Iterator[Row]:
    game = ggp.load(rules)
    game.best_engine(wait_seconds=120)

    def beside(work: Callable[[Any], int]) -> Work | None:
        return functools.partial(work, peer) if peer else None

    yield "steps of `Game`", *rates(lambda: our_steps(game), beside(their_steps))
    yield "iterations of `plain`", *rates(our_search(game, "plain:"), beside(their_search))
    yield "playouts of `uct`", *rates(our_search(game, "uct:", 100_000), beside(their_search))
    for key in ("select", "evaluate", "playout"):
        for function in (key, f"compiled_{key}"):
            for player, count in (("plain", 100), ("uct", 2000)):
                work = our_search(game, f"{player}:{key}={HOOKS}:{function}", count)
                yield f"`{player}` with a user's `{function}`", *rates(work)
    env, theirs = TurnBasedEnv(game), None
    if rules == "connect_four":
        from pettingzoo.classic import connect_four_v3

        theirs = functools.partial(turns_in, connect_four_v3.env())
    yield "steps of `TurnBasedEnv`, beside PettingZoo", *rates(lambda: turns_in(env), theirs)
    many = ggp.VectorEnv(game, 1024)
    yield "steps of `VectorEnv`", *rates(lambda: len(many.step(many.random_actions()).done))


def seconds_for(*command: str) -> float:
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", "ggp_player", *command], check=True, capture_output=True)
    return time.monotonic() - started


def their_experiment(peer: Any, matches: int) -> float:
    started = time.monotonic()
    for match in range(matches):
        bots, state = [their_bot(peer, 20), their_bot(peer, 40)], peer.new_initial_state()
        while not state.is_terminal():
            state.apply_action(bots[(state.current_player() + match) % 2].step(state))
    return time.monotonic() - started


def from_the_command_line(rules: str, peer: Any, matches: int) -> Iterator[Row]:
    for command, *options in [
        ("show",),
        ("check",),
        ("analyse", "--player", "uct:iterations=1000"),
        ("match", "--player", "uct:iterations=1000", "--player", "random"),
    ]:
        yield f"seconds for `ggp {command}`", seconds_for(command, rules, *options), None
    if matches:
        with tempfile.TemporaryDirectory() as folder:
            players = "--player", "plain:c=20,40", "--iterations", str(ITERATIONS)
            ours = seconds_for(
                "experiment", rules, *players, f"--matches={matches}", f"--out={folder}"
            )
        theirs = matches / their_experiment(peer, matches) if peer else None
        yield "matches of `ggp experiment`", matches / ours, theirs


def through_the_server(rules: str) -> Iterator[Row]:
    rulesheet, times = ggp.load(rules).rulesheet, list[float]()
    with served("--player=uct:iterations=1000") as (url, _, _), GameMaster() as master:
        settings = MatchSettings(start_clock=120, play_clock=30, turn_limit=TURNS)
        master.play(rulesheet, [url, "random"], settings, lambda *_: times.append(time.monotonic()))
    yield "ms for a turn of `ggp serve`", 1000 * float(np.median(np.diff(times))), None


def through_the_page(rules: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        people = "--player=human", "--player=human", "--no-browser", f"--record-dir={folder}"
        command = [sys.executable, "-m", "ggp_player", "play", rules, *people]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as page:
            try:
                assert page.stdout
                seconds = seconds_for_a_click(page.stdout.readline().split()[-1])
            finally:
                page.terminate()
    yield "ms for the page's answer to a move", 1000 * seconds, None


def seconds_for_a_click(url: str) -> float:
    with urllib.request.urlopen(url) as front:
        address = front.url.replace("/matches/", "/api/matches/")

    def ask(path: str = "", **body: object) -> Any:
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(address + path, data, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)

    def when_asked(stamp: str) -> Any:
        while not (((view := ask())["asked"] and view["stamp"] != stamp) or view["isOver"]):
            time.sleep(0.001)
        return view

    times, view = list[float](), when_asked("")
    while len(times) < TURNS and not view["isOver"]:
        asked, started = view["asked"], time.monotonic()
        move = random.choice(asked["moves"])["text"]
        ask("/move", stamp=view["stamp"], seat=asked["seat"], move=move)
        view = when_asked(view["stamp"])
        times.append(time.monotonic() - started)
    return statistics.median(times)


def figure(number: float | None) -> str:
    return "" if number is None else f"{float(f'{number:.3g}'):,.10g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=GAMES, help="for two players")
    parser.add_argument("--matches", type=int, default=200, help="in the first game's experiment")
    given = parser.parse_args()
    print("| Game | What | Ours | Peer | Ratio |\n|---|---|--:|--:|--:|")
    for number, (rules, _, name) in enumerate(each.partition("=") for each in given.games):
        peer = pyspiel.load_game(name) if name else None
        for rows in (
            from_python(rules, peer),
            from_the_command_line(rules, peer, 0 if number else given.matches),
            through_the_server(rules),
            through_the_page(rules),
        ):
            for what, ours, theirs in rows:
                cells = map(figure, (ours, theirs, ours / theirs if theirs else None))
                print("|", " | ".join([Path(rules).stem, what, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
