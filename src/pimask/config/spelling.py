"""This module guesses which name was meant by an unknown one, for messages that ask "Did you mean …?"."""

from __future__ import annotations

import re
from collections.abc import Collection

_LONGEST = 64
_NAME = re.compile(r"[A-Za-z+][A-Za-z_+-]*[46]?[A-Za-z]*")


def nearest(unknown: str, valid: Collection[str]) -> str:
    """Return the valid name that is most like the unknown one."""
    from rapidfuzz import fuzz, process

    word = unknown[:_LONGEST].lower()
    whole_word = [name for name in valid if word in name.split("-")]  # "ipv4" means "public-ipv4", not "ipv6"
    ranked = process.extract(word, whole_word or list(valid), scorer=fuzz.ratio, processor=str.lower, limit=1)
    return str(ranked[0][0])


def is_slip(unknown: str, meant: str) -> bool:
    """Say whether `unknown` is so close to a valid name that a message can quote it without showing a secret."""
    from rapidfuzz.distance import OSA

    if len(unknown) > _LONGEST or not _NAME.fullmatch(unknown):
        return False
    return OSA.distance(unknown.lower(), meant.lower()) <= (1 if len(meant) < 6 else 2)
