"""Feed mutated samples to a reader, and fail on anything but a clean refusal.

python tools/fuzz.py READER [--seconds N] [--inputs N] [--seed S]
"""

import argparse
import contextlib
import gzip
import math
import random
import re
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import gdl
from gdl.checks import analysis
from gdl.files import decode
from gdl.language.writing import infix_rule
from ggp_player.errors import UsageError
from ggp_player.protocol import stanford
from ggp_player.protocol.messages import Start, parse_message
from ggp_player.view.log_reader import LogReader
from ggp_player.view.picture import Picture

MAX_INPUT_BYTES = 20_000
MUTATION_COUNTS = (1, 1, 2, 3, 8)
REPEAT_COUNTS = (2, 3, 50, 99, 100, 101, 1000)
"""Some lie about the nesting limit."""
ENCODINGS = ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")
REPACKED_SHARE = 0.1
"""Of inputs, those that are encoded anew or gzipped; half of them are then damaged."""

ODD_PIECES = [
    *(bytes([byte]) for byte in b"()?;%,.&|~_#\"'\\ \t\r\n\0\x1a\x85\xff"),
    *b"<= :- :: ==> not or and distinct sees role true does () nil nan inf -1 1e999".split(),
    *(text.encode() for text in ("\ufeff", "\u2028", "\u0130", "\xb2", "\u0663", "9" * 5000)),
]
PIECE = re.compile(rb"\??\w+|<=|:-|.", re.DOTALL)

KIF = """; Two players count to three.
(role a) (role B) (init (step 0)) (succ 0 1) (succ 1 2) (succ 2 3)
(<= (less ?x ?y) (succ ?x ?y))
(<= (less ?x ?z) (succ ?x ?y) (less ?y ?z))
(<= (legal ?r (go ?y)) (role ?r) (true (step ?x)) (less ?x ?y) (distinct ?y 2))
(<= (next (step ?y)) (or (does a (go ?y)) (and (does b (go ?y)) (not terminal))))
(<= terminal (true (step 3)))
(<= (goal a 100) terminal) (<= (goal b 0) (not (goal a 0)))
"""
INFIX = """% Two players count to three.
role(a) role(b). init(step(0)) succ(0,1) succ(1,2) succ(2,3)
less(X,Y) :- succ(X,Y)
less(Ab,AB) :- succ(Ab,Y) & less(Y,AB).
legal(R,go(Y)) :- role(R) & true(step(X)) &
    less(X,Y) & distinct(Y,2)
next(step(Y)) :- does(_,go(Y)) & (~terminal | ~(succ(Y,1) & role(a)))
terminal :- true(step(3))
goal(a,100) :- terminal. goal(b,0) :- ~goal(a,0)
"""
OPERATIONS = """% Two players take sticks.
role(a) role(b) init(left(4)) init(control(a)) rival(a,b) rival(b,a) size(1) size(2)
legal(take(K)) :- size(K), left(N), leq(1,N), not taken(_,K)
take(K) :: left(N) & minus(N,1,M) ==> ~left(N) & left(M) & swap(K)
swap(K) :: control(A) & rival(A,B) ==> ~control(A) & control(B) & taken(A,K)
score(R,N) :- countofall(K,taken(R,K) & size(K),N) /* "quoted" */
terminal :- left(0) | ~legal(M)
goal(R,N) :- score(R,S) & plus(S,2,1,N) & R != "c"
"""
STANFORD_MESSAGES = [
    "message(7,manager,me,start(a,ruleset(role(a),legal(go) :- p & ~q,go :: p ==> ~p),10,5))",
    "start(m1,a,[role(a),rule(p,not(q),or(r,s)),handler(go,transition(and(p,q),p))],10,5)",
    "play(m1,[go(1),noop])",
    "message(8,manager,me,play([]))",
    "stop(go(3))",
    "abort()",
    "info()",
]
MESSAGES = [
    f"(START m.1 a ({KIF}) 10 2.5)",
    f"(preview ({KIF}) 30)",
    "(PLAY m.1 ((go 1) noop))",
    "(play m.1 nil)",
    "(STOP m.1 ((go 3) (go 3)))",
    "(ABORT m.1)",
    "(INFO)",
    "(ping)",
]
LOG = """# format 1
# game counting
C 1 0
# move 2 (go 1)
C 2 1
C 3 1
C 4 2
C 4 3
# visits 2 12
U 2 0.75
N 2
D 3
C 3 2
D 4
# restart
C 1 0
# end
"""


