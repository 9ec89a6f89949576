"""Puts values into a structured text so that it still parses, and holds exactly those values.

A drawn placeholder shows its value's punctuation, so the model escapes it by itself. A fixed one, a reference, and one
for a value that is mostly symbols do not. For these, the text is parsed with a plain word in each place. An escape is
right if the text then parses to the same thing, with the value where the word was. Nothing else is known of where a
place is, so every kind of string in a language is covered by the same test.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from pimask.core.edits import Edit, apply
from pimask.guards.languages import Language, Unparsable

# The characters that may be parsed for one text. Each try parses all of it.
_MOST_PARSED = 16_000_000
_FEWEST_TRIES = 8

Copied = Callable[[str], bool]


class Unescapable(Exception):
    """A value cannot be written in its place without breaking the text or changing what it says."""

    def __init__(self, language: Language) -> None:
        super().__init__(language.name)
        self.language = language


def hides_punctuation(edit: Edit) -> bool:
    """Whether the value has characters that could need an escape, and that the model could not see."""
    return not edit.encoded and any(pair.fixed for pair in edit.pairs) and not re.fullmatch(r"\w*", edit.text)


def escaped(text: str, edits: Sequence[Edit], language: Language, copied: Copied = lambda _: False) -> list[Edit]:
    """The edits, with the escapes that they need. A text that is not in the language is left to the model.

    `copied` says whether a line is one that the model was sent. A value stays as it was there, since the value itself
    may be an escaped spelling that a rule found in such a file.
    """
    risky = [index for index, edit in enumerate(edits) if hides_punctuation(edit)]
    if not risky:
        return list(edits)
    new = [index for index in risky if not copied(_line_around(text, edits, index))]
    for places in ([new] if new != risky else []) + [risky]:
        try:
            return _Fitting(text, edits, places, language).edits()
        except Unparsable:
            continue
    # A word cannot stand everywhere that a placeholder can, as in the place of a number.
    if _parses(language, text) and not _parses(language, apply(text, edits)):
        raise Unescapable(language)
    return list(edits)


def _parses(language: Language, text: str) -> bool:
    try:
        language.parse(text)
    except Unparsable:
        return False
    return True


def _line_around(text: str, edits: Sequence[Edit], index: int) -> str:
    """The restored line of one edit. A value that is alone on it could have come from anywhere, so that gives ""."""
    start, end = text.rfind("\n", 0, edits[index].start) + 1, text.find("\n", edits[index].end)
    end = len(text) if end < 0 else end
    near = edits[max(0, index - 16) : index + 16]
    inside = [replace(e, start=e.start - start, end=e.end - start) for e in near if start <= e.start and e.end <= end]
    line = apply(text[start:end], inside).strip()
    return "" if line == edits[index].text.strip() else line


class _Fitting:
    """Raises `Unparsable` if the text does not parse with a word in each of the places."""

    def __init__(self, text: str, edits: Sequence[Edit], places: list[int], language: Language) -> None:
        self._text, self._given, self._places, self._language = text, edits, places, language
        stem = "value"
        while stem in text or any(stem in edit.text for edit in edits):
            stem += "q"
        self._word = re.compile(rf"{stem}([0-9]+)x")
        self._current = list(edits)
        for index in places:
            self._current[index] = replace(edits[index], text=f"{stem}{index}x")
        self._meaning = language.parse(apply(text, self._current))
        self._filled: set[int] = set()
        self._tries_left = max(_FEWEST_TRIES, _MOST_PARSED // (len(text) + 1000))

    def edits(self) -> list[Edit]:
        """Most places in a text need the same escape, so all are tried together, and in halves if that fails."""
        pending = [self._places] if self._places else []
        while pending:
            places = pending.pop()
            if any(self._try(places, escape) for escape in (None, *self._language.escapes)):
                continue
            if len(places) > 1:
                pending += (places[: len(places) // 2], places[len(places) // 2 :])
            elif not self._try_other_layouts(places[0]):
                raise Unescapable(self._language)
        return self._current

    def _try(self, places: list[int], escape: Callable[[str], str] | None) -> bool:
        given = self._given
        return self._accept({i: replace(given[i], text=escape(given[i].text)) if escape else given[i] for i in places})

    def _try_other_layouts(self, index: int) -> bool:
        """Indents a value's lines, as in a block of YAML, or changes the quotes of a string that allows no escapes."""
        edit, text = self._given[index], self._text
        line = text[text.rfind("\n", 0, edit.start) + 1 : edit.start]
        indent = line[: len(line) - len(line.lstrip())]
        layouts = [replace(edit, text=edit.text.replace("\n", f"\n{indent}"))]
        if text[edit.start - 1 : edit.start] == text[edit.end : edit.end + 1] == "'":
            quoted = (f'"{escape(edit.text)}"' for escape in self._language.escapes)
            layouts += (replace(edit, start=edit.start - 1, end=edit.end + 1, text=each) for each in quoted)
        return any(self._accept({index: layout}) for layout in layouts)

    def _accept(self, changed: dict[int, Edit]) -> bool:
        self._tries_left -= 1
        if self._tries_left < 0:
            raise Unescapable(self._language)
        trial = [changed.get(index, edit) for index, edit in enumerate(self._current)]
        filled = self._filled | changed.keys()

        def value(word: re.Match[str]) -> str:
            return self._given[int(word[1])].text if int(word[1]) in filled else word[0]

        try:
            meaning = self._language.parse(apply(self._text, trial))
        except Unparsable:
            return False
        if meaning != [self._word.sub(value, piece) for piece in self._meaning]:
            return False
        self._current, self._filled = trial, filled
        return True
