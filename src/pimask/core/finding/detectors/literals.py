"""Finds where a quoted or unquoted value ends, so that all detectors agree on its extent."""

from __future__ import annotations

from pimask.core.finding.detectors.detector import Lazy

# A value is judged by its start. Only one that passes is read to its end, or a long line would be read many times.
WINDOW = 200

# Matches an opening quote of any kind, escaped or not, with a string prefix such as Python's `b`.
QUOTE = r"""(?:[bBuUrRfLNE@]|u8|br|rb)?(?P<quote>\"\"\"|'''|\\{0,3}["']|`|&quot;|[“‘])"""
_QUOTE = Lazy(QUOTE)
_CLOSING = {"“": "”", "‘": "’"}
_BODIES = {
    '"': Lazy(r'(?:[^"\\\r\n]++|\\.)*+'),
    "'": Lazy(r"(?:[^'\\\r\n]++|\\.|(?<=[^'])''(?=\w))*+"),
}
_REST_OF_LINE = Lazy(r"[^\r\n]*+")


def _word(stops: str) -> Lazy:
    """Build a pattern for an unquoted value, which ends at white space, a closing quote or tag, or any of `stops`."""
    return Lazy(rf"""(?:[\w+/=.-]++|(?!\\[nr"']|</|["'`](?!\w)|{stops})[^\s\x00-\x1f，。；、）])++""")


# An unquoted value among other things. It ends at a separator that the next `name=` or a space follows.
WORD = _word(r"""["`]|&&|[;,&|]++(?:\s|$|["']|[\w.-]{1,40}+(?: \w+)?[=:](?!=|\s|$))""")
# An unquoted value that has its line or argument to itself, and so may hold more punctuation.
WHOLE_WORD = _word(r"[;,](?:\s|$)|;[A-Za-z ]{2,30}=|&&(?:\s|$)")
# These three match a value in a query string, in a connection string and in an XML element.
PARAMETER = Lazy(r"""[^\s\x00-\x1f"'`&#<>;\\)，。]++""")
FIELD = Lazy(r"""[^\x00-\x1f"'`;<\\]++""")
ELEMENT = Lazy(r"[^\x00-\x1f<\]]++(?<! )")
_OPENERS = {")": "(", "]": "[", "}": "{", ">": "<"}


def _quoted_end(text: str, start: int, quote: str, limit: int) -> int:
    closing = _CLOSING.get(quote, quote)
    if quote not in _BODIES and (found := text.find(closing, start, limit)) >= 0:
        limit = found
    body = _BODIES.get(quote, _REST_OF_LINE).match(text, start, limit)
    end = body.end() if body else start
    if end - start > WINDOW // 2 or text.startswith(closing, end):
        return end
    # The line was cut, or what looked like an opening quote closes a string.
    word = WORD.match(text, start, limit)
    return end if word and word.end() == end and end - start >= 16 else start


def _bare_end(text: str, start: int, bare: Lazy, limit: int) -> int:
    """Find the end of an unquoted value, without trailing separators or brackets that it did not open."""
    word = bare.match(text, start, limit)
    if not word:
        return start
    value = word[0]
    if bare is WHOLE_WORD and not value.rstrip(")]}>:").replace(".", "").isidentifier():
        return word.end()
    for _ in range(8):
        last = value[-1:]
        if last not in (",", ";", "\\") and not (last in _OPENERS and value.count(last) > value.count(_OPENERS[last])):
            break
        value = value[:-1]
    return start + len(value)


def literal_at(text: str, position: int, bare: Lazy = WORD, *, whole: bool = False) -> tuple[int, int]:
    """The span of the word at a position, or of a quoted string's content. Unless `whole`, a long one is cut short."""
    limit = len(text) if whole else min(len(text), position + WINDOW)
    if opening := _QUOTE.match(text, position):
        return opening.end(), _quoted_end(text, opening.end(), opening["quote"], limit)
    return position, _bare_end(text, position, bare, limit)
