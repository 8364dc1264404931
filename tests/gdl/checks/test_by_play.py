import pytest
from support import FOUR_STEPS, NEVER_GROUNDS, ggp, ggp_json

import gdl
from gdl.checks.by_play import check_by_play
from ggp_player.catalogue import bundled_games

PATIENT = {"seconds": 120, "setup_seconds": 120}
WAITS = "(role a) (legal a wait)"
FOUR_WAITS = "after the moves ( wait ) ( wait ) ( wait ) ( wait )"
DIGITS = " ".join(f"(succ {digit} {digit + 1}) (digit {digit})" for digit in range(99))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (
            f"{WAITS} (goal a 0)\n(goal a 50) {FOUR_STEPS}",
            f"a has several goals in a terminal state (0, 50), {FOUR_WAITS}",
        ),
        (
            f"{WAITS}\n(<= (goal a 100) (true (step 3))) {FOUR_STEPS}",
            f"a has no goal in a terminal state, {FOUR_WAITS}",
        ),
        (
            f"(role a)\n(<= (legal a go) (true (step 0))) {FOUR_STEPS}",
            "a has no legal move in a state that is not terminal, after the moves ( go )",
        ),
        (
            f"{WAITS} (<= (next on) (not (true on)))\n(<= terminal (true off))",
            "play may never end: the initial state is repeated after the moves ( wait ) ( wait )",
        ),
        (
            f"{WAITS} (init (n 0)) (<= (next (n (s ?x))) (true (n ?x)))\n(<= terminal (true off))",
            "`n` has grown to over 200 levels; its moves begin ( wait )",
        ),
        pytest.param(
            f"{WAITS} {DIGITS} (init (n 0 0)) (<= (next (n ?x ?z)) (true (n ?x ?y)) (succ ?y ?z))"
            "(<= (next (n ?z 0)) (true (n ?x 99)) (succ ?x ?z))\n(<= terminal (true off))",
            "play may never end: a game is not over after 5,000 turns",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["several goals", "no goal", "no move", "repeat", "growth", "step limit"],
)
def test_a_fault_is_shown_with_its_line_and_moves(rules, message):
    (warning,), games, note = check_by_play(gdl.parse(rules), games=1, **PATIENT)
    assert (warning.line, games, note) == (2, 1, None)
    assert message in warning.message


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in bundled_games() if "abalone_" not in name])
def test_a_bundled_game_is_sound(name):
    assert check_by_play(gdl.read(bundled_games()[name]), games=2, **PATIENT) == ([], 2, None)


def test_chance_needs_no_goal():
    rules = gdl.parse(f"(role random) (legal random roll) {FOUR_STEPS}")
    assert check_by_play(rules, games=1, **PATIENT) == ([], 1, None)


def test_a_query_that_hangs_ends_in_a_note():
    variables = [f"?{letter}" for letter in "abcdefgh"]
    choices = " ".join(f"(true (n {variable}))" for variable in variables)
    rules = f"""{WAITS} {DIGITS} (<= (init (n ?x)) (digit ?x))
        (<= terminal {choices} (not (true (m {" ".join(variables)}))) (true (m ?z ?a ?h)))
        (<= (legal a (go {" ".join(variables)})) {choices})"""
    warnings, games, note = check_by_play(gdl.parse(rules), seconds=0.5, setup_seconds=120)
    assert (warnings, games) == ([], 0)
    assert note.startswith("random play was cut short")


@pytest.mark.slow
def test_without_prolog_the_circuit_plays_or_there_is_a_note(monkeypatch, kernels):
    monkeypatch.setenv("PATH", "")
    (warning,) = check_by_play(gdl.parse(WAITS + FOUR_STEPS), games=1, **PATIENT).warnings
    assert "no goal" in warning.message
    report = check_by_play(gdl.parse(NEVER_GROUNDS), setup_seconds=1)
    assert report.note.startswith("random play was skipped")


@pytest.mark.slow
def test_the_command_warns_and_succeeds(tmp_path):
    path = tmp_path / "rules.kif"
    path.write_text(f"{WAITS} (goal a 0) (goal a 100) {FOUR_STEPS}")
    (warning,) = ggp_json("check", path)["warnings"]
    assert warning["line"] == 1
    assert FOUR_WAITS in warning["message"]
    assert "no warnings" in ggp("check", path, "--no-play").stdout
