"""The default's choice among techniques."""

import time

import pytest
from support import bundled

import gdl
from ggp_player.players import Clock, Seat, parse_spec

TECHNIQUES = ("take_wins", "avoid_losses", "mast", "grave", "material", "cutoff")


def techniques_for(game, spec="uct"):
    rounds = iter([False])
    player = parse_spec(spec).create(Seat(game, game.roles[0], seed=1))
    player.prepare(Clock(time.monotonic() + 600, lambda: next(rounds, True)))
    return {each for each in TECHNIQUES if getattr(player.search.tuned_settings, each)}


@pytest.mark.parametrize(
    ("name", "chosen"),
    [
        ("connect_four", {"avoid_losses"}),
        ("breakthrough", {"avoid_losses", "material"}),
        ("othello", {"mast"}),
    ],
)
def test_the_default_chooses_its_techniques_from_the_game(name, chosen):
    assert techniques_for(bundled(name)) == chosen


@pytest.mark.parametrize("name", ["copolymer_4", "cephalopodMicro"])
def test_losses_are_not_dodged_where_the_game_is_played_out_and_counted(shared, name):
    game = gdl.load(shared / "corpus" / f"{name}.kif", "circuit")
    assert "avoid_losses" not in techniques_for(game)
    assert "avoid_losses" in techniques_for(game, "uct:avoid_losses=true")
