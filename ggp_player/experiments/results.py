"""The outcomes of an experiment, and what can be concluded from them."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ggp_player.errors import UsageError
from ggp_player.experiments.design import Design, Fixture
from ggp_player.experiments.folder import Folder, Outcome
from ggp_player.experiments.ratings import Meeting, Ratings, fit_ratings
from ggp_player.experiments.statistics import (
    Cluster,
    Interval,
    SprtRun,
    distinct_share,
    mean_interval,
)
from ggp_player.plumbing.files import AnyPath
from ggp_player.records.match_record import CONNECTION_ERROR, ILLEGAL_MOVE, TIMEOUT

WIN, DRAW, LOSS = 1.0, 0.5, 0.0


class Standing(NamedTuple):
    """One player's results. Intervals are None until a group of matches has been completed."""

    player: int
    label: str
    spec: str
    matches: int
    goal: Interval | None
    wins: int
    draws: int
    losses: int
    elo: Interval | None
    """Its rating."""
    timeouts: int
    illegal_moves: int
    crashes: int
    """Like the two above, a count of turns."""
    unfinished: int
    """Matches without a result, which are in `matches` but in no mean."""


class Comparison(NamedTuple):
    """Two players, over the groups in which both played. Figures are from the first one's side."""

    first: int
    second: int
    lead: Interval
    """In mean goal."""
    wins: int
    draws: int
    losses: int
    elo: Interval | None
    """The difference between their ratings."""


class RoleResult(NamedTuple):
    """How a role did in one game: in the hands of one player, or if that is None, of any."""

    role: str
    player: int | None
    matches: int
    goal: Interval
    wins: int
    draws: int
    losses: int


@dataclass
class _PlayerTotals:
    """One player in one matchup. Sums are by group, the unit that is independent."""

    goals: dict[int, Cluster] = field(default_factory=dict)
    courses: Counter[bytes] = field(default_factory=Counter)
    counts: Counter[float | str] = field(default_factory=Counter)


def _add_to(clusters: dict[int, Cluster], group: int, value: float, times: int = 1) -> None:
    total, count = clusters.get(group, (0.0, 0))
    clusters[group] = total + value * times, count + times


def _points(own: float, other: float) -> float:
    own, other = round(own, 6), round(other, 6)
    return WIN if own > other else LOSS if own < other else DRAW


