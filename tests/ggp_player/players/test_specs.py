import pytest

from ggp_player.errors import UsageError
from ggp_player.players import parse_spec


def test_a_spec_is_written_with_all_its_defaults():
    spec = parse_spec("plain:iterations=5e3, c=12.5")
    assert str(spec).startswith("plain:c=12.5,iterations=5000,engine=auto,batch=1,")
    assert "mast=false" in str(spec)
    assert spec.label == "plain:c=12.5,iterations=5000"


@pytest.mark.parametrize("text", ["uct", "uct:reuse=off,batch=4", "random", "http://127.0.0.1:1"])
def test_a_written_spec_reads_back(text):
    assert parse_spec(str(parse_spec(text))) == parse_spec(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("utc", "did you mean 'uct'"),
        ("uct:iteration=5", "did you mean 'iterations'"),
        ("plain:depth=5", "no `plain` key 'depth'"),
        ("uct:c=nan", "c must be a number"),
        ("uct:iterations=0", "iterations must be a whole number"),
        ("uct:engine=fast", "one of auto, prolog, circuit"),
        ("uct:c", "expected key=value"),
        ("uct:c=1,c=2", "given twice"),
        ("localhost:9147", "http://HOST:PORT"),
        ("http://127.0.0.1:port", "http://HOST:PORT"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        parse_spec(text)
