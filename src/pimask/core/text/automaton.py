"""This module finds many strings, called needles, in one pass over a text.

It uses ahocorasick-rs. That has no wheel for some platforms, where each needle takes a pass of its own instead.
An automaton costs much to build and a few nanoseconds for each character, so two cases are spared it: a handful of
needles that a long text does not hold, and a great many needles of which little is asked.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import AnyStr

try:
    import ahocorasick_rs
except ImportError:
    ahocorasick_rs = None  # type: ignore[assignment]

try:
    import re2
except ImportError:
    re2 = None

Hits = list[tuple[int, int, int]]  # Each hit is the needle's index, its start and its end. Hits may overlap.

AVAILABLE = ahocorasick_rs is not None
HAS_RE2 = re2 is not None

_ASCII = bytes(range(128))
_FEW, _LONG_TEXT = 100, 2000  # RE2 looks first for at most so many needles, in a text of at least this length.
_WORTH_A_DFA = 100_000  # bytes of text
_MANY = 8000  # Needles beyond this number begin in a table.
_HEAD, _LONGEST = 6, 64  # the lengths of the needles that a table takes
_LOOK_UPS_PER_NEEDLE = 200  # So many look-ups in a table cost as much as building one needle into the automata.


def occurrences(needle: AnyStr, text: AnyStr) -> Iterator[int]:
    """Yield every position of the needle in the text, including overlapping ones."""
    start = -1
    while (start := text.find(needle, start + 1)) >= 0:
        yield start


def beyond_ascii(text: str) -> str:
    """The text's characters outside ASCII. Most texts have few, so these are much quicker to search than the text."""
    if text.isascii():
        return ""
    return text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")


def _one_by_one(needles: Sequence[AnyStr], text: AnyStr) -> Hits:
    return [(index, at, at + len(needle)) for index, needle in enumerate(needles) for at in occurrences(needle, text)]


def text_search(needles: list[str]) -> Callable[[str], Hits]:
    if not AVAILABLE:
        return lambda text: _one_by_one(needles, text)
    return partial(ahocorasick_rs.AhoCorasick(needles, store_patterns=False).find_matches_as_indexes, overlapping=True)


def bytes_search(needles: list[bytes]) -> Callable[[bytes], Hits]:
    """Build the search for a short list that does not change.

    It begins as an automaton that is quick to build. Once it has read much, it becomes one that is quickest to run.
    """
    if not AVAILABLE:
        return lambda text: _one_by_one(needles, text)
    kinds = ahocorasick_rs.Implementation
    automaton, read = ahocorasick_rs.BytesAhoCorasick(needles, implementation=kinds.NoncontiguousNFA), 0

    def search(text: bytes) -> Hits:
        nonlocal automaton, read
        if read <= _WORTH_A_DFA < read + len(text):
            automaton = ahocorasick_rs.BytesAhoCorasick(needles, implementation=kinds.DFA)
        read += len(text)
        return automaton.find_matches_as_indexes(text, overlapping=True)

    return search


class _Tier:
    """Needles that are built into one automaton."""

    def __init__(self, needles: list[str]) -> None:
        self.needles = needles
        self._search = text_search(needles)

    @cached_property
    def _beginnings(self) -> Callable[[bytes], object]:
        options = re2.Options()
        options.encoding, options.log_errors = re2.Options.Encoding.LATIN1, False
        pattern = b"|".join(re2.escape(needle.encode(errors="replace")[:_LONGEST]) for needle in self.needles)
        return re2.compile(pattern, options).search  # type: ignore[no-any-return]

    def find(self, text: str) -> list[tuple[int, int, str]]:
        # Each new value is looked for in the whole history, which seldom holds it. RE2 tells that more quickly.
        worth_asking = re2 and len(text) >= _LONG_TEXT and len(self.needles) <= _FEW
        if worth_asking and not self._beginnings(text.encode(errors="replace")):
            return []
        return [(start, end, self.needles[index]) for index, start, end in self._search(text)]


class _Table:
    """Needles that are looked up at each place of a text. That is slow, but adding one costs next to nothing."""

    def __init__(self) -> None:
        self.needles: set[str] = set()
        self.look_ups = 0
        self._heads: set[str] = set()
        self._lengths: set[int] = set()

    def take(self, needles: list[str]) -> list[str]:
        """Add the needles that are neither too short nor too long, and return the others."""
        lengths, others = set(map(len, needles)), []
        if min(lengths) < _HEAD or max(lengths) > _LONGEST:
            others = [needle for needle in needles if not _HEAD <= len(needle) <= _LONGEST]
            needles = [needle for needle in needles if _HEAD <= len(needle) <= _LONGEST]
        self.needles.update(needles)
        self._heads.update([needle[:_HEAD] for needle in needles])
        self._lengths.update(length for length in lengths if _HEAD <= length <= _LONGEST)
        return others

    def find(self, text: str) -> list[tuple[int, int, str]]:
        heads, needles, size = self._heads, self.needles, len(text)
        starts = [start for start in range(size) if text[start : start + _HEAD] in heads]
        self.look_ups += size + len(starts) * len(self._lengths)
        return [
            (start, start + length, found)
            for start in starts
            for length in self._lengths
            if (found := text[start : start + length]) in needles and start + length <= size
        ]


class Automaton:
    """A search to which needles can be added.

    A built automaton cannot grow, and rebuilding a large one is slow. So new needles go into small automata, which
    merge with the larger ones as they catch up in size. Once there are many, new ones stay in a table until searching
    that has cost as much as building them in.
    """

    def __init__(self) -> None:
        self._tiers: list[_Tier] = []
        self._table = _Table()
        self._waiting: list[str] = []
        self._count = 0

    def add(self, needle: str) -> None:
        self._waiting.append(needle)

    def add_all(self, needles: Iterable[str]) -> None:
        self._waiting += needles

    def find(self, text: str) -> list[tuple[int, int, str]]:
        if self._waiting:
            needles, self._waiting = self._waiting, []
            self._count += len(needles)
            self._build(self._table.take(needles) if self._count > _MANY else needles)
        table = self._table
        if table.needles and table.look_ups + len(text) > _LOOK_UPS_PER_NEEDLE * len(table.needles):
            self._build(sorted(table.needles))
            table = self._table = _Table()
        hits = table.find(text) if table.needles else []
        for tier in self._tiers:
            hits += tier.find(text)
        return hits

    def _build(self, needles: list[str]) -> None:
        if needles:
            while self._tiers and len(self._tiers[-1].needles) <= max(256, 4 * len(needles)):
                needles = self._tiers.pop().needles + needles
            self._tiers.append(_Tier(needles))
