#!/usr/bin/env python3
"""You are the model in a conversation. This command shows you its requests and takes your replies.

  chat show    Print the request that waits for your reply. After the first, a request shows only what is new.
  chat send    Read your reply from standard input, and print the next request.

A reply is one JSON object, with text, tool calls or both. A reply without tool calls ends your turn.
"""

from __future__ import annotations

import itertools
import json
import sys
import time
from pathlib import Path
from typing import Any

EXAMPLE = '{"text": "I will look.", "tool_calls": [{"name": "read", "arguments": {"path": "notes.txt"}}]}'
_LONGEST_WAIT = 100  # seconds


class Mailbox:
    """The files through which requests and replies pass."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.joined = folder / "joined"
        self.closed = folder / "closed"

    def request(self, number: int) -> Path:
        return self.folder / f"request-{number}.txt"

    def reply(self, number: int) -> Path:
        return self.folder / f"reply-{number}.json"

    def first_unanswered(self) -> int:
        return next(number for number in itertools.count(1) if not self.reply(number).exists())


def publish(path: Path, text: str) -> None:
    """The other side never sees half a file."""
    partial = path.with_suffix(".partial")
    partial.write_text(text, encoding="utf-8", errors="replace")
    partial.rename(path)


def parse(written: str) -> dict[str, Any]:
    """Returns a reply with both of its fields, or raises a ValueError that says what to mend."""
    try:
        reply = json.loads(written, strict=False)
    except ValueError as error:
        raise ValueError(f"Nothing was sent. The reply is not JSON: {error}") from None
    if isinstance(reply, dict) and reply.keys() <= {"text", "tool_calls"}:
        text, calls = reply.get("text") or "", reply.get("tool_calls") or []
        if (text or calls) and isinstance(text, str) and isinstance(calls, list) and all(map(_is_call, calls)):
            return {"text": text, "tool_calls": calls}
    raise ValueError(f"Nothing was sent. A reply has text, tool calls or both, as in {EXAMPLE}")


def _is_call(call: Any) -> bool:
    return isinstance(call, dict) and isinstance(call.get("name"), str) and isinstance(call.get("arguments"), dict)


def _show(mailbox: Mailbox) -> None:
    mailbox.joined.touch()
    request, give_up = mailbox.request(mailbox.first_unanswered()), time.monotonic() + _LONGEST_WAIT
    while not mailbox.closed.exists():
        if request.exists():
            sys.stdout.buffer.write(request.read_bytes() + b"\n")
            return
        if time.monotonic() > give_up:
            sys.exit("The next request has not come yet. Run `show` to go on waiting.")
        time.sleep(0.1)
    print("The conversation is over.")


def _send(mailbox: Mailbox) -> None:
    number = mailbox.first_unanswered()
    if mailbox.closed.exists() or not mailbox.request(number).exists():
        sys.exit("Nothing was sent. No request waits for a reply. Run `show`.")
    try:
        reply = parse(sys.stdin.buffer.read().decode())
    except ValueError as error:
        sys.exit(str(error))
    publish(mailbox.reply(number), json.dumps(reply))
    _show(mailbox)


if __name__ == "__main__":
    if sys.argv[1:] not in (["show"], ["send"]):
        sys.exit(f"{__doc__}\n  {EXAMPLE}")
    (_show if sys.argv[1] == "show" else _send)(Mailbox(Path(__file__).parent))
