"""This module gives each real day a placeholder day, which is a little earlier.

Going back keeps a birth date out of the future. Days whose number could be a month's are mapped among themselves, and
swapping day and month in one swaps them in its placeholder too. So `03/05/1981` is masked and restored rightly
whichever way it is meant. Nothing is saved for this: the days are read from the ledger's pairs.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import date, timedelta
from itertools import count

from pimask.core.edits import Pair
from pimask.core.placeholders.keys import ConversationKey
from pimask.core.text.dates import counterparts, readings, written_like
from pimask.core.text.spellings import may_have_spellings

_MONTHS = 12
_TRIES = 12
_ONE_DAY = timedelta(1)


def _swapped(day: date) -> date:
    return date(day.year, day.day, day.month) if day.day <= _MONTHS else day


def _sort(day: date) -> int:
    """Tell apart the days that a swap makes invalid, those that it changes, and those that it leaves as they are."""
    return 0 if day.day > _MONTHS else 1 if day.day != day.month else 2


def _is_bound(day: date) -> bool:
    """Whether the day is a month's first or last in either reading. Models write those as the ends of a range."""
    return day.day == 1 or _swapped(day).day == 1 or (day.day > 27 and (day + _ONE_DAY).day == 1)


def _near(day: date, drawn: int) -> date:
    """Pick a day of the same sort in the year before this one's."""
    drawn, month = divmod(drawn, _MONTHS)
    number = (13 + drawn % 18, 2 + drawn % 11, month + 1)[_sort(day)]
    return date(day.year - 1, month + 1, 1) + timedelta(number - 1)


class Days:
    def __init__(self, key: ConversationKey, issued: Sequence[Pair], in_texts: Container[object]) -> None:
        self._key, self._issued, self._in_texts = key, issued, in_texts
        self._read = 0
        self._by_real: dict[date, date] = {}
        self._placeholders: set[date] = set()
        self._masked: set[date] = set()  # real days that are masked wherever they stand
        self._skips: tuple[dict[date, date], ...] = ({}, {}, {})  # for each sort, where a search may go on from a day

    def expect(self, values: Iterable[str]) -> None:
        """Note dates that are about to be followed. Their days may then be placeholders, though texts hold them."""
        self._masked.update(day for value in values for day, _ in readings(value))

    def candidates(self, value: str) -> Iterator[str]:
        """Yield placeholders for a date without end: its day's own, and then ones for days that are free.

        The later ones are for a spelling that the first cannot tell apart, as "May" stands for "Jun" and for "June".
        """
        self._catch_up()
        found = readings(value)
        for day, swapped in found:
            if known := self._by_real.get(day):
                yield written_like(known, value, swapped)
        day, swapped = found[0]
        if (mirror := self._by_real.get(_swapped(day))) and self._is_unused(_swapped(mirror), crowded=True):
            yield written_like(_swapped(mirror), value, swapped)
        for attempt in count():
            yield written_like(self._draw(day, attempt), value, swapped)

    def _catch_up(self) -> None:
        for pair in self._issued[self._read :]:
            if not pair.fixed and may_have_spellings(pair.value) and readings(pair.value):
                for real, placeholder in counterparts(pair.value, pair.placeholder).items():
                    self._by_real.setdefault(real, placeholder)
                    self._placeholders.add(placeholder)
                    if pair.follow:
                        self._masked.add(real)
        self._read = len(self._issued)

    def _is_unused(self, day: date, crowded: bool) -> bool:
        """Whether the day is no placeholder, and the model has not seen it. In a crowd it may be another's real one."""
        return day not in self._placeholders and (day not in self._in_texts or (crowded and day in self._masked))

    def _fits(self, day: date, real: date, crowded: bool) -> bool:
        return (
            _sort(day) == _sort(real)
            and not _is_bound(day)
            and self._is_unused(day, crowded)
            and self._is_unused(_swapped(day), crowded)
        )

    def _draw(self, real: date, attempt: int) -> date:
        drawn = self._key.draw(f"day:{attempt}:{real}", 2 * _TRIES)
        for at in range(_TRIES):
            day = _near(real, int.from_bytes(drawn[2 * at : 2 * at + 2], "big"))
            if self._fits(day, real, crowded=at >= _TRIES // 2):
                return day
        day -= timedelta(attempt)
        # None nearby is free, so go back. The days that are passed remember where the search ended.
        skips, passed = self._skips[_sort(real)], []
        while not self._fits(day, real, crowded=True):
            passed.append(day)
            day = skips.get(day) or day - _ONE_DAY
        skips.update(dict.fromkeys(passed, day))
        return day
