"""This module defines the parts of a diagnostic's text, and picks the language in which it is shown."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

Language = Literal["en", "zh"]


class Wording(NamedTuple):
    """A problem's reason and action, in English and in Chinese. Each text may use {hint} and {field}."""

    reason: str
    action: str
    reason_zh: str
    action_zh: str


def language(env: Mapping[str, str], runtime_locale: str = "") -> Language:
    names = ("PI_PROTECTER_LANG", "LC_ALL", "LC_MESSAGES", "LANG", "LANGUAGE")
    locale = next((env[name] for name in names if env.get(name)), runtime_locale)
    return "zh" if locale.lower().startswith("zh") else "en"
