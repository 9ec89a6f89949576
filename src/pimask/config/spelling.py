"""The known name that an unknown one was probably meant to be."""

from __future__ import annotations

import re
from collections.abc import Collection

_LONGEST = 64
_NAME = re.compile(r"[A-Za-z+][A-Za-z_+-]*[46]?[A-Za-z]*")


def nearest(unknown: str, known: Collection[str]) -> str:
    from rapidfuzz import fuzz, process

    word = unknown[:_LONGEST].lower()
    whole_word = [name for name in known if word in name.split("-")]  # "ipv4" means "public-ipv4", not "ipv6"
    ranked = process.extract(word, whole_word or list(known), scorer=fuzz.ratio, processor=str.lower, limit=1)
    return str(ranked[0][0])


def is_slip(unknown: str, meant: str) -> bool:
    """Whether `unknown` is so close to a public name that showing it cannot show a pasted secret."""
    from rapidfuzz.distance import OSA

    if len(unknown) > _LONGEST or not _NAME.fullmatch(unknown):
        return False
    return OSA.distance(unknown.lower(), meant.lower()) <= (1 if len(meant) < 6 else 2)
