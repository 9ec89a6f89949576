"""This module describes changes to a text as data, and holds the one function that makes them.

Masking and restoring both work out a list of edits first, so that overlaps are settled before any text is written.
"""

from __future__ import annotations

import json
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter


@dataclass(slots=True)
class Pair:
    """A value and what the model sees in its place."""

    value: str = field(repr=False)
    placeholder: str = field(repr=False)
    rules: tuple[str, ...]  # the keys of the rules that matched it
    follow: bool = False  # The value is masked wherever it appears.
    alone: bool = False  # The placeholder is restored only where it is not part of a longer word.
    # The placeholder does not keep the value's punctuation, as with one that a rule has fixed, or with a marker.
    fixed: bool = False
    # The value is a whole restored summary or line, and the placeholder is what the model wrote for it.
    phrase: bool = False

    @property
    def rule(self) -> str:
        """The key of the rule under which the pair is shown to the user."""
        return self.rules[0] if self.rules else ""

    @property
    def aligned(self) -> bool:
        """Whether each character of the placeholder stands for the one in the same place."""
        return not self.fixed and len(self.value) == len(self.placeholder)


@dataclass(slots=True)
class Edit:
    """Put `text` in place of [start, end). Where edits overlap, the lowest rank wins."""

    start: int
    end: int
    text: str = field(repr=False)
    pairs: tuple[Pair, ...]
    rank: int = 0
    encoded: bool = False  # `text` is already encoded, and so is not what the pairs hold as it stands.


def in_json(edit: Edit) -> Edit:
    """Return the edit as it has to be made inside a JSON string."""
    return edit if edit.encoded else replace(edit, text=json.dumps(edit.text, ensure_ascii=False)[1:-1])


def apply(text: str, edits: Iterable[Edit]) -> str:
    """Make the edits, which must be in order and must not overlap."""
    pieces: list[str] = []
    position = 0
    for edit in edits:
        pieces += (text[position : edit.start], edit.text)
        position = edit.end
    pieces.append(text[position:])
    return "".join(pieces)


def edits_within(edits: Sequence[Edit], start: int, end: int) -> list[Edit]:
    """Pick those of the ordered edits that start in a stretch of the text, and count their positions from its start."""
    first, last = (bisect_left(edits, at, key=attrgetter("start")) for at in (start, end))
    return [replace(edit, start=edit.start - start, end=edit.end - start) for edit in edits[first:last]]
