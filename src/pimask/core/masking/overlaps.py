"""Settles edits that claim the same characters, so that nothing protected is left between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from operator import attrgetter

from pimask.core.edits import Edit, Pair

KEPT = -2  # the rank of a placeholder in text that is masked already
_SHORTEST_IN_FRAME = 4

Apart = Callable[[str, Pair], Pair]  # gives a pair for a piece of another pair's value


def settle(text: str, edits: list[Edit], apart: Apart) -> list[Edit]:
    """The earlier rule owns an overlap, and what is left of the later match is masked on its own."""
    edits.sort(key=attrgetter("start"))
    if all(first.end <= second.start for first, second in pairwise(edits)):
        return edits
    settled: list[Edit] = []
    taken = bytearray(len(text))
    buried: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.rank, edit.start - edit.end, not edit.encoded)):
        if taken.find(1, edit.start, edit.end) < 0:
            settled.append(edit)
        else:
            settled += _remainders(text, edit, taken, apart)
            buried.append(edit)
        taken[edit.start : edit.end] = b"\1" * (edit.end - edit.start)
    settled.sort(key=attrgetter("start"))
    _cover_kept_frames(text, settled, buried)
    return settled


def _remainders(text: str, edit: Edit, taken: bytearray, apart: Apart) -> Iterator[Edit]:
    end = edit.start
    while edit.rank != KEPT and (start := taken.find(0, end, edit.end)) >= 0:
        end = taken.find(1, start, edit.end)
        end = edit.end if end < 0 else end
        value = text[start:end].strip()
        if any(map(str.isalnum, value)):
            pair = apart(value, edit.pairs[0])
            start = text.index(value, start)
            yield Edit(start, start + len(value), pair.placeholder, (pair,), edit.rank)


def _cover_kept_frames(text: str, settled: list[Edit], buried: list[Edit]) -> None:
    """A placeholder may keep a part of its value, such as a URL's path. Another rule may protect just that part."""
    owners = iter(settled)
    owner = next(owners)
    for edit in sorted(buried, key=attrgetter("start")):
        while owner.end <= edit.start:
            owner = next(owners, None) or Edit(len(text), len(text) + 1, "", ())
        value = text[edit.start : edit.end]
        inside = owner.start <= edit.start and edit.end <= owner.end and owner.pairs and not owner.pairs[0].fixed
        if inside and edit.text and len(value) >= _SHORTEST_IN_FRAME and value in owner.text:
            owner.text, owner.encoded = owner.text.replace(value, edit.text), True
