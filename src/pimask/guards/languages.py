"""The languages in which pimask can check that a restored value stays a value: a parser and the escapes of each.

A parser turns a text into a flat list of its structure and its strings, and raises `Unparsable` for a text that is not
in its language. To add a language, add a row to `_LANGUAGES`.
"""

from __future__ import annotations

import ast
import json
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

Escape = Callable[[str], str]


class Unparsable(Exception):
    """Holds no message, since a parser's own may quote a value."""


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: str
    opening: str  # a pattern for how a text without a telling file name begins
    read: Callable[[str], Iterator[str]]
    escapes: tuple[Escape, ...]

    def parse(self, text: str) -> list[str]:
        try:
            return list(self.read(text.removeprefix("\ufeff")))
        except ImportError:
            raise
        except Exception:  # each library has errors of its own, and any may run out of stack
            raise Unparsable from None


def _flatten(data: Any) -> Iterator[str]:
    if isinstance(data, dict | list | tuple):
        yield "("
        for item in data.items() if isinstance(data, dict) else data:
            yield from _flatten(item)
        yield ")"
    else:
        yield str(data)


# Many tools allow comments, and a comma before a closing bracket. A string is matched only to be passed over.
_JSON_STRING = r'("(?:[^"\\\n]|\\.)*")'
_JSON_EXTRAS = (re.compile(_JSON_STRING + r"|//[^\n]*|/\*[\s\S]*?\*/"), re.compile(_JSON_STRING + r"|,(?=\s*[\]}])"))


def _json(text: str) -> Iterator[str]:
    """Reads one document or several in a row, as JSON Lines has them."""
    for extra in _JSON_EXTRAS:
        text = extra.sub(lambda token: token[1] or " ", text).strip()
    decoder, space, position = json.JSONDecoder(object_pairs_hook=list), re.compile(r"\s*"), 0
    while position < len(text):
        data, end = decoder.raw_decode(text, position)
        yield from _flatten(data)
        position = space.match(text, end).end()  # type: ignore[union-attr]


def _toml(text: str) -> Iterator[str]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    return _flatten(tomllib.loads(text))


def _yaml(text: str) -> Iterator[str]:
    """Events build no objects and follow no alias, so they are safe for any text."""
    import yaml

    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        yield type(event).__name__
        yield from (getattr(event, field, None) or "" for field in ("anchor", "tag", "value"))


def _xml(text: str) -> Iterator[str]:
    from xml.etree import ElementTree

    for element in ElementTree.fromstring(text.lstrip()).iter():
        yield from _flatten([element.tag, element.attrib, element.text, element.tail, len(element)])


def _python(text: str) -> Iterator[str]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tree = ast.parse(text)
    yield str(len(caught))  # a value must not bring an escape that Python warns of
    for node in ast.walk(tree):
        yield type(node).__name__
        for _, field in ast.iter_fields(node):
            for item in field if isinstance(field, list) else [field]:
                if isinstance(item, str | bytes):
                    yield item if isinstance(item, str) else item.decode(errors="replace")


def _in_double_quotes(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)[1:-1]


def _with_quotes(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _in_python_string(value: str) -> str:
    return _in_double_quotes(value).replace("'", "\\'")


def _in_f_string(value: str) -> str:
    return _in_python_string(value).replace("{", "{{").replace("}", "}}")


def _in_yaml_single_quotes(value: str) -> str:
    return value.replace("'", "''")


def _as_entities(value: str) -> str:
    named = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}
    return re.sub("[&<>\"'\t\r\n]", lambda found: named.get(found[0]) or f"&#{ord(found[0])};", value)


JSON = Language("JSON", ".json .jsonl .ndjson .jsonc .ipynb .tfstate", r"\s*[\[{]", _json, (_in_double_quotes,))
_LANGUAGES = (
    JSON,
    Language("TOML", ".toml", "(?!)", _toml, (_in_double_quotes,)),
    Language("YAML", ".yaml .yml", "(?!)", _yaml, (_with_quotes, _in_double_quotes, _in_yaml_single_quotes)),
    Language("XML", ".xml .svg .plist .csproj .props .config .xhtml .xsl .xsd", r"\s*<\?xml", _xml, (_as_entities,)),
    Language("Python", ".py .pyi .pyw", r"#!.*python", _python, (_in_double_quotes, _in_python_string, _in_f_string)),
)


def language_of(text: str, path: str = "") -> Language | None:
    """Goes by the file's suffixes, last first, so that `app.toml.example` counts. Else it goes by the text's start."""
    for suffix in reversed(PurePath(path.lower()).suffixes):
        for language in _LANGUAGES:
            if suffix in language.suffixes.split():
                return language
    return next((language for language in _LANGUAGES if re.match(language.opening, text.lstrip("\ufeff"))), None)
