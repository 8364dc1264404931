import pytest

from ggp_player.catalogue import bundled_games, games_folder, read_game


@pytest.fixture
def opening(tmp_path, monkeypatch):
    """The name and the file of a game that is put together in the cache."""
    monkeypatch.setenv("GGP_CACHE_DIR", str(tmp_path))
    return next(game for game in bundled_games().items() if game[1].parent != games_folder())


@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:999], lambda old: old[::-1]])
def test_a_damaged_game_in_the_cache_is_put_together_again(opening, damage):
    name, path = opening
    whole = read_game(name).digest
    path.write_bytes(damage(path.read_bytes()))
    assert read_game(name).digest == whole


def test_an_opening_is_read_though_the_cache_cannot_be_written(opening, monkeypatch):
    name, path = opening
    whole = read_game(name).digest
    monkeypatch.setenv("GGP_CACHE_DIR", str(path))
    assert read_game(name).digest == whole
