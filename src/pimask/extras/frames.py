"""The messages between the engine and a finder's process: a line of JSON, and then the bytes that it announces."""

from __future__ import annotations

import json
from typing import IO, Any

Frame = tuple[dict[str, Any], bytes]


def write(sink: IO[bytes], head: dict[str, Any], body: bytes = b"") -> None:
    sink.write(json.dumps(head | {"size": len(body)}).encode() + b"\n")
    sink.write(body)
    sink.flush()


def read(source: IO[bytes]) -> Frame | None:
    """Returns None once the other side has ended, also if it did so in the middle of a message."""
    try:
        head = json.loads(source.readline())
        body = source.read(head["size"])
    except (OSError, ValueError):
        return None
    return (head, body) if len(body) == head["size"] else None
