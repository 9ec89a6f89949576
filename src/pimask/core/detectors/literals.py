"""Finds where the value that starts at a position ends."""

from __future__ import annotations

from dataclasses import dataclass

from pimask.core.detectors.detector import Lazy

# A value is judged by its start. Only one that passes is read to its end, or a long line would be read many times.
_WINDOW = 400

_QUOTE = Lazy(r"""(?:[bBuUrRfLNE@]|u8|br|rb)?(?P<quote>\"\"\"|'''|\\{0,3}["']|`|&quot;|[“‘])""")
_CLOSING = {"“": "”", "‘": "’"}
_BODIES = {
    '"': Lazy(r'(?:[^"\\\r\n]++|\\.)*+'),
    "'": Lazy(r"(?:[^'\\\r\n]++|\\.|(?<=[^'])''(?=\w))*+"),
}
_REST_OF_LINE = Lazy(r"[^\r\n]*+")

_PRINTABLE = r"(?:(?!\\[nr\"]|</)[^\s\x00-\x1f\"`，。；、）])"
WORD = Lazy(rf"(?:(?!'(?!\w)|[;,&|]+(?:\s|$|[\w.-]+(?: \w+)?[=:])){_PRINTABLE})++")
WHOLE_WORD = Lazy(rf"(?:(?!'(?!\w)|[;,](?:\s|$)|;[\w ]+=|&&){_PRINTABLE})++")
PARAMETER = Lazy(r"""[^\s\x00-\x1f"'`&#<>;\\)，。]++""")
_PAIRS = {")": "(", "]": "[", "}": "{", ">": "<"}


@dataclass(frozen=True)
class Literal:
    start: int
    end: int
    quoted: bool


def _quoted_end(text: str, start: int, quote: str, limit: int) -> int:
    closing = _CLOSING.get(quote, quote)
    body = _BODIES.get(quote, _REST_OF_LINE).match(text, start, limit)
    end = body.end() if body else start
    if quote not in _BODIES and (found := text.find(closing, start, end)) >= 0:
        return found
    if end == limit or text.startswith(closing, end):
        return end
    # The line was cut, or what looked like an opening quote closes a string.
    word = WORD.match(text, start, limit)
    return end if word and word.end() == end and end - start >= 16 else start


def _bare_end(text: str, start: int, bare: Lazy, limit: int) -> int:
    word = bare.match(text, start, limit)
    if not word:
        return start
    value = word[0]
    for _ in range(8):
        last = value[-1:]
        if last in (",", ";", "\\") or (last in _PAIRS and value.count(last) > value.count(_PAIRS[last])):
            value = value[:-1]
        else:
            break
    return start + len(value)


def literal_at(text: str, position: int, bare: Lazy = WORD, *, whole: bool = False) -> Literal:
    """The quoted string or the word at a position, without its quotes. Unless `whole`, a long one is cut short."""
    limit = len(text) if whole else min(len(text), position + _WINDOW)
    if opening := _QUOTE.match(text, position):
        return Literal(opening.end(), _quoted_end(text, opening.end(), opening["quote"], limit), quoted=True)
    return Literal(position, _bare_end(text, position, bare, limit), quoted=False)
