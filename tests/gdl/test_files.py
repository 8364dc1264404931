import codecs

import pytest

import gdl
from gdl.files import decode, read_text, write_atomically

MARKS = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
}


@pytest.mark.parametrize("encoding", MARKS)
@pytest.mark.parametrize("text", ["", "a", "noop", "(role é)", "; ═╬═ 日本語\r\n(role a)\x1a"])
def test_unicode_is_read_with_or_without_its_mark_however_short(text, encoding):
    assert decode(text.encode(encoding)) == text
    assert decode(MARKS[encoding] + text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["é", "(role é)", "(role café)", "; \x93quoted\x94 \x81\n(role a)"]
)
def test_other_bytes_are_latin_1(text):
    assert decode(text.encode("latin-1")) == text
    assert decode(codecs.BOM_UTF8 + text.encode("latin-1")) == text


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    with pytest.raises(gdl.GdlError, match=r"absent\.kif: cannot read the file"):
        read_text(tmp_path / "absent.kif")


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    write_atomically(path := tmp_path / "file", b"old")
    with pytest.raises(TypeError):
        write_atomically(path, "not bytes")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("encoding", [name for name in MARKS if name != "utf-8"])
@pytest.mark.parametrize("has_mark", [False, True])
def test_a_file_cut_in_mid_character_is_refused_for_what_it_lacks(encoding, has_mark, tmp_path):
    path = tmp_path / "cut.kif"
    path.write_bytes(MARKS[encoding] * has_mark + "(role é)\n(init on)".encode(encoding)[:-1])
    assert read_text(path) == "(role é)\n(init on\N{REPLACEMENT CHARACTER}"
    with pytest.raises(gdl.GdlSyntaxError, match=r"cut\.kif:2: unclosed parenthesis"):
        gdl.read(path)
