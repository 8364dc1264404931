"""Matches and solutions of games with hidden information."""

import json
import random
import time

import pytest
from support import bundled, ggp_json, serving

import gdl
import ggp_player as ggp
from ggp_player.catalogue import read_game
from ggp_player.match.master import GameMaster
from ggp_player.protocol import client, messages

KUHN_VALUE = 50 - 25 / 18

# To look costs 10 points, and tells which door pays.
LOOK_FIRST = """
    (role guest) (role random) (door 1) (door 2) (door 3) (init (step 0))
    (succ 0 1) (succ 1 2) (succ 2 3) (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m))
    (<= (legal random (fill ?d)) (true (step 0)) (door ?d))
    (<= (legal random wait) (true (full ?d)))
    (<= (legal guest wait) (not (true (step 2)))) (<= (legal guest look) (true (step 1)))
    (<= (legal guest (take ?d)) (true (step 2)) (door ?d))
    (<= (next (full ?d)) (does random (fill ?d))) (<= (next (full ?d)) (true (full ?d)))
    (<= (sees guest (full ?d)) (does guest look) (true (full ?d)))
    (<= (next looked) (or (does guest look) (true looked)))
    (<= (next won) (does guest (take ?d)) (true (full ?d))) (<= terminal (true (step 3)))
    (<= (goal guest 100) (true won) (not (true looked)))
    (<= (goal guest 90) (true won) (true looked))
    (<= (goal guest 0) (not (true won)))
"""

SEARCHES = ["uct:iterations=500", "uct:iterations=500,solver=false"]


def played(rulesheet, players, seeds):
    with GameMaster() as master:
        return [master.play(rulesheet, players, ggp.MatchSettings(seed=seed)) for seed in seeds]


def test_kuhn_poker_is_solved_to_its_known_value():
    found = ggp_json("solve", "kuhn_poker")
    assert found["solved"]
    assert found["values"][0] == pytest.approx(KUHN_VALUE, abs=0.02)
    assert found["exploitability"] < 0.02
    assert found["information_sets"] == 12
    (bluff,) = (
        each["moves"]["bet"]
        for each in found["strategy"]
        if each["sights"] == [["noop", ["(card jack)"]], ["noop", ["(said first pass)"]]]
    )
    assert bluff == pytest.approx(1 / 3, abs=0.02)


@pytest.mark.parametrize("spec", SEARCHES)
def test_information_is_bought_where_it_pays(spec):
    records = played(gdl.parse(LOOK_FIRST), [spec], range(5))
    assert [record.goals[0] for record in records] == [90] * 5


@pytest.mark.slow
@pytest.mark.parametrize("spec", SEARCHES)
def test_in_monty_hall_it_switches(shared, spec):
    records = played(gdl.read(shared / "gdl2" / "montyhall.kif"), [spec], range(60))
    switched = [record.moves[-1][0] == "switch" for record in records]
    assert sum(switched) >= (60 if spec == SEARCHES[0] else 57)
    assert 30 <= sum(record.goals[0] == 100 for record in records) <= 50


SCRIPTED = """
import ggp_player as ggp

class Scripted(ggp.Player):
    def __init__(self, seat, row):
        super().__init__(seat)
        self.moves = [f"(place {column} {row})" for column in "abe"]

    def choose(self, state, clock):
        return self.moves.pop(0) if len(self.game.legal_moves(state, self.role)) > 1 else "noop"
"""


@pytest.mark.slow
@pytest.mark.parametrize("spec", [*SEARCHES, "plain:iterations=100"])
def test_the_same_percepts_bring_the_same_choices_whatever_is_hidden(tmp_path, spec):
    (tmp_path / "my.py").write_text(SCRIPTED)
    records = [
        ggp.play_match(
            "fog_four", [f"{tmp_path}/my.py:Scripted:row={row}", spec], seed=3, turn_limit=4
        )
        for row in (1, 5)
    ]
    assert records[0].states[1] != records[1].states[1]
    one, other = (
        [
            (moves[1], seen[1], search[1] | {"seconds": 0})
            for moves, seen, search in zip(each.moves, each.percepts, each.searches, strict=True)
        ]
        for each in records
    )
    assert one[1][2]["playouts"] > 0
    for (move, percepts, search), (other_move, other_percepts, other_search) in zip(
        one, other, strict=True
    ):
        assert (move, search) == (other_move, other_search)
        if percepts != other_percepts:
            break