def read_rules(data: bytes) -> None:
    text = decode(data)
    analysis.check(text)
    with contextlib.suppress(gdl.GdlError):
        rulesheet = gdl.parse(text)
        # Rules reach other players, and match records, in this form.
        if gdl.parse(rulesheet.kif).digest != rulesheet.digest:
            raise AssertionError("the rules change when written as KIF and read again")
        for rule in rulesheet.rules:
            infix_rule(rule)


def read_message(data: bytes) -> None:
    with contextlib.suppress(gdl.GdlError):
        str(parse_message(decode(data)))


def read_stanford_message(data: bytes) -> None:
    with contextlib.suppress(gdl.GdlError):
        envelope = stanford.parse_message(decode(data))
        envelope.answer("ready")
        if isinstance(envelope.message, Start):
            analysis.check(envelope.message.rules)


def read_log(data: bytes) -> None:
    def ignore(line: int, complaint: str) -> None:
        pass

    pictures = [Picture(ignore), Picture(ignore, keep_deleted=True)]
    with tempfile.NamedTemporaryFile() as file, contextlib.suppress(UsageError):
        file.write(data)
        file.flush()
        for entry in filter(None, LogReader(Path(file.name), ignore)):
            for picture in pictures:
                picture.apply(entry)
        for picture in pictures:
            list(picture.redraw())


class Target(NamedTuple):
    read: Callable[[bytes], None]
    samples: list[str]
    reads_gzip: bool = False


TARGETS = {
    "kif": Target(read_rules, [KIF]),
    "infix": Target(read_rules, [INFIX]),
    "operations": Target(read_rules, [OPERATIONS]),
    "message": Target(read_message, MESSAGES),
    "stanford": Target(read_stanford_message, STANFORD_MESSAGES),
    "log": Target(read_log, [LOG, LOG.replace("# ", "")], reads_gzip=True),
}


def mutate(data: bytes, generator: random.Random) -> bytes:
    """Change one run of words and signs, so that much of the input stays well formed."""
    pieces: list[bytes] = PIECE.findall(data) or [b""]
    start = generator.randrange(len(pieces))
    end = start + generator.choice((1, 1, 1, 2, 5, 20))
    run, elsewhere = pieces[start:end], generator.randrange(len(pieces))
    replacements = [
        [],
        [generator.choice(ODD_PIECES)],
        [generator.choice(ODD_PIECES), *run],
        [generator.randbytes(1)],
        [generator.choice([piece for piece in pieces if len(piece) > 1] or pieces)],
        pieces[elsewhere : elsewhere + end - start],
        run * generator.choice(REPEAT_COUNTS),
        [piece.swapcase() for piece in run],
    ]
    pieces[start:end] = generator.choice(replacements)
    return b"".join(pieces)[:MAX_INPUT_BYTES]


def repack(data: bytes, target: Target, generator: random.Random) -> bytes:
    if target.reads_gzip and generator.getrandbits(1):
        return gzip.compress(data, mtime=0)
    return data.decode(errors="replace").encode(generator.choice(ENCODINGS))


def inputs(target: Target, seed: int) -> Iterator[bytes]:
    generator = random.Random(seed)
    while True:
        data = generator.choice(target.samples).encode()
        for _ in range(generator.choice(MUTATION_COUNTS)):
            data = mutate(data, generator)
        if generator.random() < REPACKED_SHARE:
            data = repack(data, target, generator)
            if generator.getrandbits(1):
                data = generator.choice([mutate(data, generator), data[: len(data) // 2]])
        yield data


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=10, help="stop after this long (10)")
    parser.add_argument("--inputs", type=int, default=math.inf, help="or after this many inputs")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    target, deadline = TARGETS[options.target], time.monotonic() + options.seconds
    for count, data in enumerate(inputs(target, options.seed), start=1):
        try:
            target.read(data)
        except Exception:
            traceback.print_exc()
            print(f"{options.target}: input {count:,} of seed {options.seed} failed: {data!r}")
            return 1
        if count >= options.inputs or time.monotonic() > deadline:
            break
    print(f"{options.target}: {count:,} inputs, no failure")
    return 0


if __name__ == "__main__":
    sys.exit(main())
