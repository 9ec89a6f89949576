"""Where Pi has cut a tool's output. What is left of a value there can be too short for any rule to know it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator

from pimask.core.text.automaton import occurrences
from pimask.core.values import opaque

_SHORTEST, _LONGEST = 3, 512
_INSIDE_A_WORD = 6  # a shorter stump counts only from the start of a word

_LOST_END = re.compile(r"(?:\.\.\. \[|\n\n\[\.\.\. \d+ more characters |…\d+ \w+ )\Z")
_LOST_START = re.compile(r"\n\n\[Showing last |```\n\n(?:.+\n\n)?\[Output truncated")
_WORD = re.compile(r"[A-Za-z0-9+/_-]*")


def _edges(text: str) -> Iterator[tuple[int, str]]:
    """Each cut's position, and the text that leads away from it: forwards after a cut, and backwards before one."""
    for position in occurrences("truncated", text):
        if marker := _LOST_END.search(text, max(0, position - 48), position):
            yield -marker.start(), text[max(0, marker.start() - _LONGEST) : marker.start()][::-1]
            if text.startswith("truncated…", position):
                start = position + len("truncated…")
                yield start, text[start : start + _LONGEST]
    if marker := _LOST_START.search(text, max(0, len(text) - 1024)):
        start = text.find("\n```\n") + 5 if marker[0].startswith("`") else 0
        yield start, text[start : start + _LONGEST]


class Stumps:
    """Finds the beginnings and the ends of known values at cuts."""

    def __init__(self, values: Collection[str]) -> None:
        self._values = values  # a live view, which only grows
        self._forwards = self._backwards = _Beginnings(())

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Start, end and the value. The value is empty for an opaque word, which may be the stump of an unknown one."""
        for position, away in _edges(text):
            if len(self._forwards.values) != len(self._values):
                self._forwards = _Beginnings(self._values)
                self._backwards = _Beginnings(value[::-1] for value in self._values)
            before = position < 0
            size, value = (self._forwards if before else self._backwards).longest(away)
            word = match[0] if (match := _WORD.match(away)) else ""
            if not size and opaque(word[::-1] if before else word):
                size = len(word)
            if size:
                yield (-position - size, -position, value) if before else (position, position + size, value[::-1])


class _Beginnings:
    def __init__(self, values: Iterable[str]) -> None:
        self.values = sorted(values)
        self._heads = {value[:_SHORTEST][::-1] for value in self.values}

    def longest(self, away: str) -> tuple[int, str]:
        """The longest start of `away` that, reversed, begins a value: its length, and the value."""
        for size in (n for n in range(len(away), _SHORTEST - 1, -1) if away[n - _SHORTEST : n] in self._heads):
            stump, beyond = away[size - 1 :: -1], away[size : size + 1]
            value = "".join(self.values[(index := bisect_left(self.values, stump)) : index + 1])
            if value.startswith(stump) and (size >= _INSIDE_A_WORD or not (beyond.isascii() and beyond.isalnum())):
                return size, value
        return 0, ""
