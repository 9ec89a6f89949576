"""This module gives each word of a name one coined word, which it keeps in every case and in every name.

Nothing is saved for this: what a word has already is read from the ledger's pairs.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence

from pimask.core.edits import Pair
from pimask.core.placeholders.keys import ConversationKey
from pimask.core.placeholders.odds import Odds
from pimask.core.placeholders.sent import Sent
from pimask.core.placeholders.shapes.scramble import scramble
from pimask.core.placeholders.shapes.syllables import Script, looks_coined, script_of
from pimask.core.text.words import NAME, WORD, word_key

IsFree = Callable[[str, str], bool]  # This tells whether a placeholder may be issued for a value.


def _cased(coined: str, like: str) -> str:
    if like.islower():
        return coined.lower()
    return coined.upper() if like.isupper() and len(like) > 1 else coined.capitalize()


def _key(word: str) -> str:
    return word_key(word if word.isascii() else unicodedata.normalize("NFC", word))


class Coiner:
    def __init__(self, key: ConversationKey, issued: Sequence[Pair], odds: Odds, sent: Sent, is_free: IsFree) -> None:
        self._key, self._issued, self._odds, self._sent, self._is_free = key, issued, odds, sent, is_free
        self._read = 0
        self._by_word: dict[str, str] = {}
        self._taken: set[str] = set()  # A coined word restores in any case, so it has to be free in every case.
        self._lengths: dict[tuple[Script, str, bool], int] = {}  # No shorter word will do again.

    def coin(self, word: str, ending: str = "", inside_words: bool = False) -> str:
        """Return the placeholder for a word. It keeps `ending`, and may have to be fit to restore inside words."""
        self._catch_up()
        key = _key(word)
        if (known := self._by_word.get(key)) and self._is_free(text := _cased(known, word), word):
            return text
        attempt = 0
        while True:
            drawn = self._draw(word, f"word:{attempt}:{key}", ending, inside_words)
            text = _cased(drawn, word)
            if word_key(drawn) not in self._taken and self._is_free(text, word) and not self._sent.holds_word(drawn):
                return text
            attempt += 1

    def _catch_up(self) -> None:
        for pair in self._issued[self._read :]:
            if not pair.fixed and (pair.value.isalnum() or WORD.fullmatch(pair.value)):
                self._taken.add(word_key(pair.placeholder))
                # The user in an e-mail address is often a name, but its placeholder cannot be pronounced.
                is_user = pair.value.islower() and not looks_coined(pair.placeholder) and NAME not in pair.rules
                if (pair.placeholder.isalpha() or WORD.fullmatch(pair.placeholder)) and not is_user:
                    self._by_word.setdefault(_key(pair.value), pair.placeholder)
        self._read = len(self._issued)

    def _draw(self, word: str, subject: str, ending: str, inside_words: bool) -> str:
        enough = self._odds.safe_inside_words if inside_words else self._odds.long_enough
        script = script_of(word)
        if script is None:
            return scramble(self._key, word, subject, grow=True, enough=enough)
        length = self._lengths.get((script, ending, inside_words), script.shortest)
        while not enough(script.letter * length + ending, script.choices(length)):
            length += 1
        self._lengths[script, ending, inside_words] = length
        return script.word(length, int.from_bytes(self._key.draw(subject, 24), "big")) + ending
