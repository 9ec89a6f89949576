"""This module finds the piece of a value that a shell has split off and complained about.

A shell that reads `PASSWORD=abc&def` runs `def` as a command, and reports that there is none. Such a piece may be short
or a plain word, so it counts only in the report.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

_SHORTEST = 2
_LONGEST_VALUE = 256
_OPERATOR = re.compile(r"[&;|<>()`$\s]+")
_WORD = r"[^\s&;|<>()`$]{1,128}"
_BEFORE_COMPLAINT = re.compile(rf"(?<![^\s`'‘])({_WORD}?)['’]?\Z")
_COMPLAINT = re.compile(
    r": (?:(?:command )?not found|No such file|unbound variable|parameter not set|not a valid identifier)"
    r"| is not recognized as "
)
_AFTER_COMPLAINT = re.compile(
    rf"(?:(?:not found|no such file or directory|Unknown command): |cannot open |unexpected token `)({_WORD})"
)


def shell_pieces(value: str) -> list[str]:
    """List the words that a shell would make of the value if it stood unquoted, if there are several."""
    words = _OPERATOR.split(value) if len(value) <= _LONGEST_VALUE and "\n" not in value else []
    return [word for word in words if len(word) >= _SHORTEST] if len(words) > 1 else []


def reported_words(text: str) -> Iterator[tuple[int, int]]:
    """Yield where a shell names a command, a file or a variable that it did not find."""
    for complaint in _COMPLAINT.finditer(text):
        if word := _BEFORE_COMPLAINT.search(text, max(0, complaint.start() - 130), complaint.start()):
            yield word.span(1)
    for word in _AFTER_COMPLAINT.finditer(text):
        yield word.start(1), word.start(1) + len(word[1].rstrip(":'"))
