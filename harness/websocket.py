"""As much of a WebSocket server (RFC 6455) as Codex's API needs: the handshake and whole messages."""

from __future__ import annotations

import base64
import hashlib
import itertools
from collections.abc import Iterator
from io import BufferedIOBase

_HANDSHAKE_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
_FINAL, _TEXT, _BINARY, _CLOSE = 0x80, 0x1, 0x2, 0x8
# These two values in place of a length say that the length follows, in so many bytes.
_LONG_LENGTHS = {126: 2, 127: 8}


def handshake(key: str) -> bytes:
    accept = base64.b64encode(hashlib.sha1(f"{key}{_HANDSHAKE_GUID}".encode()).digest()).decode()
    headers = ["Upgrade: websocket", "Connection: Upgrade", f"Sec-WebSocket-Accept: {accept}"]
    return "\r\n".join(["HTTP/1.1 101 Switching Protocols", *headers, "", ""]).encode()


def messages(source: BufferedIOBase) -> Iterator[bytes]:
    """The client's messages, until it closes the connection."""
    while len(head := source.read(2)) == 2 and head[0] != _FINAL | _CLOSE:
        length = head[1] & 0x7F
        if length in _LONG_LENGTHS:
            length = int.from_bytes(source.read(_LONG_LENGTHS[length]), "big")
        mask = itertools.cycle(source.read(4))
        data = bytes(byte ^ next(mask) for byte in source.read(length))
        if head[0] in (_FINAL | _TEXT, _FINAL | _BINARY):
            yield data


def frame(text: str) -> bytes:
    data = text.encode()
    if len(data) < 126:
        return bytes([_FINAL | _TEXT, len(data)]) + data
    marker = 126 if len(data) < 1 << 16 else 127
    return bytes([_FINAL | _TEXT, marker]) + len(data).to_bytes(_LONG_LENGTHS[marker], "big") + data
