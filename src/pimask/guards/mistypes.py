"""Finds what is nearly a placeholder. It cannot be restored, and must not reach a file or a command."""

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
_SHORTEST_CHOSEN = 12
_LONGEST = 512  # a longer placeholder is compared by its runs alone
_LONGEST_WATCHED = 16_384


def _drawn(pair: Pair) -> str:
    """The placeholder, with a space wherever it has punctuation or the value's own character."""
    value, placeholder = pair.value, pair.placeholder
    if not pair.aligned:
        kept = in_common(value, placeholder)
        tail = in_common(value[kept:][::-1], placeholder[kept:][::-1])
        value = value[:kept].ljust(len(placeholder) - tail, "\0") + value[len(value) - tail :]
    return "".join(c if c.isalnum() and c != real else " " for c, real in zip(placeholder, value, strict=True))


@dataclass(frozen=True)
class _Watched:
    pair: Pair
    folded: str = field(repr=False)
    drawn: str = field(repr=False)


class Mistypes:
    def __init__(self, restorer: Restorer) -> None:
        self._restorer = restorer
        self._automaton = Automaton()
        self._grams: dict[str, list[tuple[_Watched, int]]] = {}
        self._read = 0
        self._watch(restorer.aliases.values())

    def _watch(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            text = pair.placeholder
            if len(text) < (_SHORTEST_CHOSEN if pair.fixed else _SHORTEST):
                continue
            if text.startswith(MARKER_START) or IPV4.fullmatch(text) or len(text) > _LONGEST_WATCHED:
                continue
            # The parts of a URL are watched one by one. Its frame is ordinary text.
            if "://" in text and parts(pair.value):
                continue
            watched = _Watched(pair, fold(text), _drawn(pair))
            for offset in {*range(0, len(text) - _GRAM, _GRAM), len(text) - _GRAM}:
                if pair.fixed or watched.drawn.count(" ", offset, offset + _GRAM) < _GRAM - 1:
                    gram = watched.folded[offset : offset + _GRAM]
                    if gram not in self._grams:
                        self._automaton.add(gram)
                    self._grams.setdefault(gram, []).append((watched, offset))

    def find(self, text: str, restored: Iterable[Edit]) -> Pair | None:
        """The pair whose placeholder the text nearly holds, apart from where it holds one exactly."""
        issued = self._restorer.ledger.issued
        self._watch(issued[self._read :])
        self._read = len(issued)
        rest = apply(text, (Edit(edit.start, edit.end, "\0" * (edit.end - edit.start), ()) for edit in restored))
        folded = fold(rest)
        for position, _, gram in self._automaton.find(folded):
            for watched, offset in self._grams[gram]:
                if watched.pair.fixed:
                    near = _one_slip(rest, position - offset, watched.pair.placeholder)
                else:
                    near = _shares_a_run(folded, position, watched, offset) or _close(
                        folded, position - offset, watched
                    )
                if near:
                    return watched.pair
        return None


def _telling(drawn: str) -> int:
    """How many times these drawn characters are enough not to stand anywhere by chance."""
    characters = drawn.replace(" ", "")
    return len(characters) // (10 if characters.isdigit() else 7)


def _shares_a_run(text: str, position: int, watched: _Watched, offset: int) -> bool:
    after = in_common(text[position : position + 64], watched.folded[offset : offset + 64])
    before = in_common(text[max(0, position - 64) : position][::-1], watched.folded[max(0, offset - 64) : offset][::-1])
    return _telling(watched.drawn[offset - before : offset + after]) > 0


def _within(text: str, start: int, placeholder: str, slips: int) -> Iterator[str]:
    """The stretches around `start` that are so many slips from the placeholder at most."""
    from rapidfuzz.distance import OSA

    shifts = range(-slips, slips + 1)
    nearby = (text[max(0, start + left) : start + len(placeholder) + right] for left in shifts for right in shifts)
    return (near for near in nearby if OSA.distance(near, placeholder, score_cutoff=slips) <= slips)


def _close(text: str, start: int, watched: _Watched) -> bool:
    slips = min(3, _telling(watched.drawn)) if len(watched.drawn) <= _LONGEST else 0
    return slips > 0 and any(_within(text, start, watched.folded, slips))


def _one_slip(text: str, start: int, chosen: str) -> bool:
    """Words that the user chose are ordinary text when only their ends or their case differ."""
    return len(chosen) <= _LONGEST and any(
        (near[0], near[-1]) == (chosen[0], chosen[-1]) and fold(near) != fold(chosen)
        for near in _within(text, start, chosen, 1)
    )
