"""What one action of the user brought about, on both sides of the gate."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from harness.received import Received, text_of

Event = dict[str, Any]


@dataclass(frozen=True)
class Dialog:
    id: str
    kind: str
    text: str
    options: list[str]

    @staticmethod
    def of(event: Event) -> Dialog | None:
        if event["type"] != "extension_ui_request" or event["method"] not in {"confirm", "select", "input", "editor"}:
            return None
        text = f"{event['title']}\n{event.get('message', '')}"
        return Dialog(event["id"], event["method"], text, event.get("options", []))


@dataclass(frozen=True, repr=False)
class Turn:
    events: list[Event]
    requests: list[Received]

    @property
    def request(self) -> Received:
        """The last one."""
        if not self.requests:
            raise AssertionError(f"Nothing reached the provider. Pi showed:\n{self.shown}")
        return self.requests[-1]

    @property
    def seen(self) -> str:
        """What the provider got in place of the last «quoted» value."""
        return self.request.quoted[-1]

    def messages(self, role: str) -> list[Event]:
        ended = (event["message"] for event in self.events if event["type"] == "message_end")
        return [message for message in ended if message["role"] == role]

    @property
    def reply(self) -> str:
        return text_of(self.messages("assistant")[-1]["content"])

    @property
    def failed_tools(self) -> list[bool]:
        return [result["isError"] for result in self.messages("toolResult")]

    def deltas(self, kind: str = "text") -> list[str]:
        updates = (event["assistantMessageEvent"] for event in self.events if event["type"] == "message_update")
        return [update["delta"] for update in updates if update["type"] == f"{kind}_delta"]

    @property
    def dialogs(self) -> list[Dialog]:
        return [dialog for dialog in map(Dialog.of, self.events) if dialog]

    def ui(self, method: str) -> list[Event]:
        return [event for event in self.events if event.get("method") == method]

    @property
    def shown(self) -> str:
        """All that the user was told outside the conversation, and the errors within it."""
        pieces = [message.get("errorMessage") for message in self.messages("assistant")]
        for event in self.events:
            if event["type"] == "extension_ui_request":
                pieces += [event.get("title"), event.get("message"), event.get("statusText")]
                pieces += event.get("widgetLines", [])
            elif event["type"] in {"extension_error", "response"}:
                pieces.append(event.get("error"))
        return "\n".join(piece for piece in pieces if piece)

    def __repr__(self) -> str:
        return f"<turn with {len(self.requests)} requests that showed {self.shown!r}>"
