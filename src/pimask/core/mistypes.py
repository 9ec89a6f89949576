"""Finds what is nearly a placeholder. It cannot be restored, and must not reach a file or a command."""

from __future__ import annotations

from collections.abc import Iterable

from pimask.core.automaton import Automaton
from pimask.core.edits import Edit, Pair, apply
from pimask.core.references import MARKER_START
from pimask.core.restore import Restorer
from pimask.core.values import IPV4, fold

_GRAM = 4
_SHORTEST = 8  # under this, a near miss is as likely another word
_SHORTEST_CHOSEN = 12
_LONGEST = 512  # a longer placeholder is compared by its runs alone


def _in_common(first: str, second: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def _invented(pair: Pair, start: int, end: int) -> str:
    """The characters of a stretch of the placeholder that were drawn, and are not the value's or punctuation."""
    kept = _in_common(pair.value, pair.placeholder)
    value = pair.value
    if not pair.aligned:
        tail = _in_common(pair.value[kept:][::-1], pair.placeholder[kept:][::-1])
        value = value[:kept].ljust(len(pair.placeholder) - tail, "\0") + value[len(value) - tail :]
    return "".join(
        c for at, c in enumerate(pair.placeholder[start:end], start) if c.isalnum() and value[at : at + 1] != c
    )


class Mistypes:
    def __init__(self, restorer: Restorer) -> None:
        self._restorer = restorer
        self._automaton = Automaton()
        self._grams: dict[str, list[tuple[Pair, str, int]]] = {}
        self._read = 0
        self._watch(restorer.aliases.values())

    def _watch(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            text = pair.placeholder
            if len(text) < (_SHORTEST_CHOSEN if pair.fixed else _SHORTEST):
                continue
            # The parts of a URL are watched one by one. Its frame is ordinary text.
            if text.startswith(MARKER_START) or IPV4.fullmatch(text) or ("://" in text and not pair.aligned):
                continue
            folded = fold(text)
            for offset in {*range(0, len(text) - _GRAM, _GRAM), len(text) - _GRAM}:
                if pair.fixed or len(_invented(pair, offset, offset + _GRAM)) > 1:
                    gram = folded[offset : offset + _GRAM]
                    if gram not in self._grams:
                        self._automaton.add(gram)
                    self._grams.setdefault(gram, []).append((pair, folded, offset))

    def find(self, text: str, restored: Iterable[Edit]) -> Pair | None:
        """The pair whose placeholder the text nearly holds, apart from where it holds one exactly."""
        issued = self._restorer.ledger.issued
        self._watch(issued[self._read :])
        self._read = len(issued)
        rest = apply(text, (Edit(edit.start, edit.end, "\0" * (edit.end - edit.start), ()) for edit in restored))
        folded = fold(rest)
        for position, _, gram in self._automaton.find(folded):
            for pair, placeholder, offset in self._grams[gram]:
                if _shares_a_run(folded, position, pair, placeholder, offset) or _is_close(
                    rest if pair.fixed else folded,
                    position - offset,
                    pair.placeholder if pair.fixed else placeholder,
                    pair,
                ):
                    return pair
        return None


def _shares_a_run(text: str, position: int, pair: Pair, placeholder: str, offset: int) -> bool:
    if pair.fixed:
        return False
    after = _in_common(text[position : position + 64], placeholder[offset : offset + 64])
    before = _in_common(text[max(0, position - 64) : position][::-1], placeholder[:offset][:-65:-1])
    run = _invented(pair, offset - before, offset + after)
    return len(run) >= (10 if run.isdigit() else 7)


def _is_close(text: str, start: int, placeholder: str, pair: Pair) -> bool:
    from rapidfuzz.distance import OSA

    size = len(placeholder)
    drawn = _invented(pair, 0, size) if size <= _LONGEST else ""
    slips = 1 if pair.fixed else min(3, len(drawn) // (10 if drawn.isdigit() else 7))
    if not slips:
        return False
    shifts = range(-slips, slips + 1)
    nearby = (text[max(0, start + left) : start + size + right] for left in shifts for right in shifts)
    if pair.fixed:
        # Words that the user chose are ordinary text when only their end or their case differs.
        nearby = (near for near in nearby if near[:1] == placeholder[0] and near[-1] == placeholder[-1])
        return any(fold(near) != fold(placeholder) and OSA.distance(near, placeholder) == 1 for near in nearby)
    return any(OSA.distance(near, placeholder, score_cutoff=slips) <= slips for near in nearby)
