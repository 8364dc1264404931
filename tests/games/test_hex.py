"""Hex against what is proven of it, and against a search of its board in plain Python."""

import functools
import itertools
import math
import random

import networkx as nx
import pytest

import gdl
from ggp_player import state_after
from ggp_player.boards.presenter import presenter_of
from ggp_player.catalogue import games_folder

LETTERS = "abcdefghijklm"


def hex_game(size, swap="off", engine="circuit"):
    text = (games_folder() / "hex.kif").read_text()
    return gdl.load(gdl.parse(text, facts=[f"(size {size})", f"(swap_rule {swap})"]), engine)


def winning_openings(game):
    def after(state):
        return {
            m: game.next_state(state, m) for m in itertools.product(*game.all_legal_moves(state))
        }

    @functools.cache
    def black_wins(state):
        if game.is_terminal(state):
            return game.goals(state) == (100, 0)
        choice = any if gdl.parse_term("(control black)") in state else all
        return choice(map(black_wins, after(state).values()))

    first = after(game.initial_state).items()
    return {presenter_of(game).write(moves[0]) for moves, state in first if black_wins(state)}


@pytest.mark.parametrize(
    ("size", "swap", "openings"),
    [(2, "off", {"b1", "a2"}), (3, "off", {"c1", "a2", "b2", "c2", "a3"}), (3, "on", set())],
)
def test_the_first_player_wins_small_boards_unless_the_second_may_swap(size, swap, openings):
    with hex_game(size, swap) as game:
        assert winning_openings(game) == openings


@pytest.mark.parametrize("engine", ["prolog", "circuit"])
def test_a_full_board_has_exactly_one_winner(engine):
    grid, dice = nx.grid_2d_graph(6, 6), random.Random(0)
    grid.add_edges_from(((x + 1, y), (x, y + 1)) for x in range(5) for y in range(5))
    with hex_game(6, engine=engine) as game:
        for _ in range(30):
            black = set(dice.sample(sorted(grid), 18))
            chains = nx.connected_components(grid.subgraph(black))
            is_joined = any({0, 5} <= {y for _, y in chain} for chain in chains)
            state = game.state(
                f"(cell {LETTERS[x]} {y + 1} {'black' if (x, y) in black else 'white'})"
                for x, y in grid
            )
            assert game.is_terminal(state)
            assert game.goals(state) == ((100, 0) if is_joined else (0, 100))


def test_a_swap_mirrors_the_first_stone_and_is_offered_once():
    with hex_game(5, "on", "prolog") as game:
        assert state_after(game, "b3 swap") == game.state(["(cell c 2 white)", "(control black)"])
        for line in ("b3 swap a1", "b3 a1 a2"):
            assert "swap" not in map(str, game.legal_moves(state_after(game, line), "white"))


@pytest.mark.parametrize("size", [2, 5, 13])
def test_any_size_is_drawn_as_a_rhombus_of_hexagons(size):
    with hex_game(size, engine="prolog") as game:
        spots = presenter_of(game).board.spots
    assert [spot.shape for spot in spots.values()] == ["hexagon"] * size**2
    touching = {k for k, s in spots.items() if math.isclose(math.dist(s[:2], spots["b 1"][:2]), 1)}
    assert touching == {"a 1", "a 2", "b 2", "c 1"} & spots.keys()
