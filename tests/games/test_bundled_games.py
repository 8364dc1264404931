"""The bundled rulesheets against published counts, and against plain Python where none exist."""

import functools
import itertools
import random
from pathlib import Path

import pytest

import gdl
from gdl.bench import perft
from gdl.checks.analysis import check

GAMES = Path(__file__).parents[2] / "games"
NAMES = sorted(path.stem for path in GAMES.glob("*.kif"))

PERFT = {
    "tictactoe": [9, 72, 504, 3024, 15120, 54720, 148176, 200448, 127872],
    "connect_four": [7, 49, 343, 2401, 16807, 117649, 823536],
    "breakthrough": [22, 484, 11132, 256036],
    "othello": [4, 12, 56, 244, 1396, 8200, 55092, 390216],
}
PROLOG_DEPTHS = {"tictactoe": 4, "connect_four": 4, "breakthrough": 2, "othello": 5}

DIRECTIONS = [step for step in itertools.product((-1, 0, 1), repeat=2) if step != (0, 0)]

both_engines = pytest.mark.parametrize("engine", ["prolog", "circuit"])


@pytest.fixture(scope="module")
def load():
    """Load each game once for each engine."""
    loaded = {}

    def load(name, engine="circuit"):
        if (name, engine) not in loaded:
            loaded[name, engine] = gdl.load(GAMES / f"{name}.kif", engine=engine)
        return loaded[name, engine]

    yield load
    for game in loaded.values():
        game.close()


def arguments(game, state, functor):
    return [tuple(map(str, each.args)) for each in game.fluents(state) if each.functor == functor]


def board(game, state):
    """Map (column, row), both counted from 1, to the piece there."""
    return {square(x, y): piece for x, y, piece in arguments(game, state, "cell")}


def square(column, row):
    column, row = str(column), str(row)
    return int(column) if column.isdigit() else "abcdefgh".index(column) + 1, int(row)


def successors(game, state):
    joint_moves = itertools.product(*game.all_legal_moves(state))
    return [game.next_state(state, moves) for moves in joint_moves]


def random_match(game, seed):
    """Return the states of a random match, and the joint moves between them."""
    rng = random.Random(seed)
    states, turns = [game.initial_state], []
    while not game.is_terminal(states[-1]):
        turns.append([rng.choice(moves) for moves in game.all_legal_moves(states[-1])])
        states.append(game.next_state(states[-1], turns[-1]))
    return states, turns


def goals_by_margin(margin):
    return (100, 0) if margin > 0 else (0, 100) if margin < 0 else (50, 50)


@pytest.mark.parametrize("name", NAMES)
def test_rules_have_no_errors_or_warnings(name):
    assert check((GAMES / f"{name}.kif").read_text(encoding="utf-8")) == ([], [])


@pytest.mark.parametrize("name", PERFT)
def test_perft_on_the_circuit(load, name):
    assert perft(load(name), len(PERFT[name])) == PERFT[name]


@pytest.mark.parametrize(("name", "depth"), PROLOG_DEPTHS.items())
def test_perft_on_prolog(load, name, depth):
    assert perft(load(name, "prolog"), depth) == PERFT[name][:depth]


def test_tictactoe_has_5478_positions_and_is_a_draw(load):
    game = load("tictactoe")

    @functools.cache
    def value(state):
        if game.is_terminal(state):
            return game.goals(state)[0]
        best = max if arguments(game, state, "control") == [("xplayer",)] else min
        return best(map(value, successors(game, state)))

    assert value(game.initial_state) == 50
    assert value.cache_info().currsize == 5478


def line_owners(pieces, length):
    return {
        piece
        for (x, y), piece in pieces.items()
        for dx, dy in DIRECTIONS
        if all(pieces.get((x + n * dx, y + n * dy)) == piece for n in range(length))
    }


