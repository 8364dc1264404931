import pytest

from ggp_player.match.clocks import SafetyMargin


def test_the_margin_follows_the_delay():
    margin = SafetyMargin(0.5)
    assert margin.deadline(received=100, clock=10) == 109.5
    margin.note_delay(0.3)
    assert margin.seconds == pytest.approx(1.1)
    assert margin.deadline(received=100, clock=1) == 100.5
    for _ in range(200):
        margin.note_delay(0.01)
    assert margin.seconds == pytest.approx(0.52)
    margin.note_overruled()
    assert margin.seconds == pytest.approx(0.77)