def test_a_record_keeps_the_truth_and_the_percepts(tmp_path):
    record = ggp.play_match("kuhn_poker", [SEARCHES[0], "random"], seed=1)
    (tmp_path / "match.json").write_bytes(record.to_bytes())
    record = ggp.MatchRecord.load(tmp_path / "match.json")
    cards = gdl.parse_term(record.moves[0][2]).args
    assert record.percepts[0] == [[f"(card {cards[0]})"], [f"(card {cards[1]})"], []]
    assert f"(holds second {cards[1]})" in record.states[1]
    assert "percepts" not in ggp.play_match("tictactoe", ["random"] * 2).to_json()


@pytest.fixture(scope="module")
def server(kernels, tmp_path_factory):
    with serving(
        SEARCHES[0], record_folder=(folder := tmp_path_factory.mktemp("served"))
    ) as served:
        served.folder = folder
        yield served


def say(server, text):
    return client.send(server.url, messages.parse_message(text), seconds=60)


@pytest.mark.parametrize(
    "news",
    [
        ["NIL", "((CARD KING))", "((SAID FIRST BET))", "()"],
        ["0 NIL NIL", "1 NOOP ((CARD KING))", "2 NOOP ((SAID FIRST BET))", "3 BET NIL"],
    ],
)
def test_a_served_player_follows_both_forms_of_the_protocol(server, news):
    assert say(server, f"(START k second ({read_game('kuhn_poker').kif}) 20 20)") == "ready"
    assert [say(server, f"(PLAY k {each})") for each in news[:-1]] == ["noop", "noop", "bet"]
    assert say(server, f"(STOP k {news[-1]})") == "done"


@pytest.mark.parametrize("form", ["", "#short"])
def test_the_master_sends_a_remote_player_its_percepts_alone(server, form):
    players = [server.url + form, "random"]
    record = ggp.play_match("liars_dice", players, seed=2, start_clock=20, play_clock=5)
    assert record.is_completed
    assert not any(map(any, record.errors))
    while "> done" not in max(server.folder.glob("*.txt")).read_text():
        time.sleep(0.01)
    heard = max(server.folder.glob("*.txt")).read_text().partition("> ready")[2]
    own, other = gdl.parse_term(record.moves[0][2]).args
    assert f"(die {own})" in heard
    assert "roll" not in heard
    assert own == other or f"(die {other})" not in heard


def test_an_ordinary_game_sent_as_gdl_ii_is_played_in_the_open(server):
    rule = "(<= (sees ?p (did ?p2 ?m)) (role ?p) (does ?p2 ?m))"
    say(server, f"(START t oplayer ({read_game('tictactoe').kif} {rule}) 20 20)")
    assert say(server, "(PLAY t NIL)") == "noop"
    turn = "((did oplayer noop) (did xplayer (mark 1 1)))"
    assert say(server, f"(PLAY t {turn})").startswith("(mark")
    assert json.dumps(server.host.status()["match"]["played"]) == '[["(mark 1 1)", "noop"]]'
    say(server, "(ABORT t)")


@pytest.mark.slow
def test_check_warns_of_a_role_that_cannot_know_its_moves(tmp_path):
    blind = LOOK_FIRST.replace("(true (step 2)) (door ?d)", "(true (step 2)) (true (full ?d))")
    (tmp_path / "blind.kif").write_text(blind)
    warnings = ggp_json("check", tmp_path / "blind.kif")["warnings"]
    assert any("guest cannot know its own legal moves" in each["message"] for each in warnings)
    assert ggp_json("check", "liars_dice")["warnings"] == []


@pytest.mark.parametrize("engine", ["prolog", "circuit"])
def test_liars_dice_goes_to_whoever_is_right(engine):
    game, generator = bundled("liars_dice", engine), random.Random(1)
    for _ in range(30):
        state, line = game.initial_state, []
        while not game.is_terminal(state):
            line.append(tuple(map(generator.choice, game.all_legal_moves(state))))
            state = game.next_state(state, line[-1])
        dice, caller = [int(str(die)) for die in line[0][2].args], len(line) % 2
        count, face = (int(str(each)) for each in line[-2][1 - caller].args)
        is_lie = sum(die in (face, 6) for die in dice) < count
        assert game.goals(state)[caller] == 100 * is_lie
