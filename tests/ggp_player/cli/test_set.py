"""`--set`, and the records and boards of the variants that it makes."""

import json

import pytest
from support import ggp, ggp_json

import gdl
import ggp_player
from ggp_player.boards.presentation import presentation_from
from ggp_player.catalogue import read_game, with_facts_of
from ggp_player.errors import UsageError
from ggp_player.experiments.schedule import make_schedule
from ggp_player.experiments.settings import read_experiment
from ggp_player.experiments.sweeps import game_variants
from ggp_player.web.server import play_server
from ggp_player.web.settings import PlaySettings

RACE = """role(me)
step(1)
init(control(me))
init(at(0))
init(laps(2))
legal(go) :- at(X)
go :: at(X) & step(S) & evaluate(plus(X,S),Y) ==> ~at(X) & at(Y)
go :: laps(X) & evaluate(minus(X,1),Y) ==> ~laps(X) & laps(Y)
goal(me,100)
terminal :- laps(0)
"""
DOORS = """(role me)
(door red)
(init (room hall))
(<= (legal me (open ?door)) (door ?door))
(<= (next (room ?door)) (does me (open ?door)))
(<= terminal (not (true (room hall))))
(goal me 100)
"""


@pytest.fixture
def doors(tmp_path):
    (path := tmp_path / "doors.kif").write_text(DOORS)
    return path


def test_load_takes_facts(doors):
    with ggp_player.load(doors, "prolog", facts=["door(blue)", "(door green)"]) as game:
        (moves,) = game.all_legal_moves(game.initial_state)
    assert sorted(map(str, moves)) == ["(open blue)", "(open green)"]


@pytest.mark.parametrize(
    ("facts", "names"),
    [
        ([], [""]),
        (["(door -2..9)"], [f" door={n}" for n in range(-2, 10)]),
        (["door(-8..-4+2)"], [" door=-8", " door=-6", " door=-4"]),
        (["(goal me 0|50)"], [" goal=me,0", " goal=me,50"]),
        (
            ["(door a,b)", "init(room(1 | 2))"],
            [" door=a room=1", " door=a room=2", " door=b room=1", " door=b room=2"],
        ),
    ],
)
def test_each_combination_of_a_sweep_is_a_game(doors, facts, names):
    variants = dict(game_variants(doors, facts))
    assert list(variants) == [f"doors{name}" for name in names]
    assert len({rulesheet.digest for rulesheet in variants.values()}) == len(names)


@pytest.mark.parametrize(
    ("fact", "message"),
    [("(door 4..1)", "upwards"), ("(door a..c)", "0..4"), ("(goal 1..20 1..20)", "200 games")],
)
def test_a_faulty_sweep_is_refused(doors, fact, message):
    with pytest.raises(UsageError, match=message):
        game_variants(doors, [fact])


def test_a_settings_file_sweeps_each_of_its_games(doors):
    doors.with_name("gates.kif").write_text(DOORS)
    (path := doors.with_name("e.toml")).write_text(
        'games = ["doors.kif", "gates.kif"]\nplayers = ["random"]\nfacts = ["(door 1..2)"]'
    )
    names = [game.name for game in make_schedule(read_experiment(path)).design.games]
    assert names == ["doors door=1", "doors door=2", "gates door=1", "gates door=2"]


def test_a_tuning_refuses_a_sweep(doors, tmp_path):
    tuning = ggp_player.Tuning(games=[doors], player="plain:c=1..9", facts=["(door 1..2)"])
    with pytest.raises(gdl.GdlError, match="is a sweep"):
        ggp_player.tune(tuning, tmp_path / "tuning")


def test_a_variant_is_recognised_though_its_arithmetic_has_other_tables(tmp_path):
    (path := tmp_path / "race.hrf").write_text(RACE)
    played = gdl.parse(RACE.replace("step(1)", "step(300)").replace("me,100", "me,70"))
    variant = with_facts_of(gdl.parse(played.kif), read_game(path))
    assert (variant.digest, variant.source) == (played.digest, str(path))


def test_rules_that_differ_in_more_than_facts_are_no_variant(doors):
    played = gdl.parse(DOORS.replace("red", "blue").replace("open", "shut"))
    assert with_facts_of(played, read_game(doors)) == read_game(doors)


def test_a_variant_of_a_bundled_game_keeps_its_board():
    sent = gdl.parse(read_game("connect_four", ["(row 1)", "(row 2)"]).kif)
    assert presentation_from(None, sent).about.title == "Connect Four"


@pytest.mark.slow
def test_check_names_the_line_of_the_fact_that_was_replaced(doors):
    report = ggp_json("check", doors, "--no-play", "--set", "(goal me 500)")
    assert [each["line"] for each in report["errors"] + report["warnings"]] == [7]


@pytest.mark.slow
def test_a_record_of_a_variant_opens_without_set(doors, tmp_path, kernels):
    record, folder = tmp_path / "match.json", tmp_path / "matches"
    ggp_json("match", doors, "--player", "random", "--set", "door(blue)", "--record", record)
    position = ("--record", record, "--turn", "0")
    assert ggp_json("show", doors, *position)["legal"] == [["(open blue)"]]
    assert "other rules" in ggp("show", doors, *position, "--set", "door(green)").stderr
    assert "(open blue)" in ggp("review", doors, "--record", record, "--json").stdout
    doors.with_suffix(".board.json").write_text('{"about": {"title": "Doors"}}')
    with play_server(PlaySettings(game=str(doors), record=str(record), record_dir=str(folder))):
        (board,) = folder.glob("*.board.json")
    assert json.loads(board.read_text())["about"]["title"] == "Doors"
