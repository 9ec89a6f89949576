"""The known name that an unknown one was probably meant to be."""

from __future__ import annotations

import re
from collections.abc import Collection

_LONGEST = 64
_NAME = re.compile(r"[A-Za-z+][A-Za-z_+-]*[46]?[A-Za-z]*")


def nearest(unknown: str, known: Collection[str]) -> str:
    from rapidfuzz import fuzz, process

    # The first finds "github" in "github-pat", and the second tells its equal scores apart.
    word = unknown[:_LONGEST].lower()
    close = process.extract(word, list(known), scorer=fuzz.WRatio, processor=str.lower)
    return max(close, key=lambda match: match[1] + 2 * fuzz.ratio(word, match[0].lower()))[0]


def is_slip(unknown: str, meant: str) -> bool:
    """Whether `unknown` is so close to a public name that showing it cannot show a pasted secret."""
    from rapidfuzz.distance import OSA

    if len(unknown) > _LONGEST or not _NAME.fullmatch(unknown):
        return False
    return OSA.distance(unknown.lower(), meant.lower()) <= (1 if len(meant) < 6 else 2)
