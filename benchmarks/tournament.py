"""Hold a Swiss among served players, with mishaps, and check that no match is lost or repeated.

One entrant never comes. The tournament is killed midway, and another entrant moves to a new port.

python benchmarks/tournament.py FOLDER [ENTRANTS]
"""

import contextlib
import json
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

GGP = [sys.executable, "-m", "ggp_player"]
ROUNDS, MATCHES_A_PAIRING = 5, 2


def serve(folder: Path, servers: contextlib.ExitStack) -> tuple[subprocess.Popen[str], str]:
    command = [*GGP, "serve", "--player", "random", "--port", "0", "--record-dir", str(folder)]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    servers.enter_context(server)
    servers.callback(server.terminate)
    assert server.stdout
    return server, re.findall(r"http://[\d.:]+", server.stdout.readline())[0]


def start(folder: Path, addresses: dict[str, str]) -> subprocess.Popen[str]:
    players = "".join(f'"{name}" = "{address}"\n' for name, address in addresses.items())
    (folder / "open.toml").write_text(
        f'title = "Loopback Open"\ngames = ["tictactoe"]\nswiss = {ROUNDS}\n'
        f"matches = {MATCHES_A_PAIRING}\nstart_clock = 20\nplay_clock = 10\n[players]\n{players}"
    )
    command = [*GGP, "tournament", "open.toml", "--out", "site", "--jobs", "4", "--json"]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)


def whole_lines(folder: Path) -> list[bytes]:
    path = folder / "site" / "records" / "matches.jsonl"
    return path.read_bytes().split(b"\n")[:-1] if path.exists() else []


def is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    return False


def main(folder: Path, entrants: int) -> None:
    folder.mkdir(parents=True)
    scheduled = ROUNDS * MATCHES_A_PAIRING * (entrants // 2)
    with contextlib.ExitStack() as servers, socket.socket() as silent:
        served = {f"Team {n}": serve(folder / f"team-{n}", servers) for n in range(1, entrants)}
        silent.bind(("127.0.0.1", 0))  # It never listens.
        addresses = {name: address for name, (_, address) in served.items()}
        addresses["Absentee"] = f"http://127.0.0.1:{silent.getsockname()[1]}"

        began, run = time.monotonic(), start(folder, addresses)
        servers.callback(run.kill)
        while len(whole_lines(folder)) < 0.4 * scheduled:
            assert run.poll() is None, "the tournament ended before it could be killed"
            time.sleep(0.05)
        children = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        run.wait()
        before = whole_lines(folder)
        cut_short = json.loads((folder / "site" / "tournament.json").read_bytes())["inPlay"]

        served["Team 1"][0].terminate()
        addresses["Team 1"] = serve(folder / "team-1", servers)[1]
        survivors = sum(map(is_alive, children))
        standings = json.loads(start(folder, addresses).communicate()[0])["standings"]
        seconds = time.monotonic() - began

    after = whole_lines(folder)
    records = [json.loads(line) for line in after]
    fixtures = {(each["experiment"]["table"], each["experiment"]["number"]) for each in records}
    forfeits = {row["name"]: row["forfeits"] for row in standings if row["forfeits"]}
    for row in standings:
        print(f"{row['rank']:3} {row['name']:10} {row['points']:4} of {row['matches']}")
    print(f"Killed after {len(before)} matches, with {len(cut_short)} in play or next.")
    print(f"{survivors} of its {len(children)} processes outlived it.")
    print(f"{len(after)} played of {scheduled}, in {seconds:.0f} s. Forfeits: {forfeits}")
    assert after[: len(before)] == before, "a finished match was lost"
    assert len(fixtures) == len(after), "a match was played twice"
    assert len(after) + sum(forfeits.values()) == scheduled
    assert list(forfeits) == ["Absentee"] and not survivors
    assert len(list(folder.glob("site/games/*.html"))) == len(after)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 16)
