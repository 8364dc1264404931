import os

import pytest

from gdl.cache_folder import CacheFolder

FOLDER = CacheFolder("things", ".thing", most_bytes=2500)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GGP_CACHE_DIR", str(tmp_path))
    return tmp_path / "things"


def test_a_file_cut_or_changed_anywhere_is_a_miss(folder):
    FOLDER.keep("a", b"content")
    (path,) = folder.iterdir()
    whole = path.read_bytes()
    assert FOLDER.find("a") == b"content"
    for n, byte in enumerate(whole):
        for damaged in (whole[:n], whole[:n] + bytes([byte ^ 1]) + whole[n + 1 :]):
            path.write_bytes(damaged)
            assert FOLDER.find("a") is None


def test_only_the_entries_unused_for_longest_are_dropped(folder):
    for name in "ab":
        FOLDER.keep(name, bytes(1000))
    (folder / "notes.txt").write_text("somebody else's")
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    FOLDER.find("a")
    FOLDER.keep("c", bytes(1000))
    assert [name for name in "abc" if FOLDER.find(name)] == ["a", "c"]
    assert (folder / "notes.txt").exists()
