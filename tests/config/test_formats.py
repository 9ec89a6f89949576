"""The table of config formats is the one place that has to know of a new format."""

import sys
from pathlib import PurePath
from types import SimpleNamespace
from typing import get_args

import pytest

from pimask.config import build_policy
from pimask.config.formats import FORMATS, ConfigFormat, format_of
from pimask.core.policy import Format, Rule
from pimask.disk.places import Places


def test_the_table_and_the_type_name_the_same_formats():
    assert tuple(FORMATS) == get_args(Format)


@pytest.mark.parametrize(
    ("path", "data", "expected"),
    [
        ("protecter.1a2b.json", b'{"rules": []}', "protecter"),
        ("pi-secret-mask/config.json", b"{}", "secret-mask"),
        ("other.json", b'{"sensitiveWords": ["redacted", "patterns"]}', "protecter"),
        ("other.json", b'{"redactionMarker": "*"}', "envguard"),
        ("other.json", b"{}", "masking"),
    ],
)
def test_a_format_is_told_by_the_name_and_then_by_the_keys(path, data, expected):
    assert format_of(PurePath(path), data) == expected


def test_a_row_and_a_parser_make_a_new_format(monkeypatch, tmp_path):
    def read(document, settings):
        return [Rule("word", "Word", "words", document.source.path, literal=word) for _, word in document.entries()]

    row = ConfigFormat(("words.json",), (), user_file="words.json", rules_key="words", parser="words_parser")
    monkeypatch.setitem(FORMATS, "words", row)
    monkeypatch.setitem(sys.modules, "words_parser", SimpleNamespace(read=read))
    file = tmp_path / "words.json"
    file.write_text('{"words": ["Heron-Quartz"]}')
    places = Places(tmp_path, tmp_path)

    assert build_policy(places.sources(True), {}, lambda _: True).rules[0].literal == "Heron-Quartz"
    assert file in places.own
    assert format_of(file, b"{}") == "words"
