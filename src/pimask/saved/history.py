"""What was masked, restored and refused, for the panel and for /masking-history."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from pimask.core.edits import Pair
from pimask.core.values import preview

KEPT = 30
_PREVIEWS = 4


@dataclass(frozen=True)
class Tally:
    """One rule's share of an event."""

    key: str
    label: str
    count: int
    previews: list[tuple[str, int]] = field(repr=False)
    more: int  # distinct values past those previewed


@dataclass(frozen=True)
class Event:
    at: float
    kind: Literal["masked", "restored", "refused"]
    tallies: tuple[Tally, ...]
    where: str = ""  # the tool, and the hosts that its call names

    @property
    def count(self) -> int:
        return sum(tally.count for tally in self.tallies)


def tally(pairs: Iterable[Pair], label: Callable[[str], str]) -> tuple[Tally, ...]:
    values: dict[str, list[str]] = {}
    for pair in pairs:
        values.setdefault(pair.rule, []).append(pair.value)
    tallies = []
    for key, found in values.items():
        counts = Counter(found)
        previews = [(preview(value), count) for value, count in counts.most_common(_PREVIEWS)]
        tallies.append(Tally(key, label(key), len(found), previews, len(counts) - len(previews)))
    return tuple(tallies)
