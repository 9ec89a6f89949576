"""Pi's own API, `pi-messages`, which takes the whole context and streams Pi's events back."""

from __future__ import annotations

import json
from typing import Any

from harness.replies import Thinking, ToolCall
from harness.streams import Events, Said, Stream


def pi_messages(stream: Stream) -> Events:
    def block(index: int, part: Said) -> Events:
        kind, opening = "text", {}
        closing: dict[str, Any] = {"content": stream.text(part)}
        if isinstance(part, ToolCall):
            kind, opening = "toolcall", {"id": part.id, "toolName": part.name}
            closing = {"toolCall": {"arguments": json.loads(stream.text(part)), "redacted": part.redacted}}
        elif isinstance(part, Thinking):
            kind = "thinking"
            closing |= {"contentSignature": part.signature, "redacted": part.redacted}
        yield {"type": f"{kind}_start", "contentIndex": index, **opening}
        for delta in stream.deltas(part):
            yield {"type": f"{kind}_delta", "contentIndex": index, "delta": delta}
        yield {"type": f"{kind}_end", "contentIndex": index, **closing}

    yield {"type": "start"}
    yield from stream.each(block)
    counts = dict.fromkeys(["input", "output", "cacheRead", "cacheWrite"], 0)
    usage = {**counts, "totalTokens": 0, "cost": {**counts, "total": 0}}
    yield {"type": "done", "reason": "toolUse" if stream.calls else "stop", "usage": usage}
