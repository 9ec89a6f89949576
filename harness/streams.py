"""A scripted reply on its way out: its parts with the echo filled in, cut into the deltas of a stream."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness.replies import ECHO, Hold, Part, Thinking, ToolCall

Said = str | Thinking | ToolCall
# A string is sent as it is, and a dict as JSON.
Events = Iterator[dict[str, Any] | str | Hold]


@dataclass(frozen=True)
class Stream:
    parts: list[Part]
    echo: str
    delta_size: int

    def text(self, part: Said) -> str:
        if not isinstance(part, ToolCall):
            return (part if isinstance(part, str) else part.text).replace(ECHO, self.echo)
        written = part.arguments if isinstance(part.arguments, str) else json.dumps(part.arguments, ensure_ascii=False)
        return written.replace(ECHO, json.dumps(self.echo)[1:-1])

    def deltas(self, part: Said) -> list[str]:
        text = self.text(part)
        return [text[start : start + self.delta_size] for start in range(0, len(text), self.delta_size)]

    def each(self, events_of: Callable[[int, Said], Events]) -> Events:
        """The events of every part, which is given its position among the parts that are not a `Hold`."""
        index = 0
        for part in self.parts:
            if isinstance(part, Hold):
                yield part
            else:
                yield from events_of(index, part)
                index += 1

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]
