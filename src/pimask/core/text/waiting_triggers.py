"""This module puts off making a string's triggers until a text could hold one of them.

A short string has seven triggers or more, and few are ever seen. While there are many strings and little text, it is
cheaper to decode the whole text blindly, and to make triggers only for the strings whose clue shows in the result.
"""

from __future__ import annotations

import re
from binascii import a2b_base64, a2b_hex
from collections.abc import Iterable
from functools import lru_cache
from string import ascii_letters, digits, hexdigits

from pimask.core.text.forms.blocks import ALWAYS_SIGNALLED, has_triggers

# A clue is a string's second to fourth character. Each trigger encodes those in full, unlike the first and the last.
_CLUE = slice(1, 4)
_CLUE_LENGTH = _CLUE.stop - _CLUE.start
_LETTERS_AND_DIGITS = re.compile(f"[A-Za-z0-9]{{{_CLUE_LENGTH},}}")
_CHARACTERS_PER_STRING = 200  # Decoding so many characters costs as much as making and indexing one string's triggers.
_STANDARD = bytes.maketrans(b"-_", b"+/")
_NOT_BASE64 = bytes(byte for byte in range(256) if chr(byte) not in ascii_letters + digits + "+/-_")
_NOT_HEX = bytes(byte for byte in range(256) if chr(byte) not in hexdigits)


@lru_cache(maxsize=1)  # Several lexicons read a text one after the other.
def _clues_in(text: str) -> set[str]:
    """Read the text as base64 and as hex at every alignment, and return each clue that this gives."""
    narrow = text.encode("ascii", "ignore")
    base64, hexadecimal = narrow.translate(_STANDARD, _NOT_BASE64), narrow.translate(None, _NOT_HEX)
    decoded = [a2b_base64(_filled(base64, shift, 4)) for shift in range(4)]
    decoded += [a2b_hex(_filled(hexadecimal, shift, 2)) for shift in range(2)]
    runs = set(_LETTERS_AND_DIGITS.findall(b" ".join(decoded).decode("latin-1")))
    return {run[at : at + _CLUE_LENGTH] for run in runs for at in range(len(run) - _CLUE_LENGTH + 1)}


def _filled(symbols: bytes, shift: int, group: int) -> bytes:
    """Shift the symbols by so many places, and fill the first and the last group."""
    return b"A" * shift + symbols + b"A" * (-(shift + len(symbols)) % group)


class WaitingTriggers:
    """The strings whose triggers have not been made yet."""

    def __init__(self) -> None:
        self._by_clue: dict[str, list[str]] = {}  # The strings that have no clue are under "".
        self._budget = 0  # how many more characters are worth decoding for their sake

    def add(self, strings: Iterable[str]) -> None:
        unsignalled = [string for string in strings if len(string) < ALWAYS_SIGNALLED or not string.isascii()]
        for string in filter(has_triggers, unsignalled):
            clue = string[_CLUE]
            self._by_clue.setdefault(clue if string.isascii() and clue.isalnum() else "", []).append(string)
            self._budget += _CHARACTERS_PER_STRING

    def take(self, text: str) -> list[str]:
        """Hand over every string of which the text could hold a trigger, or all once waiting no longer pays."""
        if not self._by_clue:
            return []
        self._budget -= max(len(text), _CHARACTERS_PER_STRING)
        clues = ["", *sorted(_clues_in(text))] if self._budget > 0 else list(self._by_clue)
        taken = [string for clue in clues for string in self._by_clue.pop(clue, ())]
        self._budget = max(0, self._budget - _CHARACTERS_PER_STRING * len(taken))
        return taken
