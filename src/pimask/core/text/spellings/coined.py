"""A coined word restores wherever it stands, so this module looks for what that can leave behind, which is half real.

That is an initial or a house number that the model took from a placeholder, a slip in the word next to it, or the start
of a Han name that is not its surname.
"""

from __future__ import annotations

from collections.abc import Iterator

from pimask.core.deferred import deferred
from pimask.core.text.spellings.kind import Known, Search, Sighting
from pimask.core.text.words import HAN_TITLE, HOUSE_DIGITS, STREET_WORDS, WORD
from pimask.core.values import fold

# Matches a number that is as long as a house's placeholder, and is no part of a code, an amount or a date.
_NUMBER = deferred(rf"(?<![A-Za-z0-9])(?<![0-9]\.)[0-9]{{{HOUSE_DIGITS},}}(?![-./]?[0-9])")
_RESTORED = deferred("\0+")
# An initial stands for a word of the name. Between two of its words, or after both, a letter is a middle initial.
_INITIAL_BEFORE = deferred(r"(?<![\w'’\\%$\0-])(?<!\0 )(?:([A-ZА-Я])(?:\. ?)?|([a-z])[._]?)\Z")
_INITIAL_AFTER = deferred(r",? ([A-ZА-Я])\.(?! ?\0)|[._]?([a-rt-z])(?![\w\0])")
_WORD_BEFORE, _WORD_AFTER = deferred(r"(\w+|\0),? \Z"), deferred(r" (\w+)")
_REACH = 40
_SHORTEST = 8
_SLIPS = 2
_SAME_RECORD = 2  # The words of one person are issued within so many places of each other.


class CoinedWords(Search):
    def __init__(self) -> None:
        self._places: dict[str, int] = {}  # where each folded word stands in `_words`
        self._words: list[str] = []
        self._streets: dict[str, list[str]] = {}  # the placeholders with a number in which a folded word stands

    def add(self, known: Known) -> None:
        """Add a coined word, or a placeholder that is made of such words."""
        if WORD.fullmatch(known.text):
            if self._places.setdefault(fold(known.text), len(self._words)) == len(self._words):
                self._words.append(known.text)
        elif _NUMBER.search(known.text):
            for word in filter(self._places.__contains__, WORD.findall(fold(known.text))):
                self._streets.setdefault(word, []).append(known.text)

    def find(self, text: str) -> Iterator[Sighting]:
        return iter(())  # The words are found like any other placeholder.

    def remnant(self, rest: str, written: str) -> str | None:
        for start, end in (match.span() for match in _RESTORED.finditer(rest)):
            if (word := fold(written[start:end])) in self._places:
                before, after = rest[max(0, start - _REACH) : start], rest[end : end + _REACH]
                if left := self._number_left(word, before, after) or self._left_beside(word, before, after):
                    return left
        return None

    def _number_left(self, word: str, before: str, after: str) -> str | None:
        """Return a street whose name was restored, and whose number nearby was not.

        The word may be a person's name as well. It is the street's where it has a word such as "Road" beside it.
        """
        neighbours = filter(None, (_WORD_BEFORE.search(before), _WORD_AFTER.match(after)))
        is_framed = any(fold(neighbour[1]) in STREET_WORDS for neighbour in neighbours)
        for street in self._streets.get(word, ()):
            needs_frame = not STREET_WORDS.isdisjoint(WORD.findall(fold(street)))
            left = set(_NUMBER.findall(street)).intersection(_NUMBER.findall(f"{before} {after}"))
            if left and (is_framed or not needs_frame):
                return street
        return None

    def _left_beside(self, word: str, before: str, after: str) -> str | None:
        """Return a word of the same person that stands beside this restored one as an initial, or with a slip."""
        from rapidfuzz.distance import OSA

        place = self._places[word]
        others = self._words[max(0, place - _SAME_RECORD) : place + _SAME_RECORD + 1]
        others.remove(self._words[place])
        is_second = (neighbour := _WORD_BEFORE.search(before)) is not None and neighbour[1] == "\0"
        marks = filter(None, (_INITIAL_BEFORE.search(before), None if is_second else _INITIAL_AFTER.match(after)))
        initials = {fold(mark[mark.lastindex or 0]) for mark in marks}
        beside = [near for near in WORD.findall(fold(f"{before} {after}")) if len(near) >= _SHORTEST - 1]
        for other in others:
            if fold(other[0]) in initials or any(OSA.distance(near, fold(other)) <= _SLIPS for near in beside):
                return other
        return None


class HanNames(Search):
    """Nothing shows where the surname of such a name ends, so the model may put another part before a title."""

    def __init__(self) -> None:
        self._by_start: dict[str, str] = {}

    def add(self, known: Known) -> None:
        for size in range(1, min(4, len(known.text))):
            self._by_start.setdefault(known.text[:size], known.text)

    def find(self, text: str) -> Iterator[Sighting]:
        return iter(())

    def remnant(self, rest: str, written: str) -> str | None:
        ends = (title.start() for title in HAN_TITLE.finditer(rest) if rest[title.start() - 1] != "\0")
        starts = (written[max(0, end - size) : end] for end in ends for size in range(1, 4))
        return next(filter(None, map(self._by_start.get, starts)), None)
