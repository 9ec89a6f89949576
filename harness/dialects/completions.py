"""OpenAI's chat completions API, and those that differ from it only in how they stream thinking."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from harness.replies import Thinking, ToolCall
from harness.streams import Events, Said, Stream

Deltas = list[dict[str, Any]]


def reasoning_content(stream: Stream) -> Events:
    return _chunks(stream, lambda part: [{"reasoning_content": delta} for delta in stream.deltas(part)])


def mistral(stream: Stream) -> Events:
    def thought(part: Thinking) -> Deltas:
        pieces = ({"type": "text", "text": delta} for delta in stream.deltas(part))
        return [{"content": [{"type": "thinking", "thinking": [piece]}]} for piece in pieces]

    return _chunks(stream, thought)


def reasoning_details(stream: Stream) -> Events:
    """Gemini as OpenRouter serves it: the signature names the first call of the reply."""

    def thought(part: Thinking) -> Deltas:
        common = {"format": "google-gemini-v1", "index": 0}
        readable = {**common, "type": "reasoning.text", "text": part.unshown or stream.text(part)}
        signed = {**common, "type": "reasoning.encrypted", "data": part.signature}
        details = [readable, *({**signed, "id": call.id} for call in stream.calls[:1])]
        return [*({"reasoning": delta} for delta in stream.deltas(part)), {"reasoning_details": details}]

    return _chunks(stream, thought)


def claude_details(stream: Stream) -> Events:
    """Claude as OpenRouter serves it: the signature stands beside the text."""

    def thought(part: Thinking) -> Deltas:
        signed = {"type": "reasoning.text", "text": stream.text(part), "signature": part.signature}
        details = [{**signed, "format": "anthropic-claude-v1", "index": 0}]
        return [*({"reasoning": delta} for delta in stream.deltas(part)), {"reasoning_details": details}]

    return _chunks(stream, thought)


def _chunks(stream: Stream, thought: Callable[[Thinking], Deltas]) -> Events:
    def chunk(delta: dict[str, Any], finish_reason: str | None = None) -> dict[str, Any]:
        return {"id": "scripted", "choices": [{"index": 0, "finish_reason": finish_reason, "delta": delta}]}

    def block(_: int, part: Said) -> Events:
        if isinstance(part, ToolCall):
            slot = {"index": stream.calls.index(part), "id": part.id}
            yield chunk({"tool_calls": [{**slot, "function": {"name": part.name, "arguments": ""}}]})
            for delta in stream.deltas(part):
                yield chunk({"tool_calls": [{**slot, "function": {"arguments": delta}}]})
        elif isinstance(part, Thinking):
            yield from map(chunk, thought(part))
        else:
            yield from (chunk({"content": delta}) for delta in stream.deltas(part))

    yield from stream.each(block)
    yield chunk({}, "tool_calls" if stream.calls else "stop")
    yield "[DONE]"
