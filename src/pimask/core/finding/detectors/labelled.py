"""Reads the value that follows a label and judges it by the label's kind, for every detector that works by context."""

from __future__ import annotations

from pimask.core.finding.detectors.detector import Lazy, Match, Spans
from pimask.core.finding.detectors.literals import WINDOW, WORD, literal_at
from pimask.core.finding.detectors.names import Kind
from pimask.core.finding.detectors.values import Setting, is_secret

# Matches the authentication scheme in a value such as `Bearer abc`, which is not part of the secret.
_SCHEME = Lazy(r"(?i:bearer|basic|token|bot|digest|apikey|api-key|key|ssws|oauth|splunk|negotiate|ntlm) +(?=\S*$)")

# In `"password=" + value + "&x"`, the quote after the label ends a string, and code follows.
_BETWEEN_STRINGS = Lazy(r"\s|[+,;.)\]}]\s|[+,;)\]}][\w$.()\[\]]*+\s*(?:[+=:,]|$)|\+[\w$.]++[);,+]|\.\$|[)\]}][;,.)\]}]")


def secret_at(
    text: str, position: int, kind: Kind, setting: Setting = Setting.PLAIN, name: str = "", bare: Lazy = WORD
) -> Spans:
    """Return the span of the value at a position, if it is a secret. `bare` says how far an unquoted value runs."""
    start, end = literal_at(text, position, bare)
    if end - start < 4:
        return ()
    value = text[start:end]
    if start > position:
        if _BETWEEN_STRINGS.match(value):
            return ()
        if setting is not Setting.GUESS:
            setting = Setting.QUOTED
        if scheme := _SCHEME.match(value):
            start, value, kind = start + scheme.end(), value[scheme.end() :], Kind.TOKEN
    if not is_secret(kind, value, setting, name):
        return ()
    if end - position > WINDOW // 2:
        end = literal_at(text, position, bare, whole=True)[1]
    return ((start, end),)


def password_follows(match: Match) -> Spans:
    return secret_at(match.string, match.end(), Kind.PASSWORD, name="password")


def password_may_follow(match: Match) -> Spans:
    return secret_at(match.string, match.end(), Kind.PASSWORD, Setting.GUESS)
