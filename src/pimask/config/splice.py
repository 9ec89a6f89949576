"""This module changes one place in a JSON text, and follows the layout that the text already has.

Parsing the file and writing it anew would undo the user's formatting.
"""

from __future__ import annotations

import json
import re
from typing import Any

from pimask.config.outline import Outline, Part, Path

_INDENT = re.compile(r'\n([ \t]+)"')
_MARGIN = re.compile(r"[ \t]*")


def put(text: str, path: Path, value: Any) -> str:
    """Sets the value at `path`, and adds what is missing on the way. An index past the end appends."""
    outline = Outline(text)
    part = outline.find(())
    for depth, name in enumerate(path):
        siblings = outline.children(part)
        child = next((each for each in siblings if each.name == name), None)
        if child is None:
            for inner in reversed(path[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _add(text, part, siblings, name, value)
        part = child
    margin = _margin(text, part.lead) if "\n" in text[part.start : part.end] else None
    return text[: part.start] + _render(text, value, margin) + text[part.end :]


def _add(text: str, parent: Part, siblings: list[Part], name: str | int, value: Any) -> str:
    """Add a member or an item at the end of `parent`, laid out like its siblings."""
    if not siblings:
        whole = [value] if isinstance(name, int) else {name: value}
        one_line = "\n" not in text.strip() and parent.name != ""
        margin = None if one_line else _margin(text, parent.lead)
        return text[: parent.start] + _render(text, whole, margin) + text[parent.end :]
    last = siblings[-1]
    key = "" if isinstance(name, int) else json.dumps(name, ensure_ascii=False) + ": "
    before = siblings[-2].end if len(siblings) > 1 else parent.start
    if "\n" in text[before : last.lead]:
        margin = _margin(text, last.lead)
        row_like = isinstance(name, int) and "\n" not in text[last.start : last.end]
        addition = _newline(text) + margin + key + _render(text, value, None if row_like else margin)
    else:
        addition = " " + key + _render(text, value, None)
    return text[: last.end] + "," + addition + text[last.end :]


def _render(text: str, value: Any, margin: str | None) -> str:
    """Write a value with the text's own indentation, or on one line if `margin` is None."""
    if margin is None:
        return json.dumps(value, ensure_ascii=False)
    indent = _INDENT.search(text)
    lines = json.dumps(value, ensure_ascii=False, indent=indent[1] if indent else "  ")
    return lines.replace("\n", _newline(text) + margin)


def _margin(text: str, offset: int) -> str:
    """Return the indentation of the line that holds `offset`."""
    margin = _MARGIN.match(text, text.rfind("\n", 0, offset) + 1)
    return margin[0] if margin else ""


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
