import pytest

from ggp_player.tournaments.points import score_of, written


@pytest.mark.parametrize(
    ("lineup", "goals", "forfeiters", "points"),
    [
        ((0, 1), [60, 40], (), [1, 0]),
        ((1, 0), [60, 40], (), [0, 1]),
        ((0, 1), [0, 0], (), [0.5, 0.5]),
        ((0,), [75], (), [0.75]),
        ((0, 1, 2), [10, 90, 50], (), [0, 1, 0.5]),
        ((0, 1, 2), [0, 100, 0], (), [0.25, 1, 0.25]),
        ((0, 1, 1), [40, 100, 0], (), [0, 1]),
        ((0, 1), [100, 0], (0,), [0, 1]),
        ((0, 1), None, (0, 1), [0, 0]),
        ((0, 1, 2), None, (2,), [0.75, 0.75, 0]),
        ((0,), None, (0,), [0]),
        ((0, 1), None, (), []),
    ],
)
def test_the_points_of_a_match(lineup, goals, forfeiters, points):
    assert score_of(lineup, goals, forfeiters).points == dict(enumerate(points))


def test_points_are_written_as_in_chess():
    assert list(map(written, [0, 0.5, 10, 2.5, 1 / 3])) == ["0", "½", "10", "2½", "0.33"]
