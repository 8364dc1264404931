import pytest
from support import CASES

from gdl.checks.analysis import check
from ggp_player.catalogue import bundled_games

MORRIS = (CASES / "as_written" / "morris.kif").read_text()


def edited(text, line, old, new):
    lines = text.splitlines()
    assert old in lines[line - 1]
    lines[line - 1] = lines[line - 1].replace(old, new, 1)
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("line", "old", "new", "cause"),
    [
        (
            29,
            "(cell 2",
            "(cel 2",
            "nothing makes the fluent (cel 2 ?y ?r), so it is never true; did you mean `cell`?",
        ),
        (29, "(cell 2 ?y ?r)", "(cell 2 ?r)", "elsewhere `cell` has 3 arguments"),
        (29, "(cell 2 ?y ", "(cell 2 ?yy ", "?yy is used only once; did you mean ?y?"),
        (29, "(line ?r)", "(lien ?r)", "`lien` is defined, and never used; did you mean `line`?"),
        (
            23,
            "(place ?x",
            "(palce ?x",
            "the move (palce ?x ?y) is never legal; did you mean `place`?",
        ),
        (
            34,
            "black",
            "balck",
            "(line balck) can never hold, since balck never stands there; did you mean `black`?",
        ),
        (32, "100", "10", "white and black can never win"),
        (16, "(cell ?x", "(cel ?x", "no rule reads (cel ?x ?y ?r); did you mean `cell`?"),
        (6, "(opp black white)", "(opp balck white)", "`balck` occurs nowhere else"),
    ],
)
def test_a_slip_is_blamed_on_its_line_alone(line, old, new, cause):
    errors, (warning,) = check(edited(MORRIS, line, old, new))
    assert (errors, warning.line) == ([], line)
    assert cause in warning.message


def test_a_missing_frame_rule_names_the_fluent():
    _, warnings = check(edited(MORRIS, 22, MORRIS.splitlines()[21], ""))
    assert any("`cell` facts vanish" in message for _, message in warnings)


def test_in_a_long_rule_the_line_is_that_of_the_condition():
    text = edited(MORRIS, 29, "(true (cell 2", "\n\n  (true (cel 2")
    assert [line for line, _ in check(text).warnings] == [31]


@pytest.mark.parametrize(
    ("line", "old", "new", "cause"),
    [
        (
            18,
            "sticks(N)",
            "stiks(N)",
            "nothing makes the fluent stiks(N), so it is never true; did you mean `sticks`?",
        ),
        (
            19,
            "take(K)",
            "taek(K)",
            "the operation taek(K) is never legal, and nothing calls it; did you mean `take`?",
        ),
        (21, "rival(A,B)", "rivel(A,B)", "did you mean `rival`?"),
    ],
)
def test_slips_in_operations_are_told_in_their_own_syntax(line, old, new, cause):
    text = (CASES / "as_written" / "stanford_operations.hrf").read_text()
    _, warnings = check(edited(text, line, old, new))
    assert any(each.line == line and cause in each.message for each in warnings), warnings


@pytest.mark.parametrize(
    "path", [*bundled_games().values(), CASES / "as_written" / "morris.kif"], ids=lambda p: p.stem
)
def test_sound_rules_get_no_warning(path):
    assert check(path.read_text()) == ([], [])
