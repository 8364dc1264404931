"""Fingerprints of seeded searches. A change that is not meant to alter play must leave them all.

A commit that changes one says so, and why.
"""

import hashlib

import numpy as np
import pytest
from support import bundled

from ggp_player import state_after
from ggp_player.networks.choices import Judgement
from ggp_player.networks.guide import NetworkGuide
from ggp_player.players import Clock, Seat, parse_spec
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.base import Parts
from ggp_player.search.tree import arms_of
from ggp_player.search.uct import Search

TURNS = 4
LEFT_TO_THE_SEARCH = dict.fromkeys(
    ["mixed", "take_wins", "avoid_losses", "mast", "grave", "material", "learn"]
)


def signature(search, playouts):
    """Search and move for a few turns, so that reuse and recycling leave their mark too."""
    seen, roles = [], range(len(search.game.roles))
    for _ in range(TURNS):
        if (made := search.run(playouts)) < playouts and search.solution.turns:
            search.shared.credit_playouts(playouts - made)
        ranked = [search.moves(role) for role in roles]
        seen.append(search.node_count)
        strategy = None if search.solution else search.strategy(search.role)
        own = map(search.shared.arm_move, arms_of(search.tree, search.root, search.role))
        shares = (
            zip(own, strategy.chances, strict=True) if strategy else [(search.moves()[0].move, 1.0)]
        )
        seen.append([(move.key, round(share, 3)) for move, share in shares if share])
        for moves in ranked:
            seen += [(move.key, visits, round(value or 0, 2)) for move, visits, value in moves]
        search.advance([moves[0].move for moves in ranked])
    return hashlib.sha256(repr(seen).encode()).hexdigest()[:12]


@pytest.mark.parametrize(
    ("name", "spec", "expected"),
    [
        ("connect_four", "uct:iterations=40000", "32a5eb108e2e"),
        ("tictactoe", "uct:iterations=3000", "bb91ad5ee839"),
        ("tictactoe", "uct:iterations=60,engine=prolog", "4a6925f73759"),
        ("connect_four", "plain:iterations=300", "d26bc2938726"),
        ("connect_four", "uct:iterations=4000,grave=true,nodes=900", "69bf16a195c3"),
        (
            "breakthrough",
            "uct:iterations=4000,grave=true,grave_reference=0,reuse=false",
            "9a768db5f378",
        ),
        (
            "breakthrough",
            "uct:iterations=4000,mast=true,take_wins=true,avoid_losses=false",
            "b274922396d6",
        ),
        ("breakthrough", "uct:iterations=4000,material=true,nodes=900", "c0c5df675a17"),
        ("othello", "uct:iterations=20000,learn=true", "0b14a392e954"),
        ("othello", "uct:iterations=20000,learn=true,grave=true,reuse=false", "f43a7d131bbe"),
        ("goofspiel", "uct:iterations=8000", "a7bfb782e535"),
        ("three_in_line", "uct:iterations=4000", "41b3b5797ed0"),
        ("yahtzee", "uct:iterations=2000", "ec007e5aaf1a"),
    ],
)
def test_a_spec_searches_as_it_did(name, spec, expected):
    player = parse_spec(spec)
    game = bundled(name, player.options["engine"].replace("auto", "circuit"))
    search = player.create(Seat(game, game.roles[0], seed=1)).thinker.search
    assert signature(search, player.options["iterations"]) == expected


@pytest.mark.parametrize(
    ("name", "chosen", "expected"),
    [
        ("connect_four", "avoid_losses", "b2a3bf05430e"),
        ("breakthrough", "material", "76c8fe45b05f"),
        ("othello", "learn", "35112094ce30"),
    ],
)
def test_the_choices_made_for_a_clock_are_as_they_were(name, chosen, expected):
    game = bundled(name)
    settings = SearchSettings(batch=128, nodes=50_000, solver=True, **LEFT_TO_THE_SEARCH)
    search = Search(game, game.roles[0], settings, seed=2)
    assert signature(search, 16_384) == expected
    assert getattr(search.tuned_settings, chosen)


def judge_by_arithmetic(choices):
    """Stands in for a network, whose last digits differ from one processor to another."""
    counts, fluents = choices.simulator.fluent_numbers(choices.handles)
    sums = np.add.reduceat(fluents.astype(np.int64) ** 2, np.cumsum(counts) - counts)
    return Judgement((choices.moves % 5) / 2, np.stack([sums % 101, 100 - sums % 101], 1) * 1.0)


@pytest.mark.parametrize(
    ("name", "depth", "root_mass", "expected"),
    [
        ("connect_four", 0, 1.0, "c07c5e503dc7"),
        ("tictactoe", 2, 0.6, "e18c9dacb88c"),
        ("goofspiel", 0, 1.0, "4263494eeb13"),
        ("yahtzee", 1, 1.0, "83793fe7531c"),
    ],
)
def test_puct_searches_as_it_did(name, depth, root_mass, expected):
    game = bundled(name)
    guide = NetworkGuide(judge_by_arithmetic, game.rulesheet.chance_role, depth)
    settings = SearchSettings(playouts_per_move=600, solver=True, root_mass=root_mass, nodes=400)
    search = Search(game, game.roles[0], settings, seed=3, parts=Parts(guide=guide))
    assert signature(search, 600) == expected


def played(game, spec, opening, turns):
    """Have the player take both sides, and return a fingerprint of what it decides."""
    state, seen = state_after(game, opening), []
    players = [parse_spec(spec).create(Seat(game, role, 1, state=state)) for role in game.roles]
    while len(seen) < turns and not game.is_terminal(state):
        decisions = [player.choose(state, Clock()) for player in players]
        moves = tuple(each.move for each in decisions)
        mover = max(decisions, key=lambda each: each.playouts)
        seen.append(([move.key for move in moves], round(mover.confidence or 0, 2)))
        for player in players:
            player.observe(moves)
        state = game.next_state(state, moves)
    return hashlib.sha256(repr(seen).encode()).hexdigest()[:12]


@pytest.mark.parametrize(
    ("name", "spec", "opening", "expected"),
    [
        ("othello", "uct:iterations=500,value_net=true", "", "bfb967e26a03"),
        ("three_in_line", "uct:iterations=300,value_net=true,nodes=400", "", "477345adeb1a"),
        ("yahtzee", "uct:iterations=100,value_net=true", "", "54b3d8f2931a"),
        (
            "connect_four",
            "uct:iterations=2000,alpha_beta=true",
            "4444422225524557273777",
            "b002951cf824",
        ),
        (
            "connect_four",
            "uct:iterations=3000,alpha_beta=true",
            "444443333741371171",
            "b39118d413c3",
        ),
    ],
)
def test_the_net_and_alpha_beta_decide_as_they_did(name, spec, opening, expected):
    assert played(bundled(name), spec, opening, 4) == expected
