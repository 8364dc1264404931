import pytest

from ggp_player.as_engine.clocks import of_a_clock
from ggp_player.as_engine.gtp import Clock

LAG = 0.001


@pytest.mark.parametrize(("left", "increment"), [(10, 0), (60, 0), (1, 0.1), (0.1, 5), (7200, 30)])
def test_a_long_game_fits_its_clock(left, increment):
    for _ in range(300):
        planned, latest = of_a_clock(left, 40, increment)
        assert 0 <= planned <= latest < left
        left -= planned + LAG
        assert left > 0
        left += increment


@pytest.mark.parametrize(("main", "period", "stones"), [(0, 1, 1), (5, 10, 5), (0, 300, 25)])
def test_each_period_of_byo_yomi_is_kept_and_used(main, period, stones):
    clock, left, to_play, spent = Clock(main, period, stones), main, 0, 0
    for _ in range(100):
        seconds = clock.allowance(10).latest
        clock.spend(seconds)
        left, spent = left - seconds, spent + seconds
        if left < 0 and not to_play:
            left, to_play = left + period, stones
        assert left > 0
        if to_play and not (to_play := to_play - 1):
            left, to_play = period, stones
    assert spent > 50 * period / stones
