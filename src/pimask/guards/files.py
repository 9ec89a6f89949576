"""Finds the structured texts in a tool call, and has the values that go into them escaped.

Such a text is the content of a file that is written or edited, a heredoc or a quoted word in a command, or any argument
that is JSON. Each function raises `Unescapable` for a value that cannot be made to fit.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from pimask.core.edits import Edit, apply
from pimask.guards.escaping import Copied, escaped, hides_punctuation
from pimask.guards.languages import language_of

# A heredoc's body, or a word in single quotes. Escapes and double quotes are matched only to be passed over.
_PIECE = re.compile(
    r"""<<-?[ \t]*\\?(['"]?)(?P<end>\w+)\1[^\n]*\n(?P<body>.*?\n)\t*(?P=end)$"""
    r"""|\\.|"(?:[^"\\]|\\.)*"|'(?P<word>[^']*)'""",
    re.DOTALL | re.MULTILINE,
)
# The file that a line of a command writes to.
_TARGET = re.compile(r"""(?:>|\btee\s+(?:-\w+\s+)*)\s*['"]?([^\s'"<>|;&]+\.\w+)""")


class NoSuchPlace(Exception):
    """An edit's old text is not in the file exactly, so what the file would become cannot be checked."""


def in_text(text: str, edits: Sequence[Edit], copied: Copied, path: str = "") -> list[Edit]:
    language = language_of(text, path) if any(map(hides_punctuation, edits)) else None
    return escaped(text, edits, language, copied) if language else list(edits)


def in_command(command: str, edits: Sequence[Edit], copied: Copied) -> list[Edit]:
    """Escapes each value for the text that it stands in. Quoting it for the shell comes after that."""
    result = list(edits)
    for piece in _PIECE.finditer(command) if any(map(hides_punctuation, edits)) else ():
        start, end = piece.span("body") if piece["body"] else piece.span("word")
        inside = [index for index, edit in enumerate(edits) if start <= edit.start and edit.end <= end]
        if not inside:
            continue
        line_start = command.rfind("\n", 0, piece.start()) + 1
        around = command[line_start:start] + ("" if piece["body"] else command[end:].partition("\n")[0])
        # A quoted word is a file's content only if it is printed.
        target = _TARGET.search(around) if piece["body"] or re.search(r"\becho(?: -n)? '\Z", command[:start]) else None
        shifted = _moved([edits[index] for index in inside], -start)
        fitted = in_text(command[start:end], shifted, copied, target[1] if target else "")
        for index, edit in zip(inside, _moved(fitted, start), strict=True):
            result[index] = edit
    return result


def in_file(path: str, content: str, changes: Sequence[tuple[str, str, Sequence[Edit]]], copied: Copied) -> list[str]:
    """The new text of each change to a file. A change is its old text, its new text, and the edits for the new one."""
    content = content.replace("\r\n", "\n")
    places = [content.find(old.replace("\r\n", "\n")) for old, _, _ in changes]
    if language_of(content, path) and -1 in places:
        raise NoSuchPlace
    order = sorted(range(len(changes)), key=places.__getitem__)
    text, position, starts = "", 0, {}
    edits: list[Edit] = []
    for index in order:
        old, new, own = changes[index]
        text += content[position : places[index]]
        starts[index] = len(text)
        edits += _moved(own, len(text))
        text, position = text + new, places[index] + len(old.replace("\r\n", "\n"))
    fitted = iter(in_text(text + content[position:], edits, copied, path))
    results = {}
    for index in order:
        _, new, own = changes[index]
        mine = _moved([next(fitted) for _ in own], -starts[index])
        if any(edit.start < 0 or edit.end > len(new) for edit in mine):
            raise NoSuchPlace  # the quotes that have to change lie outside the new text
        results[index] = apply(new, mine)
    return [results[index] for index in range(len(changes))]


def _moved(edits: Sequence[Edit], by: int) -> list[Edit]:
    return [replace(edit, start=edit.start + by, end=edit.end + by) for edit in edits]
