"""This checkout's player against another's, in many games, with one start clock for many matches.

git worktree add ../before REVISION
python benchmarks/gauntlet.py ../before RULES... --play-clock 0.05

Each side prepares once for each role, and a copy of that process plays each match. Only one thinks
at a time. In a group of matches, which share an opening, our side takes each role in turn.
"""

import argparse
import contextlib
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import ggp_player as ggp
from gdl import Game, parse_term
from ggp_player.experiments.statistics import mean_interval
from ggp_player.players import parse_spec
from ggp_player.search.warm_up import warm_up

OPENING_TURNS = 2


def serve(rules: str, role: str, spec: str, start_clock: str) -> None:
    """Uses only what every release has. Each request is a line, and so is each reply."""
    warm_up()
    game = ggp.load(rules, "circuit")
    player = parse_spec(spec).create(ggp.Seat(game, game.roles[int(role)]))
    player.prepare(ggp.Clock(time.monotonic() + float(start_clock)))
    print("ready", flush=True)
    while input() == "match":
        if not os.fork():
            play(game, player)
            os._exit(0)
        os.wait()
        print("over", flush=True)


def play(game: Game, player: ggp.Player) -> None:
    state, reply = game.initial_state, "begun"
    while (request := json.loads(input(f"{reply}\n"))) is not None:
        if isinstance(request, list):
            player.observe(moves := tuple(map(parse_term, request)))
            state, reply = game.next_state(state, moves), "seen"
        else:
            chosen = player.choose(state, ggp.Clock(time.monotonic() + request))
            reply = str(getattr(chosen, "move", chosen))


class Side:
    """One prepared player, for one role."""

    def __init__(self, checkout: Path, *arguments: object) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, "--serve", *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._reply()

    def ask(self, request: str) -> str:
        print(request, file=self._process.stdin, flush=True)
        return self._reply()

    def close(self) -> None:
        self._process.communicate("leave\n")

    def _reply(self) -> str:
        assert self._process.stdout
        if not (reply := self._process.stdout.readline()):
            raise SystemExit("a player has crashed")
        return str(reply.strip())


def goals_of_match(game: Game, sides: dict[int, Side], seed: int, seconds: float) -> list[float]:
    state, dice, turn = game.initial_state, random.Random(seed), 0
    for side in sides.values():
        side.ask("match")
    while not game.is_terminal(state) and all(legal := game.all_legal_moves(state)):
        moves = [dice.choice(own) for own in legal]
        for role, side in sides.items():
            if len(legal[role]) > 1 and turn >= OPENING_TURNS:
                moves[role] = parse_term(side.ask(json.dumps(seconds)))
        for side in sides.values():
            side.ask(json.dumps(list(map(str, moves))))
        state, turn = game.next_state(state, moves), turn + 1
    for side in sides.values():
        side.ask("null")
    return list(game.scores(state))


def points_by_group(rules: str, given: argparse.Namespace) -> Iterator[list[float]]:
    """A match gives a point for a goal above each rival's, and half of one for a tie."""
    game = ggp.load(rules, "circuit")
    seats = [role for role in range(len(game.roles)) if role != game.rulesheet.chance_role]
    if len(seats) < 2:
        raise SystemExit(f"{rules} is for one player")
    with contextlib.ExitStack() as stack:

        def prepared(checkout: Path, spec: str) -> dict[int, Side]:
            sides = {role: Side(checkout, rules, role, spec, given.start_clock) for role in seats}
            return {role: stack.enter_context(contextlib.closing(s)) for role, s in sides.items()}

        ours = prepared(Path(__file__).parents[1], given.ours)
        theirs = prepared(given.other, given.theirs)
        for group in range(given.groups):
            points = []
            for own in seats:
                goals = goals_of_match(game, theirs | {own: ours[own]}, group, given.play_clock)
                leads = [goals[own] - goals[rival] for rival in seats if rival != own]
                points.append(sum((lead > 0) + (lead == 0) / 2 for lead in leads) / len(leads))
            yield points


def row(name: str, games: list[list[list[float]]]) -> str:
    strata = [[(sum(group), len(group)) for group in groups] for groups in games]
    mean, low, high = mean_interval(strata, 0, 1)
    matches = sum(len(group) for groups in games for group in groups)
    return f"| {name} | {matches} | {mean:.0%} [{100 * low:.0f}, {100 * high:.0f}] |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout, which may be this one")
    parser.add_argument("games", nargs="+", help="for two players or more")
    parser.add_argument("--ours", default="uct")
    parser.add_argument("--theirs", default="uct")
    parser.add_argument("--start-clock", type=float, default=15.0)
    parser.add_argument("--play-clock", type=float, default=0.05)
    parser.add_argument("--groups", type=int, default=10)
    given, games = parser.parse_args(), []
    print("| Game | Matches | Score |\n|---|--:|--:|")
    for rules in given.games:
        games.append(list(points_by_group(rules, given)))
        print(row(Path(rules).stem, games[-1:]), flush=True)
    print(row("All", games))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        serve(*sys.argv[2:])
    else:
        main()