class Results:
    """The finished matches of an experiment, and the standings and comparisons that they give.

    Where a method takes a `game` or a `budget`, it is a place in `design.games` or
    `design.budgets`, and None means all of them.
    """

    def __init__(self, design: Design, runs: list[dict[str, str]]) -> None:
        self.design = design
        self.runs = runs
        self.outcomes: dict[Fixture, Outcome] = {}
        self.causes: Counter[str] = Counter()
        """In how many matches each cause of failure was seen."""
        self.absent: dict[int, str] = {}
        """The remote players that left in this run, and how. Their matches are still to play."""
        matchups = range(len(design.matchups))
        self.sprts = {matchup: SprtRun(design.sprt) for matchup in matchups} if design.sprt else {}
        self._tallies: dict[tuple[int, int], _PlayerTotals] = defaultdict(_PlayerTotals)
        self._goals: dict[Fixture, dict[int, float]] = {}
        self._goal_totals: dict[int, set[int]] = defaultdict(set)
        self._played: Counter[int] = Counter()
        self._groups_tested: Counter[int] = Counter()
        self._courses_tested: dict[int, set[tuple[int, bytes]]] = defaultdict(set)
        self._games_of_chance: set[int] = set()
        self._ratings: dict[tuple[int | None, int | None], Ratings] = {}

    def _repr_html_(self) -> str:
        from ggp_player.experiments.report import notebook_html

        return notebook_html(self)

    def add(self, outcome: Outcome) -> None:
        fixture, lineup = outcome.fixture, self.design.lineup(outcome.fixture)
        self.outcomes[fixture] = outcome
        self._played[fixture.matchup] += 1
        self._ratings.clear()
        self.causes.update(dict.fromkeys(outcome.causes, 1))
        for player, faults in zip(lineup, outcome.faults, strict=True):
            codes = (faults[start : start + 2] for start in range(0, len(faults), 2))
            self._tallies[fixture.matchup, player].counts.update(codes)
        for player in set(lineup):
            self._tallies[fixture.matchup, player].counts["played"] += 1
        if outcome.goals is not None:
            self._add_goals(outcome, lineup, outcome.goals)
        if self.sprts:
            self._advance_sprt(fixture.matchup)

    def _add_goals(self, outcome: Outcome, lineup: tuple[int, ...], by_seat: list[int]) -> None:
        """A player in several seats has the mean of their goals."""
        matchup, group = outcome.fixture.matchup, self.design.group_of(outcome.fixture)
        goals = self._goals[outcome.fixture] = dict.fromkeys(lineup, 0.0)
        for player, seat_goal in zip(lineup, by_seat, strict=True):
            goals[player] += seat_goal / lineup.count(player)
        self._goal_totals[self._game_of(matchup)].add(sum(by_seat))
        if outcome.has_chance:
            self._games_of_chance.add(self._game_of(matchup))
        for player, goal in goals.items():
            tally = self._tallies[matchup, player]
            tally.counts["finished"] += 1
            tally.courses[outcome.course] += 1
            if others := [goals[other] for other in goals if other != player]:
                tally.counts[_points(goal, max(others))] += 1
        if len(lineup) == 1:
            self._add_to_means([outcome.fixture], group)
        elif self._is_whole(matchup, group):
            self._add_to_means(self._group(matchup, group), group)

    def _add_to_means(self, fixtures: list[Fixture], group: int) -> None:
        for fixture in fixtures:
            lineup = self.design.lineup(fixture)
            for player, goal in self._goals[fixture].items():
                # Weighted by seats, so that sitting alone counts for no more than any other seat.
                clusters = self._tallies[fixture.matchup, player].goals
                _add_to(clusters, group, goal, lineup.count(player))

    def _is_whole(self, matchup: int, group: int) -> bool:
        """Part of a group would favour whoever had the better seat in it."""
        return all(fixture in self._goals for fixture in self._group(matchup, group))

    def _game_of(self, matchup: int) -> int:
        return self.design.matchups[matchup].game

    def _advance_sprt(self, matchup: int) -> None:
        """Groups are taken in their own order, so the verdict does not depend on the jobs."""
        while self.outcomes.keys() >= set(self._group(matchup, self._groups_tested[matchup])):
            group, seen = self._groups_tested[matchup], self._courses_tested[matchup]
            self._groups_tested[matchup] += 1
            if self._is_whole(matchup, group):
                points = self._head_to_head(matchup, group, *self.design.matchups[matchup].players)
                fixtures, before = self._group(matchup, group), len(seen)
                seen.update(enumerate(self.outcomes[fixture].course for fixture in fixtures))
                is_by_chance = self._is_by_chance(matchup, len(seen))
                share = distinct_share(len(seen) - before, len(fixtures), is_by_chance=is_by_chance)
                self.sprts[matchup].add(sum(points) / len(points), share)

    def _is_by_chance(self, matchup: int, courses: int) -> bool:
        has_varied = courses > self.design.group_size(matchup)
        return has_varied and self._game_of(matchup) in self._games_of_chance

    def _shares(self, matchups: Sequence[int], *players: int) -> list[float]:
        """Return the `distinct_share` of the players' matches in each matchup.

        A match that a player repeats in several matchups is shared out among them.
        """
        own = [[self._tallies[m, player].courses for player in players] for m in matchups]
        in_game: dict[tuple[int, int], Counter[bytes]] = defaultdict(Counter)
        for matchup, courses in zip(matchups, own, strict=True):
            for place, counted in enumerate(courses):
                in_game[self._game_of(matchup), place].update(counted)
        shares = []
        for matchup, courses in zip(matchups, own, strict=True):
            distinct = sum(
                times / in_game[self._game_of(matchup), place][course]
                for place, counted in enumerate(courses)
                for course, times in counted.items()
            )
            matches = max(sum(counted.total() for counted in courses), 1)
            is_by_chance = self._is_by_chance(matchup, max(map(len, courses)))
            shares.append(distinct_share(distinct, matches, is_by_chance=is_by_chance))
        return shares

    def _group(self, matchup: int, group: int) -> list[Fixture]:
        size = self.design.group_size(matchup)
        return [Fixture(matchup, number) for number in range(group * size, (group + 1) * size)]

    def _head_to_head(self, matchup: int, group: int, first: int, second: int) -> list[float]:
        """Return the first's points. In a game for one, the two goals on one seed are a match."""
        played = [self._goals.get(fixture, {}) for fixture in self._group(matchup, group)]
        if self.design.games[self.design.matchups[matchup].game].roles == 1:
            played = [{player: goal for goals in played for player, goal in goals.items()}]
        met = [goals for goals in played if first in goals and second in goals]
        return [_points(goals[first], goals[second]) for goals in met]

    def is_wanted(self, fixture: Fixture) -> bool:
        return fixture not in self.outcomes and not self._is_decided(fixture.matchup)

    def _is_decided(self, matchup: int) -> bool:
        return matchup in self.sprts and self.sprts[matchup].has_ended

    @property
    def matches_left(self) -> int:
        undecided = itertools.filterfalse(self._is_decided, range(len(self.design.matchups)))
        return sum(max(0, self.design.match_count(m) - self._played[m]) for m in undecided)

    def check_nobody_left(self) -> None:
        if self.absent:
            raise UsageError(
                f"a remote player went away ({'; '.join(self.absent.values())}). "
                f"The same command plays the {self.matches_left:,} matches that are left"
            )

    def distinct_matches(self) -> int:
        """Count the matches with a result whose moves differ from each other's."""
        return len(self._courses())

    def _courses(self) -> Counter[tuple[int, bytes]]:
        return Counter((self._game_of(f.matchup), self.outcomes[f].course) for f in self._goals)

    @property
    def repeats(self) -> int:
        """The matches that repeat an earlier one move for move, and not by the fall of dice."""
        matchups = self._matchups(None, None)
        by_chance = {
            self._game_of(matchup)
            for (matchup, _), tally in self._tallies.items()
            if matchup in matchups and self._is_by_chance(matchup, len(tally.courses))
        }
        return sum(n - 1 for (game, _), n in self._courses().items() if game not in by_chance)

    @property
    def unpaired(self) -> int:
        """The matches that are in no player's mean, because their group lacks a result."""
        rivalled = (each for each in self._goals if len(self.design.lineup(each)) > 1)
        return sum(
            not self._is_whole(each.matchup, self.design.group_of(each)) for each in rivalled
        )

    def standings(self, game: int | None = None, budget: int | None = None) -> list[Standing]:
        """Return a standing for each player, in the order in which they were given."""
        matchups, ratings = self._matchups(game, budget), self.ratings(game, budget).elo
        return [self._standing(player, matchups, elo) for player, elo in enumerate(ratings)]

    def _standing(self, player: int, matchups: list[int], elo: Interval | None) -> Standing:
        matchups = [m for m in matchups if (m, player) in self._tallies]
        tallies = [self._tallies[m, player] for m in matchups]
        counts = sum((tally.counts for tally in tallies), Counter[float | str]())
        goals = [list(tally.goals.values()) for tally in tallies]
        shares = self._shares(matchups, player)
        return Standing(
            player,
            *self.design.players[player][:2],
            matches=counts["played"],
            goal=mean_interval(goals, 0, 100, shares) if any(goals) else None,
            wins=counts[WIN],
            draws=counts[DRAW],
            losses=counts[LOSS],
            elo=elo,
            timeouts=counts[TIMEOUT],
            illegal_moves=counts[ILLEGAL_MOVE],
            crashes=counts[CONNECTION_ERROR],
            unfinished=counts["played"] - counts["finished"],
        )

    def comparisons(self, game: int | None = None, budget: int | None = None) -> list[Comparison]:
        """Return a comparison for each two players that have met."""
        matchups = self._matchups(game, budget)
        shared = defaultdict(list)
        for matchup in matchups:
            for pair in itertools.combinations(self.design.matchups[matchup].players, 2):
                shared[pair].append(matchup)
        ratings = self.ratings(game, budget)
        found = (self._comparison(*pair, shared[pair], ratings) for pair in sorted(shared))
        return [comparison for comparison in found if comparison]

    def roles(self, game: int, budget: int | None = None) -> list[RoleResult]:
        """Return each role's results with any player, and after each those with each player."""
        matchups, seated = set(self._matchups(game, budget)), defaultdict(list)
        for fixture in self._goals:
            if fixture.matchup in matchups:
                for seat, player in enumerate(self.design.lineup(fixture)):
                    seated[seat, -1].append(self.outcomes[fixture])
                    seated[seat, player].append(self.outcomes[fixture])
        return [
            self._role_result(seat, None if player < 0 else player, seated[seat, player])
            for seat, player in sorted(seated)
        ]

    def _role_result(self, seat: int, player: int | None, outcomes: list[Outcome]) -> RoleResult:
        strata: dict[int, dict[int, Cluster]] = defaultdict(dict)
        points, courses = Counter[float](), len({outcome.course for outcome in outcomes})
        for outcome in outcomes:
            fixture, others = outcome.fixture, list(outcome.goals or ())
            goal = others.pop(seat)
            _add_to(strata[fixture.matchup], self.design.group_of(fixture), goal)
            if others:
                points[_points(goal, max(others))] += 1
        is_by_chance = any(self._is_by_chance(matchup, courses) for matchup in strata)
        shares = [distinct_share(courses, len(outcomes), is_by_chance=is_by_chance)] * len(strata)
        mean = mean_interval([list(each.values()) for each in strata.values()], 0, 100, shares)
        record = points[WIN], points[DRAW], points[LOSS]
        return RoleResult(outcomes[0].roles[seat], player, len(outcomes), mean, *record)

    def ratings(self, game: int | None = None, budget: int | None = None) -> Ratings:
        """Fit a rating to each player, from who got the higher goal whenever two met."""
        if (game, budget) not in self._ratings:
            groups = self._meetings(self._matchups(game, budget))
            self._ratings[game, budget] = fit_ratings(len(self.design.players), groups)
        return self._ratings[game, budget]

    def _meetings(self, matchups: list[int]) -> list[list[Meeting]]:
        shares = {}
        for player in range(len(self.design.players)):
            own = [m for m in matchups if player in self.design.matchups[m].players]
            shares[player] = dict(zip(own, self._shares(own, player), strict=True))
        groups: dict[tuple[int, int], list[Meeting]] = defaultdict(list)
        for matchup in matchups:
            for pair in itertools.combinations(self.design.matchups[matchup].players, 2):
                share = sum(shares[player][matchup] for player in pair) / 2
                for group in sorted(self._tallies[matchup, pair[0]].goals):
                    if points := self._head_to_head(matchup, group, *pair):
                        meeting = Meeting(*pair, sum(points), len(points), share)
                        groups[matchup, group].append(meeting)
        return list(groups.values())

    @property
    def is_contest(self) -> bool:
        """Whether in every game one role's gain is the others' loss, as far as has been seen."""
        games = enumerate(self.design.games)
        return all(game.roles > 1 and len(self._goal_totals[n]) <= 1 for n, game in games)

    def _comparison(
        self, first: int, second: int, matchups: list[int], ratings: Ratings
    ) -> Comparison | None:
        leads, counts = [], Counter[float]()
        for matchup in matchups:
            ours, theirs = (self._tallies[matchup, player].goals for player in (first, second))
            groups = [group for group in ours if group in theirs]
            leads.append([_lead(ours[group], theirs[group]) for group in groups])
            for group in groups:
                counts.update(self._head_to_head(matchup, group, first, second))
        if not any(leads):
            return None
        lead = mean_interval(leads, -100, 100, self._shares(matchups, first, second))
        record = counts[WIN], counts[DRAW], counts[LOSS]
        return Comparison(first, second, lead, *record, ratings.lead(first, second))

    def _matchups(self, game: int | None, budget: int | None) -> list[int]:
        """Once others have joined a lone player, its matches against itself no longer count."""
        fewest = min(len(self.design.players), 2)
        matchups = ((n, m) for n, m in enumerate(self.design.matchups) if len(m.players) >= fewest)
        return [n for n, m in matchups if game in (None, m.game) and budget in (None, m.budget)]


def _lead(ours: Cluster, theirs: Cluster) -> Cluster:
    seats = min(ours[1], theirs[1])
    return (ours[0] / ours[1] - theirs[0] / theirs[1]) * seats, seats


def load_results(path: AnyPath | Folder) -> Results:
    """Read an experiment's folder. This runs none of the code that its players name."""
    folder = path if isinstance(path, Folder) else Folder(path)
    results = Results(*folder.read_settings())
    for outcome in folder.outcomes(results.design):
        results.add(outcome)
    return results
