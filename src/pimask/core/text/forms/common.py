"""What the views share."""

from __future__ import annotations

import re

try:
    import re2 as linear
except ImportError:
    linear = re

__all__ = ["GAP", "as_bytes", "as_text", "linear", "readable"]

GAP = "\n\0\n"  # in a view, between pieces that were not neighbours
_UNREADABLE = re.compile("[\udc80-\udcff]")


def as_text(data: bytes) -> str:
    """Bytes that are not UTF-8 are kept, for `as_bytes` to give back."""
    return data.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def readable(text: str) -> str:
    """With a NUL for each byte that is not UTF-8."""
    return _UNREADABLE.sub("\0", text)
