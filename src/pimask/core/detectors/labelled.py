"""Reads the value that follows a label, and judges it by the label's kind."""

from __future__ import annotations

from pimask.core.detectors.detector import Lazy, Spans
from pimask.core.detectors.literals import WORD, literal_at
from pimask.core.detectors.names import Kind
from pimask.core.detectors.values import Setting, is_secret

_SCHEME = Lazy(r"(?i)(?:bearer|basic|token|bot|digest|apikey|api-key|key|ssws|oauth|splunk|negotiate|ntlm) +(?=\S+$)")
_JOINED_CODE = Lazy(r"\s*[+.,%&|]\s|\s*[+,;)\]}]\s*[\w$(]*\s*[+(=:,]|\+[\w.]+\+$|\s")


def secret_at(
    text: str, position: int, kind: Kind, setting: Setting = Setting.PLAIN, name: str = "", bare: Lazy = WORD
) -> Spans:
    """The span of the value at a position, if it is a secret. `setting` holds if the value has no quotes."""
    literal = literal_at(text, position, bare)
    start, value = literal.start, text[literal.start : literal.end]
    if literal.quoted:
        setting = Setting.QUOTED
        if _JOINED_CODE.match(value):
            return ()
        if scheme := _SCHEME.match(value):
            start, value, kind = start + scheme.end(), value[scheme.end() :], Kind.TOKEN
    if not is_secret(kind, value, setting, name):
        return ()
    return ((start, literal_at(text, position, bare, whole=True).end),)
