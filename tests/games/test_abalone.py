"""Abalone's rules, against published counts and a plain implementation."""

import random

import pytest
from support import bundled

import gdl
from gdl.bench import perft
from ggp_player.catalogue import bundled_names, read_game

ROWS = "abcdefghi"
CELLS = {(row, n) for row in range(9) for n in range(9) if abs(row - n) <= 4}
WAYS = [(0, 1), (1, 1), (1, 0), (0, -1), (-1, -1), (-1, 0)]

PERFT = {"abalone": [44, 1936, 98912], "abalone_belgian_daisy": [52, 2692, 149322]}

# From row i down, as the diagrams of pyai-abalone 1.0.2 have them, up to a swap of the colours.
OPENINGS = {
    "abalone": "wwwww wwwwww ..www.. ........ ......... ........ ..bbb.. bbbbbb bbbbb",
    "belgian_daisy": "ww.bb wwwbbb .ww.bb. ........ ......... ........ .bb.ww. bbbwww bb.ww",
    "german_daisy": "..... ww..bb www.bbb .ww..bb. ......... .bb..ww. bbb.www bb..ww .....",
    "dutch_daisy": "ww.bb wbwbwb .ww.bb. ........ ......... ........ .bb.ww. bwbwbw bb.ww",
    "swiss_daisy": "..... ww..bb wbw.bwb .ww..bb. ......... .bb..ww. bwb.wbw bb..ww .....",
    "domination": "..... w....b ww...bb wwww.bbb ...b.b... bbb.wwww bb...ww b....w .....",
    "pyramid": "w.... ww.... www.... wwww.... wwww.bbbb ....bbbb ....bbb ....bb ....b",
    "the_wall": "..w.. ...... .wwwww. wwwwwwww ......... bbbbbbbb .bbbbb. ...... ..b..",
}


def marbles(fluents):
    cells = ([arg.key for arg in each.args] for each in fluents if each.name == "cell")
    return {(ROWS.index(row), int(n) - 1): role[0] for row, n, role in cells}


def ahead(cell, way, steps=1):
    return cell[0] + steps * way[0], cell[1] + steps * way[1]


def boards_after(board, mover):
    """Yield the board after each move."""

    def moved(cells, way):
        landed = {ahead(cell, way): board[cell] for cell in cells if ahead(cell, way) in CELLS}
        return {cell: board[cell] for cell in board if cell not in cells} | landed

    for start in [cell for cell in board if board[cell] == mover]:
        for way in WAYS:
            line = [start]
            while ahead(line[-1], way) in board:
                line.append(ahead(line[-1], way))
            colours = "".join("m" if board[cell] == mover else "o" for cell in line)
            stays_on = ahead(line[-1], way) in CELLS
            if colours in ("mmo", "mmmo", "mmmoo") or (colours in ("m", "mm", "mmm") and stays_on):
                yield moved(line, way)
            for axis in WAYS[:3]:
                for size in (2, 3):
                    group = [ahead(start, axis, n) for n in range(size)]
                    has_room = all(ahead(cell, way) in CELLS - board.keys() for cell in group)
                    if has_room and all(board.get(cell) == mover for cell in group):
                        yield moved(group, way)


@pytest.mark.parametrize("name", PERFT)
def test_perft(name):
    assert perft(bundled(name), 3) == PERFT[name]
    assert perft(bundled(name, "prolog"), 2) == PERFT[name][:2]


@pytest.mark.parametrize("opening", OPENINGS)
def test_each_opening_is_its_diagram_under_the_same_rules(opening):
    rulesheet = read_game(opening if opening == "abalone" else f"abalone_{opening}")
    board = marbles(rule.head.args[0] for rule in rulesheet.rules if rule.head.name == "init")
    rows = [[board.get((r, n), ".") for n in range(9) if (r, n) in CELLS] for r in range(8, -1, -1)]
    assert " ".join(map("".join, rows)) == OPENINGS[opening]
    assert rulesheet.family == read_game("abalone").family
    assert sum(name.startswith("abalone") for name in bundled_names()) == len(OPENINGS)


@pytest.mark.slow
@pytest.mark.parametrize("pushes_off", [True, False])
def test_a_game_follows_the_plain_implementation_to_its_end(pushes_off):
    game, chooser = bundled("abalone_belgian_daisy"), random.Random(4)
    state, turns = game.initial_state, 0
    while not game.is_terminal(state):
        mover, board = turns % 2, marbles(state)
        ours = game.all_legal_moves(state)[mover]
        ours = ours if turns % 10 < 2 or pushes_off else [chooser.choice(ours)]
        after = [game.next_state(state, ("noop", m) if mover else (m, "noop")) for m in ours]
        if len(after) > 1 and turns % 10 < 2:
            expected = sorted(sorted(each.items()) for each in boards_after(board, "bw"[mover]))
            assert sorted(sorted(marbles(each).items()) for each in after) == expected
        chooser.shuffle(after)
        state, turns = min(after, key=len) if pushes_off else after[0], turns + 1
    black, white = (list(marbles(state).values()).count(colour) for colour in "bw")
    if min(black, white) == 8:
        assert game.goals(state) == ((100, 0) if white == 8 else (0, 100))
    else:
        assert (turns, game.goals(state)) == (
            200,
            (50 + 8 * (black - white), 50 + 8 * (white - black)),
        )


def test_the_sixth_marble_wins():
    game = bundled("abalone")
    counters = [
        "(control black)",
        "(captured black 5)",
        "(captured white 2)",
        "(tens 3)",
        "(ones 0)",
    ]
    state = game.state([*counters, "(cell a 3 black)", "(cell a 4 black)", "(cell a 5 white)"])
    after = game.next_state(state, (gdl.parse_term("(push a 3 e)"), "noop"))
    assert (game.is_terminal(after), game.goals(after)) == (True, (100, 0))
