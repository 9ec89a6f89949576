"""A coined word restores by itself, so this module looks for what that can leave behind, which would be half real.

That is an invented initial or house number beside the word, a slip in the word next to it, or the word run together
with another.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from pimask.core.deferred import deferred
from pimask.core.text.spellings.kind import Known, Search, Sighting
from pimask.core.text.words import WORD
from pimask.core.values import fold

# Matches a number that is no part of a code, an amount or a date.
_NUMBER = deferred(r"(?<![A-Za-z0-9])(?<![0-9]\.)(?<![0-9]{4}-)(?<![0-9]{4}-..-)[0-9]+(?!\.?[0-9])")
_PIECE = deferred("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_INITIAL_BEFORE = deferred(r"(?<![\w'’\\%$-])(?:([A-ZА-Я])\. ?|([a-z])[._])\Z")
_INITIAL_AFTER = deferred(r",? ([A-ZА-Я])\.")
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
        for match in WORD.finditer(written):
            start, end = match.span()
            if rest[start] != "\0":
                left = self._run_together(match[0]) if end - start > _SHORTEST else None
            elif (word := fold(match[0])) in self._places:
                near = slice(max(0, start - _REACH), end + _REACH)
                left = self._number_left(word, rest[near], written[near])
                left = left or self._left_beside(word, rest[near.start : start], rest[end : near.stop])
            else:
                continue
            if left:
                return left
        return None

    def _run_together(self, written: str) -> str | None:
        """Return a word that stands in an identifier, after an initial, or directly before another."""
        places = self._places
        for piece in map(str.lower, _PIECE.findall(written)):
            halves = (piece[:cut] for cut in range(_SHORTEST, len(piece) - _SHORTEST + 1) if piece[cut:] in places)
            if word := next((word for word in (piece, piece[1:], *halves) if word in places), None):
                return self._words[places[word]]
        return None

    def _number_left(self, word: str, rest: str, written: str) -> str | None:
        """Return a street of which this word was restored, and a number nearby was not."""
        if word not in self._streets:
            return None
        left = Counter(_NUMBER.findall(rest))
        restored = Counter(_NUMBER.findall(written)) - left
        numbers = {street: _NUMBER.findall(street) for street in self._streets[word]}
        if any(restored.keys() >= set(its) for its in numbers.values()):
            return None  # A street was restored whole, so the numbers that are left belong to something else.
        # A word also stands in names and towns, so the number of a flat or a postcode counts only beside the house's.
        return next(
            (
                street
                for street, its in numbers.items()
                if its[0] in left or (its[0] in restored and not left.keys().isdisjoint(its))
            ),
            None,
        )

    def _left_beside(self, word: str, before: str, after: str) -> str | None:
        """Return a word of the same person that stands beside this restored one as an initial, or with a slip."""
        from rapidfuzz.distance import OSA

        place = self._places[word]
        others = self._words[max(0, place - _SAME_RECORD) : place + _SAME_RECORD + 1]
        others.remove(self._words[place])
        marks = filter(None, (_INITIAL_BEFORE.search(before), _INITIAL_AFTER.match(after)))
        initials = {fold(mark[mark.lastindex or 0]) for mark in marks}
        beside = [near for near in WORD.findall(fold(f"{before} {after}")) if len(near) >= _SHORTEST - 1]
        for other in others:
            if fold(other[0]) in initials or any(OSA.distance(near, fold(other)) <= _SLIPS for near in beside):
                return other
        return None
