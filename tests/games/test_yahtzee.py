"""Yahtzee's rules, against a scorer written from the rule book."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from support import ENGINES, bundled

from ggp_player.boards.presentation import presentation_of
from ggp_player.players import Clock, Seat, parse_spec

UPPER = ["ones", "twos", "threes", "fours", "fives", "sixes"]
LOWER = ["three_of_a_kind", "four_of_a_kind", "full_house", "small_straight", "large_straight"]
LOWER += ["yahtzee", "chance"]
ROLLS = list(itertools.combinations_with_replacement(range(1, 7), 5))
FIVE_ALIKE = [(face,) * 5 for face in range(1, 7)]


def points(dice, box, is_joker):
    counts, shown = sorted(Counter(dice).values()), "".join(map(str, sorted(set(dice))))
    if box in UPPER:
        return sum(die for die in dice if die == UPPER.index(box) + 1)
    return {
        "three_of_a_kind": sum(dice) * (counts[-1] >= 3),
        "four_of_a_kind": sum(dice) * (counts[-1] >= 4),
        "full_house": 25 * (counts == [2, 3] or is_joker),
        "small_straight": 30 * (any(run in shown for run in ("1234", "2345", "3456")) or is_joker),
        "large_straight": 40 * (shown in ("12345", "23456") or is_joker),
        "yahtzee": 50 * (counts == [5]),
        "chance": sum(dice),
    }[box]


def gains(dice, card):
    """Return what each box that may be filled adds to the score, bonuses included."""
    boxes = [box for box in UPPER + LOWER if box not in card]
    is_joker = len(set(dice)) == 1 and "yahtzee" in card
    if is_joker:
        own = [box for box in boxes if box == UPPER[dice[0] - 1]]
        boxes = own or [box for box in boxes if box in LOWER] or boxes
    upper, gained = sum(card.get(box, 0) for box in UPPER), {}
    for box in boxes:
        written = points(dice, box, is_joker)
        has_bonus = box in UPPER and upper < 63 <= upper + written
        gained[box] = written + 35 * has_bonus + 100 * (is_joker and card["yahtzee"] == 50)
    return gained


def state_of(game, dice, card, score=0, rerolls=0):
    upper = min(sum(card.get(box, 0) for box in UPPER), 63)
    digits = {"hundreds": score // 100, "tens": score // 10 % 10, "ones": score % 10}
    return game.state(
        [f"(dice {face} {dice.count(face)})" for face in range(1, 7)]
        + [f"(box {box} {written})" for box, written in card.items()]
        + [f"(score {place} {digit})" for place, digit in digits.items()]
        + [f"(upper {upper})", "(missing 0)", f"(rerolls {rerolls})", "(extra_yahtzees 0)"]
    )


def score_of(game, state):
    return presentation_of(game.rulesheet).scores(game.rulesheet, state)[0]


def gains_by_the_rules(game, state):
    fills = [move for move in game.legal_moves(state, "player") if move.name == "fill"]
    after = {move.args[0].key: game.next_state(state, (move, "noop")) for move in fills}
    return {box: score_of(game, after[box]) - score_of(game, state) for box in after}


@pytest.mark.slow
def test_every_roll_scores_rightly_in_every_box():
    game, chooser = bundled("yahtzee"), random.Random(0)
    assert len(ROLLS) == 252
    for dice in ROLLS:
        state = state_of(game, dice, {}, chooser.randrange(1400))
        assert gains_by_the_rules(game, state) == gains(dice, {}), dice


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("yahtzee_box", [0, 50])
def test_jokers_and_their_bonus(engine, yahtzee_box):
    game = bundled("yahtzee", engine)
    lower = dict.fromkeys(LOWER, 0) | {"chance": 20}
    for dice in [*FIVE_ALIKE, (1, 1, 2, 2, 2)]:
        own = {UPPER[dice[0] - 1]: 0}
        for card in ({}, own, lower, own | lower):
            card = card | {"yahtzee": yahtzee_box}
            assert gains_by_the_rules(game, state_of(game, dice, card, 99)) == gains(dice, card)


@pytest.mark.slow
@pytest.mark.parametrize(
    "card", [{"sixes": 30, "fives": 25}, {"sixes": 30, "fives": 25, "fours": 8}]
)
def test_the_upper_bonus_comes_once_at_63(card):
    game = bundled("yahtzee")
    card = card | dict.fromkeys(LOWER, 0) | {"chance": 20}
    for dice in ROLLS:
        assert gains_by_the_rules(game, state_of(game, dice, card, 75)) == gains(dice, card)


def test_any_part_of_the_dice_may_be_kept():
    game = bundled("yahtzee")
    for dice in ROLLS[::5]:
        moves = game.legal_moves(state_of(game, dice, {}, rerolls=1), "player")
        keeps = [move.args for move in moves if move.name == "keep"]
        kept = {tuple(int(arg.key) for arg in args if arg.key != "none") for args in keeps}
        assert kept == {part for size in range(5) for part in itertools.combinations(dice, size)}


def test_whole_games_add_up():
    game, chooser = bundled("yahtzee"), random.Random(1)
    for _ in range(10):
        state, card, dice, total = game.initial_state, {}, [], 0
        while not game.is_terminal(state):
            ours, roll = moves = tuple(map(chooser.choice, game.all_legal_moves(state)))
            if ours.name == "fill":
                box, is_joker = ours.args[0].key, len(set(dice)) == 1 and "yahtzee" in card
                assert len(dice) == 5
                total += gains(dice, card)[box]
                card[box] = points(dice, box, is_joker)
            rolled = [int(arg.key) for arg in ours.args + roll.args if arg.key.isdigit()]
            dice = rolled + dice * (ours.name == "noop")
            state = game.next_state(state, moves)
        assert (len(card), score_of(game, state)) == (13, total)
        assert game.goals(state) == (total // 5, 0)


def test_the_dice_of_a_match_are_fair():
    game = bundled("yahtzee")
    chance = parse_spec("random").create(Seat(game, game.roles[1], seed=1))
    faces = [chance.choose(game.initial_state, Clock()).move.key for _ in range(12_000)]
    pairs = Counter(zip(faces[::2], faces[1::2], strict=True))
    assert len(pairs) == 36
    assert stats.chisquare(list(pairs.values())).pvalue > 0.001


def test_the_dice_of_playouts_give_each_roll_its_odds():
    """With only Yahtzee left and no reroll, 6 of the 6**5 ways to roll earn 50, or a goal of 10."""
    game, playouts = bundled("yahtzee"), 4_000_000
    card = {box: 20 * (box == "chance") for box in UPPER + LOWER if box != "yahtzee"}
    state = state_of(game, (), card) - game.state(["(missing 0)"]) | game.state(["(missing 5)"])
    simulator = game.simulator(1)
    simulator.store(0, state)
    totals = simulator.play_out(np.zeros(1, np.int32), playouts, seed=1)
    assert stats.binomtest(int(totals.goal_sums[0, 0] / 10), playouts, 6 / 6**5).pvalue > 0.001
