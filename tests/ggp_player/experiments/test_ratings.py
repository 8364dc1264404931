"""Ratings, on simulated players of known strength."""

import itertools
import math

import numpy as np
import pytest

from ggp_player.experiments.ratings import Meeting, fit_ratings


def simulated(elos, groups, generator, draws=0.0):
    for first, second in itertools.combinations(range(len(elos)), 2):
        score = 1 / (1 + 10 ** ((elos[second] - elos[first]) / 400))
        drawn = 2 * draws * min(score, 1 - score)
        odds = [1 - score - drawn / 2, drawn, score - drawn / 2]
        for points in generator.choice([0, 0.5, 1], (groups, 2), p=odds).sum(axis=1):
            yield [Meeting(first, second, points, 2)]


@pytest.mark.parametrize(
    ("players", "groups", "draws"), [(2, 25, 0), (4, 10, 0), (4, 50, 0.5), (8, 5, 0.2)]
)
def test_about_95_in_100_intervals_cover_the_truth(players, groups, draws):
    generator, covered = np.random.default_rng(19), []
    for _ in range(1200 // players):
        elos = generator.normal(0, 120, players)
        ratings = fit_ratings(players, list(simulated(elos, groups, generator, draws)))
        pairs = zip(ratings.elo, elos - elos.mean(), strict=True)
        covered += [interval.low <= truth <= interval.high for interval, truth in pairs]
    print(np.mean(covered))
    assert 0.93 <= np.mean(covered) <= 0.985


def test_three_points_in_four_are_191_elo():
    groups = [[Meeting(0, 1, points, 2)] for points in [2, 1] * 500]
    assert fit_ratings(2, groups).lead(0, 1).mean == pytest.approx(400 * math.log10(3), abs=1)


def test_an_unbeaten_player_has_a_finite_rating_and_an_absent_one_none():
    first, second, absent = fit_ratings(3, [[Meeting(0, 1, 2, 2)]] * 10).elo
    assert second.high < 0 < first.low < first.high < 1000
    assert absent is None