@both_engines
@pytest.mark.parametrize(
    ("name", "length", "squares", "draw"),
    [("connect_four", 4, 42, 50), ("three_in_line", 3, 16, 33)],
)
def test_a_line_or_a_full_board_ends_the_game(load, engine, name, length, squares, draw):
    game = load(name, engine)
    for seed in range(20):
        states, _ = random_match(game, seed)
        assert not line_owners(board(game, states[-2]), length)
        pieces = board(game, states[-1])
        winners = line_owners(pieces, length)
        if winners:
            assert game.goals(states[-1]) == tuple(100 * (str(r) in winners) for r in game.roles)
        else:
            assert len(pieces) == squares
            assert set(game.goals(states[-1])) == {draw}


def test_three_in_line_gives_each_role_its_turn(load):
    game = load("three_in_line")
    states, _ = random_match(game, seed=0)
    order = [arguments(game, state, "control")[0][0] for state in states[:4]]
    assert order == ["red", "green", "blue", "red"]
    assert perft(game, 4) == [16, 16 * 15, 16 * 15 * 14, 16 * 15 * 14 * 13]


@both_engines
@pytest.mark.parametrize(
    ("fluents", "moves", "goals"),
    [
        (["(cell a 7 white)", "(cell h 5 black)"], ["(move a 7 a 8)", "noop"], (100, 0)),
        (["(cell a 4 white)", "(cell b 5 black)"], ["(move a 4 b 5)", "noop"], (100, 0)),
        (["(cell a 4 white)", "(cell h 2 black)"], ["noop", "(move h 2 g 1)"], (0, 100)),
    ],
)
def test_breakthrough_is_won_on_the_far_row_or_by_the_last_capture(
    load, engine, fluents, moves, goals
):
    game = load("breakthrough", engine)
    state = game.state([*fluents, "(control black)" if moves[0] == "noop" else "(control white)"])
    assert not game.is_terminal(state)
    state = game.next_state(state, moves)
    assert game.is_terminal(state)
    assert game.goals(state) == goals


def test_breakthrough_pawns_capture_only_diagonally(load):
    game = load("breakthrough")
    white = ["(cell b 4 white)", "(cell c 5 white)", "(control white)"]
    state = game.state([*white, "(cell a 5 black)", "(cell b 5 black)"])
    moves = [str(move) for move in game.legal_moves(state, "white")]
    assert [move for move in moves if move.startswith("(move b 4")] == ["(move b 4 a 5)"]


def test_othello_starts_with_white_on_d4_and_e5_and_black_to_move(load):
    game = load("othello")
    start = game.initial_state
    white = {(x, y) for x, y, disc in arguments(game, start, "cell") if disc == "white"}
    assert white == {("d", "4"), ("e", "5")}
    moves = [str(move) for move in game.legal_moves(start, "black")]
    assert moves == ["(place c 4)", "(place d 3)", "(place e 6)", "(place f 5)"]


def othello_flips(discs, colour):
    """Map each square where `colour` may place to the discs that would change colour."""
    flips = {}
    for x, y in set(itertools.product(range(1, 9), repeat=2)) - set(discs):
        for dx, dy in DIRECTIONS:
            ray = [(x + n * dx, y + n * dy) for n in range(1, 9)]
            run = list(itertools.takewhile(lambda at: discs.get(at, colour) != colour, ray))
            if run and discs.get(ray[len(run)]) == colour:
                flips.setdefault((x, y), []).extend(run)
    return flips


@pytest.mark.parametrize(("engine", "matches"), [("prolog", 3), ("circuit", 12)])
def test_othello_matches_follow_the_rules_to_the_end(load, engine, matches):
    game = load("othello", engine)
    for seed in range(matches):
        states, turns = random_match(game, seed)
        discs = board(game, states[0])
        for turn, moves in enumerate(turns):
            colour, move = ("black", "white")[turn % 2], moves[turn % 2]
            flips = othello_flips(discs, colour)
            legal = game.legal_moves(states[turn], colour)
            if flips:
                assert {square(*each.args) for each in legal} == set(flips)
                placed = square(*move.args)
                discs |= dict.fromkeys([placed, *flips[placed]], colour)
            else:
                assert [str(each) for each in legal] == ["pass"]
            assert board(game, states[turn + 1]) == discs
        assert not othello_flips(discs, "black")
        assert not othello_flips(discs, "white")
        margin = sum(1 if disc == "black" else -1 for disc in discs.values())
        assert game.goals(states[-1]) == goals_by_margin(margin)


