"""Tables of the hands of up to five dice. A hand is how many dice show each face."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FACES, DICE = 6, 5
UPPER_BOXES = ("ones", "twos", "threes", "fours", "fives", "sixes")
LOWER_BOXES = (
    "three_of_a_kind",
    "four_of_a_kind",
    "full_house",
    "small_straight",
    "large_straight",
    "yahtzee",
    "chance",
)
BOXES = UPPER_BOXES + LOWER_BOXES
NO_HAND = NO_FACE = -1

Hand = tuple[int, ...]

HANDS: list[Hand] = [
    tuple(map(faces.count, range(FACES)))
    for size in range(DICE + 1)
    for faces in itertools.combinations_with_replacement(range(FACES), size)
]
"""From the empty one to the 252 full rolls."""
HAND_NUMBERS = {hand: number for number, hand in enumerate(HANDS)}
FIRST_ROLL = HAND_NUMBERS[(DICE, 0, 0, 0, 0, 0)]


class Tables(NamedTuple):
    """By the number of a hand."""

    with_die: NDArray[np.int64]
    """[hands, faces] The hand with one more of a face, or NO_HAND."""
    points: NDArray[np.int64]
    """[hands, boxes]"""
    joker_points: NDArray[np.int64]
    """[hands, boxes] Where it counts as whatever a lower box asks for."""
    yahtzee_face: NDArray[np.int64]
    """[hands] The face of five of a kind, or NO_FACE."""


def _points(hand: Hand, *, is_joker: bool) -> list[int]:
    upper = [face * count for face, count in enumerate(hand, start=1)]
    in_a_row = max(map(len, "".join("x" if count else " " for count in hand).split()), default=0)
    lower = [
        (max(hand) >= 3, sum(upper)),
        (max(hand) >= 4, sum(upper)),
        (3 in hand and 2 in hand, 25),
        (in_a_row >= 4, 30),
        (in_a_row >= 5, 40),
        (DICE in hand, 50),
        (True, sum(upper)),
    ]
    return upper + [points * (fits or is_joker) for fits, points in lower]


def _with_die(hand: Hand, face: int) -> int:
    return HAND_NUMBERS.get((*hand[:face], hand[face] + 1, *hand[face + 1 :]), NO_HAND)


TABLES = Tables(
    np.array([[_with_die(hand, face) for face in range(FACES)] for hand in HANDS], np.int64),
    np.array([_points(hand, is_joker=False) for hand in HANDS], np.int64),
    np.array([_points(hand, is_joker=True) for hand in HANDS], np.int64),
    np.array([hand.index(DICE) if DICE in hand else NO_FACE for hand in HANDS], np.int64),
)
