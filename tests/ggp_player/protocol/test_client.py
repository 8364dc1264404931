"""What the game master makes of a remote player's replies."""

import pytest
from support import FOUR_STEPS, scripted_player

import gdl
from ggp_player.match.master import play_match
from ggp_player.protocol import client, messages


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('(mark 1 2) (explanation "best") (taunt "ha")', "(mark 1 2)"),
        ('(MARK 1 2)\r\n( TAUNT "so :-) ; (( \\" \n")', "(MARK 1 2)"),
        ('noop(explanation"1) wait")', "noop"),
        ("busy (taunt not now)", "busy"),
        pytest.param(f'noop (explanation "{"why " * 20_000}")', "noop", id="too long to read"),
        ("; thinking (\n(mark 1\n2) ; done\n(taunt x)", "(mark 1 2)"),
        ("(taunt bob)", "(taunt bob)"),
        ('(taunt bob) (taunt "ha")', "(taunt bob)"),
        ('(say (explanation 1)) (explanation "x")', "(say (explanation 1))"),
        ("(mark 1 2) (taunted bob)", "(mark 1 2) (taunted bob)"),
        ('(mark 1 2 (taunt "ha")', '(mark 1 2 (taunt "ha")'),
    ],
)
def test_remarks_are_no_part_of_the_answer(reply, answer):
    with scripted_player([reply]) as url:
        assert client.send(url, messages.Play("m", None), 30) == answer


def test_a_player_that_remarks_on_everything_makes_no_fault():
    rules = gdl.parse(f"(role a) (legal a (go 1)) (legal a stay) (goal a 100) {FOUR_STEPS}")
    answers = ["READY", "(GO 1)", "stay", "stay", "(go 1)", "DONE"]
    replies = [f'{answer} (explanation "a; b)") (taunt "(")' for answer in answers]
    with scripted_player(replies) as url:
        record = play_match(rules, [url], start_clock=30, play_clock=30)
    assert record.moves == [["(go 1)"], ["stay"], ["stay"], ["(go 1)"]]
    assert record.errors == [[""]] * 5
    assert not replies
