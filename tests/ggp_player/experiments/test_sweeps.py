import pytest

from ggp_player.experiments.sweeps import expand_spec


@pytest.mark.parametrize(
    ("sweep", "values"),
    [
        ("10..80", [10, 20, 30, 40, 50, 60, 70, 80]),
        ("0.1..0.3+0.1", [0.1, 0.2, 0.3]),
        ("5..100x4", [5, 20, 80]),
        ("1,2|3..6", [1, 2, 3, 4, 5, 6]),
    ],
)
def test_sweeps(sweep, values):
    specs = expand_spec(f"uct:c={sweep},reuse=off")
    assert [spec.options["c"] for spec in specs] == pytest.approx(values)
    assert not any(spec.options["reuse"] for spec in specs)
