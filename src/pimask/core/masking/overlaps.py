"""This module settles edits that claim the same characters, so that nothing protected is left between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from operator import attrgetter

from pimask.core.edits import Edit, Pair

KEPT = -2  # The rank of a placeholder that the text holds already. It beats every edit, and so stays as it is.
_SHORTEST_IN_FRAME = 4  # A shorter value could stand in a placeholder by chance.

Apart = Callable[[str, Pair], Pair]  # This issues a separate pair for a piece of another pair's value.


def settle(text: str, edits: list[Edit], apart: Apart) -> list[Edit]:
    """Return edits that are in order and do not overlap.

    The edit with the lowest rank owns an overlap, and what is left of the other is masked on its own.
    """
    edits.sort(key=attrgetter("start"))
    if all(first.end <= second.start for first, second in pairwise(edits)):
        return edits
    settled: list[Edit] = []
    taken = bytearray(len(text))
    overruled: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.rank, edit.start - edit.end, not edit.encoded)):
        if taken.find(1, edit.start, edit.end) < 0:
            settled.append(edit)
        else:
            settled += _remainders(text, edit, taken, apart)
            overruled.append(edit)
        taken[edit.start : edit.end] = b"\1" * (edit.end - edit.start)
    settled.sort(key=attrgetter("start"))
    _cover_kept_frames(text, settled, overruled)
    return settled


def _remainders(text: str, edit: Edit, taken: bytearray, apart: Apart) -> Iterator[Edit]:
    """Mask each stretch of an edit that no better edit has taken, unless it is only spaces and punctuation."""
    if edit.rank == KEPT:
        return
    end = edit.start
    while (start := taken.find(0, end, edit.end)) >= 0:
        end = taken.find(1, start, edit.end)
        end = edit.end if end < 0 else end
        value = text[start:end].strip()
        if any(map(str.isalnum, value)):
            pair = apart(value, edit.pairs[0])
            start = text.index(value, start)
            yield Edit(start, start + len(value), pair.placeholder, (pair,), edit.rank)


def _cover_kept_frames(text: str, settled: list[Edit], overruled: list[Edit]) -> None:
    """Mask the values of overruled edits where they still show in the winning edit's placeholder.

    A placeholder may keep a part of its value, such as a URL's path, and another rule may protect just that part.
    """
    index = 0
    for edit in sorted(overruled, key=attrgetter("start")):
        while index < len(settled) and settled[index].end <= edit.start:
            index += 1
        if index == len(settled):
            return
        owner, value = settled[index], text[edit.start : edit.end]
        inside = owner.start <= edit.start and edit.end <= owner.end
        has_frame = bool(owner.pairs) and not owner.pairs[0].fixed
        if inside and has_frame and edit.text and len(value) >= _SHORTEST_IN_FRAME and value in owner.text:
            owner.text = owner.text.replace(value, edit.text)
            owner.encoded = True
