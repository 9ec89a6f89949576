"""A reply as server-sent events, in the dialect of either API."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness.replies import ECHO, Hold, Part, Thinking, ToolCall

Frames = Iterator[bytes | Hold]


def frame(data: dict[str, Any]) -> bytes:
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


@dataclass(frozen=True)
class Stream:
    parts: list[Part]
    echo: str
    delta_size: int

    def deltas(self, part: str | Thinking | ToolCall) -> list[str]:
        if isinstance(part, ToolCall):
            text = json.dumps(part.arguments, ensure_ascii=False).replace(ECHO, json.dumps(self.echo)[1:-1])
        else:
            text = (part if isinstance(part, str) else part.text).replace(ECHO, self.echo)
        return [text[start : start + self.delta_size] for start in range(0, len(text), self.delta_size)]

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]

    def openai(self) -> Frames:
        def choice(finish_reason: str | None = None, **delta: Any) -> bytes:
            return frame({"id": "scripted", "choices": [{"index": 0, "finish_reason": finish_reason, "delta": delta}]})

        for part in self.parts:
            if isinstance(part, Hold):
                yield part
            elif isinstance(part, ToolCall):
                slot = {"index": self.calls.index(part)}
                yield choice(tool_calls=[{**slot, "id": part.id, "function": {"name": part.name}}])
                for delta in self.deltas(part):
                    yield choice(tool_calls=[{**slot, "function": {"arguments": delta}}])
            else:
                for delta in self.deltas(part):
                    yield choice(content=delta) if isinstance(part, str) else choice(reasoning_content=delta)
        yield choice("tool_calls" if self.calls else "stop")
        yield b"data: [DONE]\n\n"

    def anthropic(self) -> Frames:
        yield frame({"type": "message_start", "message": {"id": "scripted", "usage": {"input_tokens": 10}}})
        for index, part in enumerate(self.parts):
            if isinstance(part, Hold):
                yield part
                continue
            opening, kind, key = _anthropic_block(part)
            changes = [{"type": kind, key: delta} for delta in self.deltas(part)]
            if isinstance(part, Thinking):
                changes.append({"type": "signature_delta", "signature": part.signature})
            yield frame({"type": "content_block_start", "index": index, "content_block": opening})
            for change in changes:
                yield frame({"type": "content_block_delta", "index": index, "delta": change})
            yield frame({"type": "content_block_stop", "index": index})
        ending = {"stop_reason": "tool_use" if self.calls else "end_turn"}
        yield frame({"type": "message_delta", "delta": ending, "usage": {"output_tokens": 10}})
        yield frame({"type": "message_stop"})


def _anthropic_block(part: str | Thinking | ToolCall) -> tuple[dict[str, Any], str, str]:
    """How the block opens, the type of its deltas, and the key that holds their text."""
    match part:
        case ToolCall():
            opening = {"type": "tool_use", "name": part.name, "id": part.id, "input": {}}
            return opening, "input_json_delta", "partial_json"
        case Thinking():
            return {"type": "thinking", "thinking": ""}, "thinking_delta", "thinking"
        case _:
            return {"type": "text", "text": ""}, "text_delta", "text"
