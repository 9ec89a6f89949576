"""Google's two APIs: generateContent, which Vertex speaks too, and Interactions."""

from __future__ import annotations

import json
from typing import Any

from harness.replies import Thinking, ToolCall
from harness.streams import Events, Said, Stream


def generate_content(stream: Stream) -> Events:
    """Like Gemini 3, this puts the thinking's signature on the first call, where the reply has one."""
    signatures = [part.signature for part in stream.parts if isinstance(part, Thinking)]
    signed = {"thoughtSignature": signatures[0]} if signatures else {}

    def block(_: int, part: Said) -> Events:
        pieces: list[dict[str, Any]]
        if isinstance(part, ToolCall):
            call = {"functionCall": {"id": part.id, "name": part.name, "args": json.loads(stream.text(part))}}
            pieces = [{**call, **signed} if part is stream.calls[0] else call]
        elif isinstance(part, Thinking):
            thought = {"thought": True} if stream.calls else {"thought": True, **signed}
            pieces = [{**thought, "text": delta} for delta in stream.deltas(part)]
        else:
            pieces = [{"text": delta} for delta in stream.deltas(part)]
        for piece in pieces:
            yield {"candidates": [{"content": {"role": "model", "parts": [piece]}}]}

    yield from stream.each(block)
    yield {"candidates": [{"finishReason": "STOP"}]}


def interactions(stream: Stream) -> Events:
    def step(index: int, part: Said) -> Events:
        changes: list[dict[str, Any]]
        if isinstance(part, ToolCall):
            opening = {"type": "function_call", "id": part.id, "name": part.name}
            changes = [{"type": "arguments_delta", "arguments": delta} for delta in stream.deltas(part)]
        else:
            opening = {"type": "model_output"}
            changes = [{"type": "text", "text": delta} for delta in stream.deltas(part)]
        if isinstance(part, Thinking):
            opening = {"type": "thought", "signature": part.signature}
            changes = [{"type": "thought_summary", "content": change} for change in changes]
        yield {"event_type": "step.start", "index": index, "step": opening}
        for change in changes:
            yield {"event_type": "step.delta", "index": index, "delta": change}
        yield {"event_type": "step.stop", "index": index}

    yield from stream.each(step)
    status = "requires_action" if stream.calls else "completed"
    yield {"event_type": "interaction.completed", "interaction": {"id": "scripted", "status": status}}
