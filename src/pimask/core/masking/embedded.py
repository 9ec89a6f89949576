"""This module makes a short placeholder restore where it is sent inside a longer word.

Such a placeholder restores only where it stands alone. If it were restored inside every word from then on, it would be
found in the model's timestamps and checksums. So the whole word gets a pair. So does a name with a letter beside it,
which would otherwise be restored as the initial of another word.
"""

from __future__ import annotations

import re
from itertools import pairwise
from string import ascii_letters, digits

from pimask.core.edits import Edit, Pair
from pimask.core.placeholders.believable import is_coined
from pimask.core.placeholders.ledger import Ledger
from pimask.core.placeholders.odds import LONGEST_WORD
from pimask.core.restoring.restorer import stands_alone
from pimask.core.values import IPV4

_APART = frozenset(["", *" \t\r\n,;:=/()[]<>\"'"])
_WORD = re.compile(r"[A-Za-z0-9]*")
_LETTER_AFTER = re.compile(r"(?:,? (?![a-z])|[._-])[^\W\d_](?![^\W_])")
_LETTER_BEFORE = re.compile(r"(?<=(?<![^\W_])[^\W\d_][ ._-])(?<!a )")


def enter_embedded(ledger: Ledger, text: str, edits: list[Edit]) -> None:
    """Enter what is needed to restore those of the settled edits that do not stand alone.

    Two edits that touch count as one word, since the neighbouring placeholder may begin or end with anything.
    """
    joints = {first.end for first, second in pairwise(edits) if first.end == second.start}
    for index, edit in enumerate(edits):
        start, end = edit.start, edit.end
        if _LETTER_AFTER.match(text, end) or _LETTER_BEFORE.match(text, start):
            _enter_with_letter(ledger, text, edits, index)
        touches = start in joints or end in joints
        if not touches and text[start - 1 : start] in _APART and text[end : end + 1] in _APART:
            continue  # Most edits stand between spaces or brackets, which is quicker to see than the test below.
        if (pair := ledger.by_placeholder.get(edit.text)) and pair.alone:
            before = text[max(0, start - 2) : start]
            around = before + edit.text + text[end : end + 2]
            if touches or not stands_alone(around, len(before), len(before) + len(edit.text)):
                word = _word(text, edits, index, pair)
                if word is None or ledger.enter(word).value != word.value:
                    ledger.unbind(pair)


def _enter_with_letter(ledger: Ledger, text: str, edits: list[Edit], index: int) -> None:
    edit = edits[index]
    if not (pair := ledger.by_placeholder.get(edit.text)) or not is_coined(pair):
        return
    start = edit.start - 2 if _LETTER_BEFORE.match(text, edit.start) else edit.start
    end = after.end() if (after := _LETTER_AFTER.match(text, edit.end)) else edit.end
    # A letter that has an edit is a real initial.
    start = edit.start if index and edits[index - 1].end > start else start
    end = edit.end if index + 1 < len(edits) and edits[index + 1].start < end else end
    ledger.enter(
        Pair(text[start:end], text[start : edit.start] + edit.text + text[edit.end : end], pair.rules, alone=True)
    )


def _word(text: str, edits: list[Edit], index: int, pair: Pair) -> Pair | None:
    """Make the pair of the word around an edit.

    There is none for a fixed placeholder, an address or an encoded stretch, which ordinary words do not hold by
    chance, nor for a word that is overlong or holds another edit.
    """
    edit = edits[index]
    if pair.fixed or edit.encoded or IPV4.fullmatch(edit.text):
        return None
    start = max(0, edit.start - LONGEST_WORD)
    start += len(text[start : edit.start].rstrip(ascii_letters + digits))
    end = match.end() if (match := _WORD.match(text, edit.end, edit.end + LONGEST_WORD)) else edit.end
    shared = (index > 0 and edits[index - 1].end >= start) or (index + 1 < len(edits) and edits[index + 1].start <= end)
    if shared or LONGEST_WORD in (edit.start - start, end - edit.end):
        return None
    return Pair(text[start:end], text[start : edit.start] + edit.text + text[edit.end : end], pair.rules, alone=True)