@both_engines
def test_an_othello_pass_takes_one_turn(load, engine):
    game = load("othello", engine)
    discs = ["(cell a 1 white)", "(cell b 1 black)"]
    state = game.state([*discs, "(control black)"])
    assert not game.is_terminal(state)
    assert game.next_state(state, ["pass", "noop"]) == game.state([*discs, "(control white)"])


@both_engines
@pytest.mark.parametrize(("black", "white"), [(32, 32), (33, 31), (29, 30), (10, 9), (0, 64)])
def test_othello_counts_discs(load, engine, black, white):
    game = load("othello", engine)
    squares = list(itertools.product("abcdefgh", range(1, 9)))
    cells = [f"(cell {x} {y} black)" for x, y in squares[:black]]
    cells += [f"(cell {x} {y} white)" for x, y in squares[64 - white :]]
    assert game.goals(game.state([*cells, "(control black)"])) == goals_by_margin(black - white)


SOLVED_PUZZLE = "12345678."
PUZZLE_SQUARES = [(x, y) for y in (1, 2, 3) for x in (1, 2, 3)]


def puzzle_tiles(game, state):
    tiles = board(game, state)
    return "".join(tiles.get(each, ".") for each in PUZZLE_SQUARES)


def shortest_solution(start):
    """Search breadth first, and return the squares of the tiles to slide."""
    paths = {start: []}
    queue = [start]
    for tiles in queue:
        if tiles == SOLVED_PUZZLE:
            return paths[tiles]
        gap_x, gap_y = PUZZLE_SQUARES[tiles.index(".")]
        for tile, (x, y) in zip(tiles, PUZZLE_SQUARES, strict=True):
            after = tiles.translate(str.maketrans(tile + ".", "." + tile))
            if abs(x - gap_x) + abs(y - gap_y) == 1 and after not in paths:
                paths[after] = [*paths[tiles], (x, y)]
                queue.append(after)
    raise AssertionError(f"{start} cannot be solved")


@both_engines
def test_the_eight_puzzle_is_solved_in_twelve_moves(load, engine):
    game = load("eight_puzzle", engine)
    state = game.initial_state
    solution = shortest_solution(puzzle_tiles(game, state))
    assert len(solution) == 12
    for x, y in solution:
        assert not game.is_terminal(state)
        state = game.next_state(state, [f"(slide {x} {y})"])
    assert game.is_terminal(state)
    assert game.goals(state) == (100,)


@both_engines
def test_an_unsolved_eight_puzzle_scores_its_tiles_in_place(load, engine):
    game = load("eight_puzzle", engine)
    for seed in range(10):
        states, turns = random_match(game, seed)
        tiles = puzzle_tiles(game, states[-1])
        in_place = sum(tile == str(home) for home, tile in enumerate(tiles, start=1))
        assert len(turns) == 24
        assert game.goals(states[-1]) == (10 * in_place,)


@both_engines
def test_goofspiel_gives_each_prize_to_the_higher_bid(load, engine):
    game = load("goofspiel", engine)
    outcomes = set()
    for seed in range(60):
        states, turns = random_match(game, seed)
        north, south = ([int(str(moves[role].args[0])) for moves in turns] for role in (0, 1))
        assert sorted(north) == sorted(south) == [1, 2, 3, 4, 5]
        rounds = zip(range(1, 6), north, south, strict=True)
        margin = sum(prize * ((one > other) - (one < other)) for prize, one, other in rounds)
        assert game.goals(states[-1]) == goals_by_margin(margin)
        outcomes.add(game.goals(states[-1]))
    assert len(outcomes) == 3


def test_every_predictable_goofspiel_plan_loses(load):
    game = load("goofspiel")
    for plan in itertools.permutations(range(1, 6)):
        state = game.initial_state
        for card in plan:
            state = game.next_state(state, [f"(bid {card})", f"(bid {card % 5 + 1})"])
        assert game.goals(state) == (0, 100)
