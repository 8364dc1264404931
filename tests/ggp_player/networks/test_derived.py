import numpy as np
from support import bundled

from ggp_player.networks.derived import Derivation, derived_relations


def test_derived_relations_hold_as_the_rules_say():
    game = bundled("othello")
    fluents = [each.key for each in game.circuit.fluents]
    relations = derived_relations(game.rulesheet)
    assert ("playable", 3) in relations
    assert not {("flipped", 2), ("step", 5), ("legal", 2)} & set(relations)
    derivation = Derivation(game.rulesheet, fluents, [("playable", 3)])
    (holds,) = derivation(np.array([[each in game.initial_state for each in game.circuit.fluents]]))
    squares = {"black": ["c 4", "d 3", "e 6", "f 5"], "white": ["c 5", "d 6", "e 3", "f 4"]}
    expected = [f"(playable {role} {square})" for role, own in squares.items() for square in own]
    assert np.array(derivation.atoms)[holds].tolist() == expected
