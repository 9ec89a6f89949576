"""Changes to a text, as data, and the one function that makes them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace


@dataclass(slots=True)
class Pair:
    """A value and what the model sees in its place."""

    value: str = field(repr=False)
    placeholder: str = field(repr=False)
    rules: tuple[str, ...]  # the keys of the rules that matched it
    follow: bool = False  # masked wherever it appears
    alone: bool = False  # restored only where it is not part of a longer word
    fixed: bool = False  # the placeholder does not have the value's punctuation: the user's choice, or a marker
    phrase: bool = (
        False  # a restored summary or line, and what the model wrote; the placeholders in it restore by themselves
    )

    @property
    def rule(self) -> str:
        """The key of the rule that it is shown under."""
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
    encoded: bool = False  # `text` is another form of what the pairs hold


def in_json(edit: Edit) -> Edit:
    """The edit as it has to be made inside a JSON string."""
    return edit if edit.encoded else replace(edit, text=json.dumps(edit.text, ensure_ascii=False)[1:-1])


def apply(text: str, edits: Iterable[Edit]) -> str:
    """Edits must be in order and must not overlap."""
    pieces: list[str] = []
    position = 0
    for edit in edits:
        pieces += (text[position : edit.start], edit.text)
        position = edit.end
    pieces.append(text[position:])
    return "".join(pieces)
