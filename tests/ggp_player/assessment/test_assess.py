"""`ggp assess`, against what is known of some games."""

import json
import shutil

import pytest
from support import bundled, ggp_json

import ggp_player as ggp
from ggp_player.assessment.advice import advice_section
from ggp_player.assessment.balance import Balance, best_play, strong_play
from ggp_player.assessment.drama import drama_section
from ggp_player.assessment.ladder import Ladder, Pairing
from ggp_player.assessment.openings import (
    Opening,
    find_openings,
    lead_from_the_start,
    openings_section,
)
from ggp_player.assessment.replays import Replay
from ggp_player.assessment.shape import mean_length
from ggp_player.assessment.workbook import Workbook
from ggp_player.boards.presenter import presenter_of
from ggp_player.experiments import Experiment
from ggp_player.experiments.runner import run_experiment
from ggp_player.experiments.statistics import Interval

# Whoever takes the last stick wins, so a multiple of 4 is lost. Lines 9 and 10 can never fire.
TAKE_AWAY = f"""(role a) (role b) (other a b) (other b a) (pile 8) (init (turn a))
    (<= (init (left ?n)) (pile ?n))
    (<= (legal ?r (take ?k)) (true (turn ?r)) (true (left ?n)) (leaves ?n ?k ?m))
    (<= (legal ?r wait) (other ?r ?o) (true (turn ?o)))
    (<= (next (left ?m)) (does ?r (take ?k)) (true (left ?n)) (leaves ?n ?k ?m))
    (<= (next (turn ?o)) (true (turn ?r)) (other ?r ?o))
    (<= (goal ?r 0) (true (turn ?r))) (<= (goal ?r 100) (other ?r ?o) (true (turn ?o)))
    (<= terminal (true (left 0)))
    (<= terminal (true (turn a)) (true (turn b)))
    (<= terminal (true (left ?n)) (leaves ?m ?k ?n) (leaves ?n 4 ?m))
    {" ".join(f"(leaves {n} {k} {n - k})" for n in range(12) for k in (1, 2, 3) if k <= n)}
"""


@pytest.mark.slow
def test_tictactoe_is_a_draw_with_three_openings_and_a_second_run_adds_no_work(tmp_path, kernels):
    command = "assess", "tictactoe", "--minutes", "0.08", "--jobs", "1", "--out", tmp_path
    (found,) = ggp_json(*command)["games"]
    assert found["proven_goals"] == [50, 50]
    assert sorted(len(each["moves"]) for each in found["openings"]) == [1, 4, 4]
    assert {each["value"] for each in found["openings"]} == {50}
    assert 5 <= found["mean_length"] <= 9
    assert "exactly 5,478 states" in " ".join(found["sections"]["Shape"]["sentences"])
    page = (tmp_path / "report.html").read_text()
    assert "The shortest win" in page
    assert 'src="http' not in page

    again = ggp.assess("tictactoe", minutes=0.08, jobs=1, out=tmp_path)
    assert json.loads(json.dumps(again.to_json()))["games"][0]["sections"] == found["sections"]
    assert again._repr_html_().startswith("<iframe")


@pytest.mark.slow
def test_a_take_away_game_flips_with_its_pile_and_its_dead_rules_are_named(tmp_path, kernels):
    (rules := tmp_path / "<i>.kif").write_text(TAKE_AWAY)
    found = ggp.assess(rules, facts=["(pile 7..8)"], minutes=0.04, jobs=1)
    assert [each.name for each in found.games] == ["<i> pile=7", "<i> pile=8"]
    assert [each.proven for each in found.games] == [[100, 0], [0, 100]]
    assert found.games[0].openings[0].moves == ["(take 3)"]
    assert "is the fairest" in found.summary[0]
    assert found.summary[1] == "With best play none of them is even, which is proven."
    assert "<i>" not in found.to_html()
    (faults,) = found.games[0].section("Faults").tables
    assert {line for line, _ in faults.rows} == {"9", "10"}


@pytest.mark.slow
def test_a_section_that_does_not_apply_says_why(kernels):
    (found,) = ggp.assess("kuhn_poker", minutes=0.03, jobs=1).games
    assert found.proven[0] == pytest.approx(50 - 25 / 18, abs=0.1)
    assert "Chance moves first" in found.section("Openings").sentences[0]
    assert "hides" in found.section("Advice").sentences[0]


@pytest.mark.slow
def test_the_corners_matter_most_in_othello(kernels):
    game = bundled("othello")
    advice = advice_section(game, presenter_of(game), 2, seed=0)
    assert "worth most on a1, a8, h1 and h8" in advice.sentences[0]
    assert len(advice.pictures) == 2


def test_connect_four_is_best_opened_in_the_middle(kernels):
    game = bundled("connect_four")
    openings = find_openings(game, 1, seed=0)
    assert openings[0].moves == ["(drop 4)"]
    assert openings[0].value > 50
    assert len(openings) == 4


