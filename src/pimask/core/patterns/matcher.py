"""Runs many patterns over one text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import regex

from .errors import Runaway
from .pattern import Pattern

FAST_PATH = False


class Matcher:
    def __init__(self, patterns: Sequence[Pattern], *, fast: bool = True) -> None:
        self._patterns = tuple(patterns)

    def find(
        self, text: str, checkpoint: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[int, list[regex.Match[str]]]]:
        for index, pattern in enumerate(self._patterns):
            checkpoint()
            try:
                matches = list(pattern.exact.finditer(text, timeout=1 + len(text) / 2e6))
            except (TimeoutError, MemoryError):
                raise Runaway(index) from None
            if matches:
                yield index, matches
