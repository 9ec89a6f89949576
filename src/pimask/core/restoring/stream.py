"""Restores a reply as it arrives. Any way of cutting the reply into deltas gives the same text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pimask.core.edits import apply, in_json
from pimask.core.restoring.restorer import Restorer
from pimask.core.text.forms.lists import BYTE
from pimask.core.text.forms.rows import MARGIN, OFFSET
from pimask.core.values import fold

# A text may be cut after white space, or after a character of a script that is written without it.
_WIDE = "\u0e00-\u0eff\u3000-\u303f\u3400-\u9fff\uff0c"
_CUT = re.compile(rf"[\s{_WIDE}]")
_TAIL = re.compile(r"([^\W_]{1,4})[\W_]*\Z")
_GOES_ON = re.compile(r"(?:[\w+/-]{40}[ \t]*\r?\n[ \t]*|[\w+/-]{40}\s|(?<![\w])(?:[0-9a-fA-F]{2}){1,2}\s+|\\\s)\Z")
_HEX_DUMP = re.compile("[0-9]")
_IN_A_LIST = re.compile(rf"(?:\b|\\n){BYTE}(?:,(?:\s|\\[nrt])*| {{1,3}})\Z", re.ASCII)
_CELL = r"(?:   \S|  \S\S| [0-9a-z]{3})"
_AFTER_OFFSET = rf"{MARGIN}{OFFSET} +(?:[0-9a-fA-F]{{2}}|\S{{1,3}} |\Z)"
_ROW = re.compile(rf"{_AFTER_OFFSET}| *{_CELL} *(?:{_CELL}|\Z)|{MARGIN}[ \t]\Z|\*\Z")
_BEHIND = 96


def _is_row(line: str) -> bool:
    """Whether the line may be, or become, a row of a byte dump. A dump is held back to its end."""
    return len(line) < _BEHIND - 1 and _ROW.match(line) is not None


def _tails(placeholder: str) -> Iterator[str]:
    """The last few letters before each place where the placeholder could be cut. Escapes do not change them."""
    for cut in () if _is_row(placeholder) else _CUT.finditer(placeholder):
        tail = _TAIL.search(placeholder, max(0, cut.end() - _BEHIND), cut.end())
        yield fold(tail[1]) if tail else ""


class Cuts:
    """Where a reply can be cut without parting a placeholder."""

    def __init__(self, restorer: Restorer) -> None:
        self.restorer = restorer
        self._tails = {tail for placeholder in restorer.aliases for tail in _tails(placeholder)}
        self._read = 0

    def last(self, text: str, first: int) -> int:
        """The last safe cut after position `first`, or 0."""
        issued = self.restorer.ledger.issued
        self._tails.update(tail for pair in issued[self._read :] for tail in _tails(pair.placeholder))
        self._read = len(issued)
        cuts = [cut.end() for cut in _CUT.finditer(text, first)]
        return next((cut for cut in reversed(cuts) if self._safe(text[max(0, cut - _BEHIND) : cut])), 0)

    def _safe(self, behind: str) -> bool:
        if (block := _GOES_ON.search(behind)) and (
            len(block[0]) > 40 or "\\" in block[0] or _HEX_DUMP.search(block[0])
        ):
            return False
        if _is_row(behind.removesuffix("\n").rpartition("\n")[2]) or _IN_A_LIST.search(behind):
            return False
        tail = fold(match[1]) if self._tails and (match := _TAIL.search(behind)) else ""
        return not any(tail[at:] in self._tails for at in range(len(tail) + 1))


class Stream:
    """One block of a reply. It holds back the last word, which could be a placeholder in any encoding."""

    def __init__(self, cuts: Cuts, *, in_json: bool = False) -> None:
        self._cuts, self._in_json = cuts, in_json
        self._held: list[str] = []
        self._behind = ""

    def feed(self, delta: str) -> str:
        if self._cuts.restorer.idle and not self._held:
            return delta
        window = self._behind + delta
        cut = self._cuts.last(window, len(self._behind)) - len(self._behind)
        self._behind = window[-_BEHIND:]
        if cut <= 0:
            self._held.append(delta)
            return ""
        ready, self._held = "".join(self._held) + delta[:cut], [delta[cut:]]
        return self._restore(ready)

    def flush(self) -> str:
        ready, self._held = "".join(self._held), []
        return self._restore(ready)

    def _restore(self, text: str) -> str:
        edits = self._cuts.restorer.edits(text)
        return apply(text, map(in_json, edits) if self._in_json else edits)
