"""Finds text that is nearly a placeholder. It cannot be restored, so it must not reach a file or a command.

Each placeholder is indexed by its grams, which are pieces of four characters. Where a text holds a gram, the text
around it is compared with the whole placeholder.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pimask.core.edits import Edit, Pair, apply
from pimask.core.placeholders.references import MARKER_START
from pimask.core.placeholders.shapes.parts import parts
from pimask.core.restoring.restorer import Restorer
from pimask.core.text.automaton import Automaton
from pimask.core.values import IPV4, fold, in_common

_GRAM = 4
_SHORTEST = 8  # under this, a near miss is as likely another word
_SHORTEST_FIXED = 12
_LONGEST = 512  # a longer placeholder is compared by its runs alone
_LONGEST_INDEXED = 16_384


def _drawn(pair: Pair) -> str:
    """Return the placeholder's randomly drawn characters, with a space for each that it shares with the value."""
    value, placeholder = pair.value, pair.placeholder
    if not pair.aligned:
        kept = in_common(value, placeholder)
        tail = in_common(value[kept:][::-1], placeholder[kept:][::-1])
        value = value[:kept].ljust(len(placeholder) - tail, "\0") + value[len(value) - tail :]
    return "".join(c if c.isalnum() and c != real else " " for c, real in zip(placeholder, value, strict=True))


@dataclass(frozen=True)
class _Indexed:
    pair: Pair
    folded: str = field(repr=False)
    drawn: str = field(repr=False)


class Mistypes:
    def __init__(self, restorer: Restorer) -> None:
        self._restorer = restorer
        self._automaton = Automaton()
        self._grams: dict[str, list[tuple[_Indexed, int]]] = {}
        self._read = 0
        self._index(restorer.fixed.values())

    def _index(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            text = pair.placeholder
            if len(text) < (_SHORTEST_FIXED if pair.fixed else _SHORTEST):
                continue
            if text.startswith(MARKER_START) or IPV4.fullmatch(text) or len(text) > _LONGEST_INDEXED:
                continue
            # The parts of a URL are indexed one by one. Its frame is ordinary text.
            if "://" in text and parts(pair.value):
                continue
            indexed = _Indexed(pair, fold(text), _drawn(pair))
            for offset in {*range(0, len(text) - _GRAM, _GRAM), len(text) - _GRAM}:
                if pair.fixed or indexed.drawn.count(" ", offset, offset + _GRAM) < _GRAM - 1:
                    gram = indexed.folded[offset : offset + _GRAM]
                    if gram not in self._grams:
                        self._automaton.add(gram)
                    self._grams.setdefault(gram, []).append((indexed, offset))

    def find(self, text: str, restored: Iterable[Edit]) -> Pair | None:
        """Return the pair whose placeholder the text nearly holds. The exact copies in `restored` are ignored."""
        issued = self._restorer.ledger.issued
        self._index(issued[self._read :])
        self._read = len(issued)
        rest = apply(text, (Edit(edit.start, edit.end, "\0" * (edit.end - edit.start), ()) for edit in restored))
        folded = fold(rest)
        for position, _, gram in self._automaton.find(folded):
            for indexed, offset in self._grams[gram]:
                if indexed.pair.fixed:
                    near = _one_slip(rest, position - offset, indexed.pair.placeholder)
                else:
                    near = _shares_a_run(folded, position, indexed, offset) or _close(
                        folded, position - offset, indexed
                    )
                if near:
                    return indexed.pair
        return None


def _telling(drawn: str) -> int:
    """Measure the evidence in drawn characters, in units of 7 characters or 10 digits. One unit is beyond chance."""
    characters = drawn.replace(" ", "")
    return len(characters) // (10 if characters.isdigit() else 7)


def _shares_a_run(text: str, position: int, indexed: _Indexed, offset: int) -> bool:
    """Whether the text around a gram agrees with the placeholder for longer than chance would explain."""
    after = in_common(text[position : position + 64], indexed.folded[offset : offset + 64])
    before = in_common(text[max(0, position - 64) : position][::-1], indexed.folded[max(0, offset - 64) : offset][::-1])
    return _telling(indexed.drawn[offset - before : offset + after]) > 0


def _within(text: str, start: int, placeholder: str, slips: int) -> Iterator[str]:
    """Yield the stretches around `start` that differ from the placeholder by at most `slips` typing errors."""
    from rapidfuzz.distance import OSA

    shifts = range(-slips, slips + 1)
    nearby = (text[max(0, start + left) : start + len(placeholder) + right] for left in shifts for right in shifts)
    return (near for near in nearby if OSA.distance(near, placeholder, score_cutoff=slips) <= slips)


def _close(text: str, start: int, indexed: _Indexed) -> bool:
    """Whether the text is a few typing errors from the placeholder. A longer placeholder is allowed more."""
    slips = min(3, _telling(indexed.drawn)) if len(indexed.drawn) <= _LONGEST else 0
    return slips > 0 and any(_within(text, start, indexed.folded, slips))


def _one_slip(text: str, start: int, fixed: str) -> bool:
    """Whether the text is one typing error from a fixed placeholder.

    A fixed placeholder is made of ordinary words, so a difference at either end or in case does not count.
    """
    return len(fixed) <= _LONGEST and any(
        (near[0], near[-1]) == (fixed[0], fixed[-1]) and fold(near) != fold(fixed)
        for near in _within(text, start, fixed, 1)
    )