def test_a_lead_is_told_from_the_openings_only_if_their_intervals_show_it():
    def told(value, reach):
        best = Opening(["(drop 4)"], value, value - reach, value + reach, False)
        return " ".join(lead_from_the_start(bundled("connect_four"), [best]))

    assert "the first player (red) leads: its best opening is 4, worth 57.0" in told(57, 1)
    assert "(red) is behind" in told(40, 1)
    assert not told(57, 6)


@pytest.mark.parametrize(("seconds", "pairings"), [(5, []), (60, [True]), (300, [False, True])])
def test_above_strong_play_a_level_waits_for_time_to_play_many(tmp_path, seconds, pairings):
    workbook = Workbook(tmp_path, "game", bundled("tictactoe").rulesheet, 0)
    costs = {Pairing(rung, False): 0.01 * 2**rung for rung in range(4)}
    if pairings:
        costs[Pairing(4, True)] = 0.5
    workbook.entries["seconds"] = {str(each): [1, cost] for each, cost in costs.items()}
    ladder = Ladder(workbook, 0)
    ladder.results = dict.fromkeys(costs)
    assert ladder._of_the_next_rung(seconds) == [Pairing(4, each) for each in pairings]


@pytest.mark.parametrize(
    ("values", "reach", "verdict"),
    [
        ((62, 51), 2, "rule would help:"),
        ((62, 51), 5, "not clear"),
        ((51, 40), 1, "not needed"),
        ((51, 40), 8, "not clear"),
        ((100, 0), 0, "only hand the lead"),
        ((70, 30), 1, "only hand the lead"),
        ((70, 30), 10, "not clear"),
    ],
)
def test_the_verdict_on_a_swap_rule_holds_throughout_the_intervals(values, reach, verdict):
    game = bundled("connect_four")
    openings = [
        Opening([f"(drop {column})"], value, value - reach, value + reach, not reach)
        for column, value in enumerate(values, 1)
    ]
    section = openings_section(game, presenter_of(game), openings, is_contest=True)
    assert verdict in section.sentences[-1]


def test_changes_of_lead_and_the_point_of_no_return_are_counted():
    # The first role is ahead, then behind, and then sure for the last four of ten turns.
    leads = [80, 80, 20, 20, 20, 60, 99, 99, 99, 99]
    confidences = [[each, 100 - each] for each in leads]
    matches = [Replay(1, [(n,)] * 10, [], [100, 0], confidences) for n in range(3)]
    changes, certainty = drama_section(bundled("tictactoe"), matches).sentences
    assert changes.startswith("The lead changes 2.0 ")
    assert certainty.startswith("The winner is certain after 60% ")


def test_games_that_did_not_end_have_no_length():
    game = bundled("tictactoe")
    ended, cut_off = Replay(0, [(1,)] * 7, [], [0, 100], []), Replay(0, [(2,)] * 5000, [], None, [])
    assert mean_length(game, [ended, cut_off]).mean == 7
    assert mean_length(game, [cut_off]) is None


def test_a_team_that_wins_together_has_not_drawn():
    game, never, always = bundled("tictactoe"), Interval(0, 0, 0.1), Interval(1, 0.9, 1)
    team = Balance(3, 40, [Interval(100, 90, 100)] * 2, [never] * 2, always)
    assert strong_play(game, team).startswith("All roles get the same goal")
    assert "draw" not in best_play(game, [100, 100])
    assert "draw" in best_play(game, [50, 50])


def test_matches_outlive_the_workbook_and_a_gap_shifts_no_rung(tmp_path):
    rulesheet = bundled("tictactoe").rulesheet
    workbook = Workbook(tmp_path, "game", rulesheet, 0)
    lowest, third = (Ladder(workbook, 0).folder(Pairing(rung, False)) for rung in (0, 2))
    run_experiment(Experiment(games=[workbook.rules], players=["random"], matches=3), lowest)
    shutil.copytree(lowest, third)
    assert [len(each.outcomes) for each in Ladder(workbook, 0).levels] == [3]


@pytest.mark.slow
def test_stuck_games_of_one_name_are_told_apart_and_resume_with_no_workbook(tmp_path, kernels):
    stuck = """(role a) (init p) (<= (legal a x) (true p)) (<= (next q) (true p))
        (<= terminal (true p) (true q)) (goal a 100)"""
    paths, out = [tmp_path / folder / "game.kif" for folder in ("old", "new")], tmp_path / "out"
    for path in paths:
        path.parent.mkdir()
        path.write_text(stuck)
    ggp.assess(paths[0], minutes=0.002, jobs=1, out=out)
    next(out.glob("*/workbook.json")).unlink()
    found = ggp.assess(paths, minutes=0.002, jobs=1, out=out)
    assert [each.name for each in found.games] == [f"game ({path})" for path in paths]
    assert found.to_json()["games"][0]["mean_length"] is None
    assert found.games[0].proven is None
    assert found.games[0].section("Advice").tables == []
    assert "stopped after 1 turn." in found.games[0].section("Shape").sentences[0]


def test_a_folder_of_another_kind_and_a_time_of_nothing_are_refused(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(ggp.UsageError, match="left alone"):
        ggp.assess("tictactoe", out=tmp_path)
    with pytest.raises(ggp.UsageError, match="above 0 minutes"):
        ggp.assess("tictactoe", minutes=0)
