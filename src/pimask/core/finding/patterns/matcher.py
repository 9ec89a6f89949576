"""Runs many patterns over one text, and uses RE2, where it is installed, to skip those that cannot match."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence

import regex

from .errors import Runaway
from .narrow import narrow_text
from .pattern import Pattern
from .search import Search

try:
    from .sieve import Sieve, locator_for
except ImportError:  # google-re2 has no wheel for some systems
    FAST_PATH = False
else:
    FAST_PATH = True

# A text up to this length is searched without a locator, which would cost more to compile than it saves.
_SHORT_TEXT = 256


class Matcher:
    def __init__(
        self, patterns: Sequence[Pattern], *, fast: bool = True, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._patterns = tuple(patterns)
        self._sieve = Sieve(self._patterns) if fast and FAST_PATH and self._patterns else None
        self._clock = clock
        self._suspects: set[int] = set()

    def find(
        self, text: str, checkpoint: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[int, list[regex.Match[str]]]]:
        """Each matching pattern's index, in order, with what JavaScript's `matchAll` gives. Raises `Runaway`.

        `checkpoint` is called often, and cancels by raising.
        """
        narrow = narrow_text(text) if self._sieve else b""
        for index in self._sieve.candidates(narrow, checkpoint) if self._sieve else range(len(self._patterns)):
            pattern = self._patterns[index]
            locator = locator_for(pattern) if len(narrow) > _SHORT_TEXT else None
            try:
                search = Search(pattern, text, checkpoint, self._clock, index in self._suspects)
                matches = search.located(locator, narrow) if locator else search.plain()
            except (TimeoutError, MemoryError, RecursionError, regex.error):  # the last would quote the pattern
                self._suspects.add(index)
                raise Runaway(index) from None
            if matches:
                yield index, matches
