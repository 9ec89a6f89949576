"""Cuts words into the pieces that a BERT model knows, by the WordPiece rule: the longest known piece comes first.

The `tokenizers` package does this too, but its current releases no longer say where in the text a piece stands.
"""

from __future__ import annotations

import json
import unicodedata
from collections import Counter
from pathlib import Path

from pimask.extras.names.files import TOKENIZER, TOKENIZER_CONFIG, VOCABULARY

_CONTINUED = "##"
_LONGEST_WORD = 100
_PIECES_OF_A_KNOWN_SCRIPT = 1000  # An English model has the letters of other scripts, but none of their words.


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._numbers: dict[str, int]
        if (folder / TOKENIZER).is_file():
            tokenizer = json.loads((folder / TOKENIZER).read_bytes())
            self._numbers = tokenizer["model"]["vocab"]
            self._is_uncased = (tokenizer["normalizer"] or {}).get("lowercase", False)
        else:
            pieces = (folder / VOCABULARY).read_text("utf-8").split("\n")
            self._numbers = {piece: number for number, piece in enumerate(pieces) if piece}
            self._is_uncased = json.loads((folder / TOKENIZER_CONFIG).read_bytes()).get("do_lower_case", True)
        self.first, self.last, self._unknown = (self._numbers[piece] for piece in ("[CLS]", "[SEP]", "[UNK]"))
        self._scripts = Counter(_script(piece[-1]) for piece in self._numbers)

    def __contains__(self, word: str) -> bool:
        return word in self._numbers

    def knows_script_of(self, word: str) -> bool:
        return self._scripts[_script(word[0])] >= _PIECES_OF_A_KNOWN_SCRIPT

    def pieces(self, word: str) -> list[int]:
        """At least one piece. A word with an accent that the model lacks is read without its accents."""
        word = _unaccented(word.lower()) if self._is_uncased else unicodedata.normalize("NFC", word)
        return self._cut(word) or self._cut(_unaccented(word)) or [self._unknown]

    def _cut(self, word: str) -> list[int]:
        pieces, start = [], 0
        while start < len(word) <= _LONGEST_WORD:
            mark = _CONTINUED if start else ""
            end = next((end for end in range(len(word), start, -1) if mark + word[start:end] in self._numbers), None)
            if end is None:
                return []
            pieces.append(self._numbers[mark + word[start:end]])
            start = end
        return pieces


def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]


def _unaccented(word: str) -> str:
    return "".join(part for part in unicodedata.normalize("NFD", word) if not unicodedata.combining(part))
