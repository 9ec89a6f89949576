"""This module derives keys from the machine key.

Saved sessions and stores depend on every constant here, so none of them may change.
"""

from __future__ import annotations

import hashlib
import hmac

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF


def derive(machine_key: bytes, salt: bytes, purpose: str) -> bytes:
    return HKDF(SHA256(), 32, salt, f"pimask/1/{purpose}".encode()).derive(machine_key)


class ConversationKey:
    """The key from which one conversation's placeholders are drawn. Its `id` names it without revealing it."""

    def __init__(self, machine_key: bytes, salt: bytes) -> None:
        self._key = derive(machine_key, salt, "placeholders")
        self.id = derive(machine_key, salt, "id")[:6].hex()

    def draw(self, subject: str, size: int) -> bytes:
        """Return `size` bytes that look random, but depend only on the key and the subject."""
        return hashlib.shake_256(hmac.digest(self._key, subject.encode(), "sha256")).digest(size)
