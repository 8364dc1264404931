"""Random games on small graphs, and their values by backward induction in exact fractions."""

import itertools
import math
import random
from dataclasses import dataclass
from fractions import Fraction

_GOAL_SETS = [(0, 100), (0, 50, 100), (0, 20, 80), (20, 80, 100), (0, 30, 40), (0, 10, 60, 90, 100)]


@dataclass
class GraphGame:
    roles: list[str]
    ways: dict[int, dict[tuple[int, ...], int]]
    """Where each joint move leads from a node. A node with none is a dead end."""
    movers: dict[int, int]
    goals: dict[int, tuple[int, ...]]
    """Of the players. `random` has none."""
    has_cycles: bool

    @property
    def players(self):
        return [seat for seat, role in enumerate(self.roles) if role != "random"]

    @property
    def rules(self):
        lines = [f"(role {role})" for role in self.roles] + ["(init (at 0))"]
        moves = " ".join(f"?m{seat}" for seat in range(len(self.roles)))
        does = " ".join(f"(does {role} ?m{seat})" for seat, role in enumerate(self.roles))
        lines.append(f"(<= (next (at ?q)) (true (at ?p)) {does} (way ?p {moves} ?q))")
        for role, seat in zip(self.roles, itertools.count()):
            lines.append(f"(<= (legal {role} ?m{seat}) (true (at ?p)) (way ?p {moves} ?q))")
        for node, ways in self.ways.items():
            lines += [
                f"(way {node} {' '.join(map(str, joint))} {to})" for joint, to in ways.items()
            ]
        for node, goals in self.goals.items():
            lines.append(f"(<= terminal (true (at {node})))")
            for seat, goal in zip(self.players, goals, strict=True):
                lines.append(f"(<= (goal {self.roles[seat]} {goal}) (true (at {node})))")
        return "\n".join(lines)

    def options(self, node):
        """For each of the mover's moves, where chance may take it."""
        options = {}
        for joint, to in self.ways[node].items():
            options.setdefault(joint[self.movers[node]], []).append(to)
        return list(options.values())

    def reachable(self):
        nodes = {0}
        for _ in self.ways:
            nodes |= {to for node in nodes for to in self.ways.get(node, {}).values()}
        return nodes

    def values(self, searcher):
        """Return the players' goals at each node where the rules settle them.

        On a cycle they do so only through a move that no outcome of the game could better.
        """
        unfinished = (50 if len(self.players) > 1 else 0,) * len(self.players)
        known = self.goals | {node: unfinished for node, ways in self.ways.items() if not ways}
        outcomes = [unfinished, *(self.goals[node] for node in self.reachable() & set(self.goals))]
        for node in list(self.ways)[::-1] * len(self.ways):
            if node not in known:
                mover, own = map(self.players.index, (self.movers[node], searcher))

                def liking(goals, mover=mover, own=own):
                    return goals[mover], -goals[own], [-goal for goal in goals]

                options = self.options(node)
                means = [_mean([known[to] for to in o]) for o in options if set(o) <= known.keys()]
                best = max(means, key=liking, default=None)
                if means and (
                    len(means) == len(options) or liking(best) >= max(map(liking, outcomes))
                ):
                    known[node] = best
        return known

    def turns_to_force(self, winner, goals):
        """Return for each node how soon `winner` can force the `goals`, whatever the others do."""
        turns = dict.fromkeys(self.ways, math.inf)
        turns |= {node: 0 if own == goals else math.inf for node, own in self.goals.items()}
        for node in list(self.ways)[::-1] * len(self.ways):
            pick = min if self.movers[node] == winner else max
            worst = [max(turns[to] for to in option) for option in self.options(node)]
            turns[node] = 1 + pick(worst, default=math.inf)
        return turns


def _mean(vectors):
    return tuple(Fraction(sum(column), len(vectors)) for column in zip(*vectors, strict=True))


def random_graph_game(seed):
    """One to three players; ties, transpositions, and in some games chance, cycles or dead ends."""
    chooser = random.Random(seed)
    roles = [f"r{seat}" for seat in range(chooser.choice([1, 2, 2, 2, 3, 3]))]
    if has_chance := chooser.random() < 0.35:
        roles.insert(chooser.randrange(len(roles) + 1), "random")
    game = GraphGame(roles, {}, {}, {}, has_cycles=chooser.random() < 0.3)
    inner, ends = chooser.randint(4, 20), chooser.randint(3, 10)
    dead_ends = chooser.choice([0, 0, 0, 0.1])
    for node in range(inner):
        game.movers[node], counts = chooser.choice(game.players), [1] * len(roles)
        counts[game.movers[node]] = chooser.randint(1, 3)
        if has_chance and chooser.random() < 0.4:
            counts[roles.index("random")] = chooser.randint(2, 3)
        first = max(node - 3, 0) if game.has_cycles and chooser.random() < 0.4 else node + 1
        targets = range(first, min(node + 4 + ends, inner + ends))
        ways = {each: chooser.choice(targets) for each in itertools.product(*map(range, counts))}
        game.ways[node] = {} if node and chooser.random() < dead_ends else ways
    goal_set, win_share = chooser.choice(_GOAL_SETS), chooser.choice([0, 0.5, 1])
    for node in range(inner, inner + ends):
        goals = [chooser.choice(goal_set) for _ in game.players]
        if chooser.random() < win_share:
            goals = [0] * len(goals)
            goals[chooser.randrange(len(goals))] = max(goal_set)
        game.goals[node] = tuple(goals)
    return game
