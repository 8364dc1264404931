"""Convert each rulesheet to infix and back, scramble it, and replay its reference matches."""

import argparse
import json
from pathlib import Path

from typos import disagrees

import gdl
from gdl.language.converting import rules_text, scrambled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of rulesheets and their traces")
    traces = sorted(parser.parse_args().corpus.glob("*.json"))
    failures = 0
    for trace in traces:
        source = next(path for path in trace.parent.glob(f"{trace.stem}.*") if path != trace)
        back = gdl.parse(rules_text(gdl.parse(rules_text(gdl.read(source), "infix")), "kif"))
        hidden, words = scrambled(back, seed=1)
        if disagrees(rules_text(hidden, "infix"), json.loads(trace.read_bytes()), words):
            failures += 1
            print(f"{trace.stem} disagrees", flush=True)
    print(f"{len(traces) - failures} of {len(traces)} agree")


if __name__ == "__main__":
    main()
