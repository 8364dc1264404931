"""Beliefs, against probabilities worked out by hand."""

import random

import pytest
from support import ENGINES, bundled, compiled, from_text

import gdl
from ggp_player.hidden.belief import Belief
from ggp_player.hidden.sight import Sight

THREE_BOXES = """
    (role guest) (role random) (box 1) (box 2) (box 3) (init (step 0))
    (succ 0 1) (succ 1 2) (succ 2 3) (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m))
    (<= (legal random (fill ?b)) (true (step 0)) (box ?b))
    (<= (legal random (open ?b)) (true (step 1)) (box ?b) (distinct ?b 1) (not (true (full ?b))))
    (<= (legal random wait) (true (step 2)))
    (<= (legal guest wait) (not (true (step 2))))
    (<= (legal guest (take ?b)) (true (step 2)) (box ?b))
    (<= (next (full ?b)) (does random (fill ?b))) (<= (next (full ?b)) (true (full ?b)))
    (<= (sees guest (empty ?b)) (does random (open ?b)))
    (<= (next won) (does guest (take ?b)) (true (full ?b)))
    (<= terminal (true (step 3)))
    (<= (goal guest 100) (true won)) (<= (goal guest 0) (not (true won)))
"""

# Chance writes 14 digits in secret, and they are then read out: far more ways than particles.
LONG_SECRET = f"""
    (role guest) (role random) (digit 0) (digit 1) (init (step 0)) (legal guest wait)
    {" ".join(f"(succ {n} {n + 1})" for n in range(17))} (goal guest 100)
    (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m)) (<= terminal (true (step 17)))
    (<= (legal random (write ?d)) (digit ?d))
    (<= (next (wrote ?n ?d)) (true (step ?n)) (does random (write ?d)))
    (<= (next (wrote ?n ?d)) (true (wrote ?n ?d)))
    (<= (sees guest (wrote ?n ?d)) (true (step 14)) (true (wrote ?n ?d)))
"""


def sight(move, *percepts, is_sure=True):
    return Sight(gdl.parse_term(move), tuple(map(gdl.parse_term, percepts)), is_sure)


def updated(game, sights, role=0):
    belief = Belief(game, role, seed=1)
    for each in sights:
        belief.add(each)
        belief.update()
    return belief


def chance_of(belief, fluent):
    return sum(share for state, share in belief.states().items() if gdl.parse_term(fluent) in state)


@pytest.mark.parametrize("engine", ENGINES)
def test_states_are_weighted_by_chance(engine):
    belief = updated(from_text(THREE_BOXES, engine), [sight("wait"), sight("wait", "(empty 3)")])
    shares = [chance_of(belief, f"(full {box})") for box in (1, 2, 3)]
    assert shares == pytest.approx([1 / 3, 2 / 3, 0])


def test_a_belief_that_has_lost_the_truth_is_refilled():
    game, found = compiled(gdl.parse(LONG_SECRET)), 0
    for seed in range(3):
        digits = random.Random(seed).choices("01", k=14)
        secret = [f"(wrote {place} {digit})" for place, digit in enumerate(digits)]
        belief = updated(game, [sight("wait")] * 14 + [sight("wait", *secret)])
        assert belief.safest_moves() == [gdl.Term("wait")]
        found += belief.is_consistent and set(secret) <= set(map(str, belief.known()))
    assert found == 3


def test_a_move_that_the_master_replaced_in_silence_is_worked_out():
    turns = [("noop", "(card king)"), ("bet",), ("noop", "(said second bet)")]
    # Had the bet been played, the game would be over.
    belief = updated(bundled("kuhn_poker"), [sight(*each, is_sure=False) for each in turns])
    assert belief.is_consistent
    assert chance_of(belief, "(said first pass)") == pytest.approx(1)


def test_percepts_that_the_rules_cannot_give_still_leave_a_move():
    belief = updated(bundled("kuhn_poker"), [sight("noop", "(card ace)")])
    assert not belief.is_consistent
    assert list(map(str, belief.safest_moves())) == ["bet", "pass"]


def test_the_true_state_is_among_those_believed_in_fog():
    game, generator = bundled("fog_four"), random.Random(1)
    belief, state = Belief(game, 1, seed=1), game.initial_state
    for _ in range(6):
        moves = tuple(map(generator.choice, game.all_legal_moves(state)))
        belief.add(Sight(moves[1], game.percepts(state, moves)[1]))
        state = game.next_state(state, moves)
        belief.update()
        assert state in belief.states()
        assert belief.known() <= state
        assert tuple(belief.safest_moves()) == game.legal_moves(state, "white")


def test_on_prolog_the_one_deal_in_thousands_that_a_percept_names_is_found():
    rules = f"""(role guest) (role random) (init dealing) (legal guest wait) (goal guest 100)
        {" ".join(f"(card {n})" for n in range(30))} (<= terminal (true never))
        (<= (legal random (deal guest ?a ?b ?c)) (true dealing) (card ?a) (card ?b) (card ?c))
        (<= (legal random wait) (not (true dealing)))
        (<= (next (holds ?a ?b ?c)) (does random (deal guest ?a ?b ?c)))
        (<= (sees guest (hand ?a ?b ?c)) (does random (deal guest ?a ?b ?c)))"""
    with gdl.load(gdl.parse(rules), engine="prolog") as game:
        belief = Belief(game, 0, seed=1)
        belief.add(sight("wait", "(hand 7 21 3)"))
        belief.update()
        assert belief.is_consistent
        assert belief.states() == {frozenset([gdl.parse_term("(holds 7 21 3)")]): 1}
