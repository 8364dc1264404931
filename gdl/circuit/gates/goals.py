"""Gates that read the goals."""

from gdl.circuit.gates.arithmetic import count_on
from gdl.circuit.gates.graph import OFF, Gates, Signal, conjuncts, invert
from gdl.circuit.gates.wiring import Netlist


def scores(
    gates: Gates, wires: list[list[Signal]], needs_goal: list[bool]
) -> tuple[Signal, list[Signal]]:
    """From each role's goal wires, return the outputs of the SCORE tape."""
    faults, lowest = [], []
    for goals, is_needed in zip(wires, needs_goal, strict=True):
        any_lower = OFF
        for holds in goals:
            faults.append(gates.both(holds, any_lower))
            lowest.append(gates.both(holds, invert(any_lower)))
            any_lower = gates.either(any_lower, holds)
        if is_needed:
            faults.append(invert(any_lower))
    return gates.any_of(faults), lowest


def progress(netlist: Netlist, goal_bits: int) -> list[Signal]:
    """Return the outputs of the PROGRESS tape, which has none unless the game is a puzzle."""
    if len(netlist.goals) > 1 or not any(netlist.goals):
        return []
    gates, (goals,) = netlist.gates, netlist.goals
    goal_now = [
        gates.any_of(holds for value, holds in goals if value > 0 and value >> bit & 1)
        for bit in range(goal_bits)
    ]
    return goal_now + count_on(gates, conjuncts(gates, goals[-1][1], leaves_only=True))
