"""A player's goal in each traced one-role game of the corpus.

    python benchmarks/puzzles.py CORPUS OUT [--player SPEC] [--every 4]

Each match is added to OUT as it ends, and a second run plays only the games that are missing.
"""

import argparse
import json
import statistics
from pathlib import Path

import gdl
from ggp_player.match.master import GameMaster, MatchSettings


def puzzles_in(corpus: Path) -> list[str]:
    traces = sorted(corpus.glob("*.json"), key=lambda path: path.stem)
    return [path.stem for path in traces if len(json.loads(path.read_bytes())["roles"]) == 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="the folder of GGP.org's rulesheets")
    parser.add_argument("out", type=Path, help="a file with a line of JSON for each game")
    parser.add_argument("--player", default="uct")
    parser.add_argument("--every", type=int, default=1, help="play only every nth game by name")
    parser.add_argument("--start-clock", type=float, default=10)
    parser.add_argument("--play-clock", type=float, default=1)
    args = parser.parse_args()
    settings = MatchSettings(start_clock=args.start_clock, play_clock=args.play_clock)
    names = puzzles_in(args.corpus)[:: args.every]
    args.out.touch()
    results = {each["game"]: each for each in map(json.loads, args.out.read_text().splitlines())}
    with GameMaster() as master:
        for name in (name for name in names if name not in results):
            record = master.play(gdl.read(args.corpus / f"{name}.kif"), [args.player], settings)
            errors = sum(map(any, record.errors))
            results[name] = {"game": name, "goal": (record.goals or [0])[0], "errors": errors}
            with args.out.open("a") as out:
                print(json.dumps(results[name]), file=out)
    goals = {name: results[name]["goal"] for name in names}
    print(*(f"{name} {goal}" for name, goal in goals.items() if goal < 100), sep="\n")
    print(f"Mean goal in {len(goals)} games: {statistics.mean(goals.values()):.1f}")


if __name__ == "__main__":
    main()
