"""This module derives keys from the machine key.

Saved sessions and stores depend on every constant here, so none of them may change.
"""

from __future__ import annotations

import hashlib
import hmac
from collections.abc import Callable
from functools import lru_cache

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF


def derive(machine_key: bytes, salt: bytes, purpose: str) -> bytes:
    return HKDF(SHA256(), 32, salt, f"pimask/1/{purpose}".encode()).derive(machine_key)


class ConversationKey:
    """The key from which one conversation's placeholders are drawn. Its `id` names it without revealing it."""

    def __init__(self, machine_key: bytes, salt: bytes) -> None:
        self._key = derive(machine_key, salt, "placeholders")
        # A placeholder that has to grow draws for the same subject again and again.
        self._stream = lru_cache(maxsize=1)(self._new_stream)
        self.id = derive(machine_key, salt, "id")[:6].hex()

    def draw(self, subject: str, size: int) -> bytes:
        """Return `size` bytes that look random, but depend only on the key and the subject."""
        return self._stream(subject)(size)

    def _new_stream(self, subject: str) -> Callable[[int], bytes]:
        return hashlib.shake_256(hmac.digest(self._key, subject.encode(), "sha256")).digest
