import json

import pytest
from support import ROOT

from ggp_player.errors import UsageError
from ggp_player.match.record import MatchRecord

STORED = next((ROOT / "tests" / "stored").glob("*record*.json"))


def test_a_stored_record_is_written_again_with_its_keys_in_order(tmp_path):
    MatchRecord.load(STORED).checked("stored").save(tmp_path / "again.json")
    again = json.loads((tmp_path / "again.json").read_text())
    assert list(again.items()) == list(json.loads(STORED.read_text()).items())
    assert [path.name for path in tmp_path.iterdir()] == ["again.json"]


@pytest.mark.parametrize(
    ("key", "value"), [("moves", [[1]]), ("playClock", 0), ("playerNamesFromHost", "uct")]
)
def test_a_damaged_key_is_named(key, value):
    record = MatchRecord.from_json(json.loads(STORED.read_text()) | {key: value})
    with pytest.raises(UsageError, match=f"mine has a damaged {key}$"):
        record.checked("mine")


def test_a_record_from_a_later_version_is_refused():
    with pytest.raises(UsageError, match="has format 99"):
        MatchRecord.from_json({"formatVersion": 99})
