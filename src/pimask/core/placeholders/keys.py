"""Keys derived from the machine key. Saved sessions and stores depend on every constant here."""

from __future__ import annotations

import base64
import hashlib
import hmac
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

_NONCE = 12


def _derive(machine_key: bytes, salt: bytes, purpose: str) -> bytes:
    return HKDF(SHA256(), 32, salt, f"pimask/1/{purpose}".encode()).derive(machine_key)


class Unreadable(Exception):
    """Sealed data is damaged, or was sealed under another key."""


class Seal:
    """AES-GCM for one kind of stored data."""

    def __init__(self, machine_key: bytes, purpose: str, salt: bytes = b"") -> None:
        self._cipher = AESGCM(_derive(machine_key, salt, f"seal/{purpose}"))

    def close(self, data: bytes) -> str:
        nonce = os.urandom(_NONCE)
        return base64.b64encode(nonce + self._cipher.encrypt(nonce, data, None)).decode()

    def open(self, sealed: str) -> bytes:
        try:
            data = base64.b64decode(sealed)
            return self._cipher.decrypt(data[:_NONCE], data[_NONCE:], None)
        except (InvalidTag, ValueError):
            raise Unreadable from None


class ConversationKey:
    """The source of one conversation's placeholders."""

    def __init__(self, machine_key: bytes, salt: bytes) -> None:
        self._key = _derive(machine_key, salt, "placeholders")
        self.id = _derive(machine_key, salt, "id")[:6].hex()

    def draw(self, subject: str, size: int) -> bytes:
        """`size` bytes that depend on the key and the subject alone."""
        return hashlib.shake_256(hmac.digest(self._key, subject.encode(), "sha256")).digest(size)
