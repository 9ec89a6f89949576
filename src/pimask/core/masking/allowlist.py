"""Text that the user wants sent as it is."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from pimask.core.policy import Allowed
from pimask.core.text.forms import Layer
from pimask.core.text.lexicon import Lexicon


class Ranges:
    """Stretches of a text."""

    def __init__(self, ranges: Iterable[tuple[int, int]]) -> None:
        ordered = sorted(ranges)
        self._starts = [start for start, _ in ordered]
        self._reach = list(accumulate((end for _, end in ordered), max))

    def __bool__(self) -> bool:
        return bool(self._starts)

    def cover(self, start: int, end: int) -> bool:
        index = bisect_right(self._starts, start)
        return index > 0 and self._reach[index - 1] >= end

    def overlap(self, start: int, end: int) -> bool:
        index = bisect_right(self._starts, end - 1)
        return index > 0 and self._reach[index - 1] > start


def _boundary(text: str, position: int) -> bool:
    around = text[position - 1 : position + 1] if position else ""
    return len(around) < 2 or not (around.isascii() and around.replace("_", "a").isalnum())


class Allowlist:
    def __init__(self, entries: Iterable[Allowed]) -> None:
        self._lexicon: Lexicon[None] = Lexicon()
        for entry in entries:
            self._lexicon.add(entry.text, None, ignore_case=entry.ignore_case)

    def ranges(self, text: str) -> Ranges:
        found = self._lexicon.find(Layer(text), decode=False).whole if self._lexicon else ()
        return Ranges((start, end) for start, end, _ in found if _boundary(text, start) and _boundary(text, end))

    def holds(self, value: str) -> bool:
        return self.ranges(value).cover(0, len(value))
