"""Reads a Pi session file or an exported page, and writes it with other texts. The copy still opens in Pi."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pimask.core.data import map_texts

_OURS = "pimask"
_EMBEDDED = re.compile(r'<script id="session-data"[^>]*>\s*([A-Za-z0-9+/=]+)\s*</script>')
_STRUCTURE = frozenset(
    (
        *("type", "id", "parentId", "leafId", "firstKeptEntryId", "fromId", "targetId", "customType", "timestamp"),
        *("role", "api", "provider", "model", "modelId", "thinkingLevel", "stopReason"),
        *("toolCallId", "toolName", "mimeType"),
    )
)
_FREE_FORM = frozenset(("arguments", "parameters", "details", "data", "structuredContent"))
# A signature can hold the reasoning that it signs. Tool output that is already HTML can have tags inside a value.
# Thinking that stayed marked as redacted would be sent as its signature, which is gone.
_DROPPED = frozenset((_OURS, "textSignature", "thinkingSignature", "thoughtSignature", "redacted", "renderedTools"))
_CONTENT = {"text": "text", "thinking": "thinking", "toolCall": "arguments"}
# A tool's details may hold an image as a plain text. PNG, JPEG, GIF and WebP files start like this in base64.
_ATTACHMENT = re.compile(r"(data:(?!text/)[\w.+-]+/[\w.+-]+;base64,|(?=iVBORw0KGgo|/9j/|R0lGOD|UklGR))([\w+/=-]{32,})")

Change = Callable[[str, bool], str]
# By an image's base64, what goes in its place: a copy's `data` and `mimeType`, or else only a `note`.
Replacements = Mapping[str, Mapping[str, str]]


class NotASession(Exception):
    """The message gives a position, and no content."""


class SessionFile:
    def __init__(self, text: str) -> None:
        self._text = text.removeprefix("\ufeff")
        self._page = _EMBEDDED.search(self._text) if self._text.lstrip().startswith("<") else None
        self._data, self.damaged_lines = (_exported(self._page[1]), 0) if self._page else _lines(self._text)
        header, entries = self._data.get("header"), self._data.get("entries")
        if not isinstance(header, dict) or header.get("type") != "session" or not isinstance(entries, list):
            raise NotASession("it has no session header")
        self.cwd = str(header.get("cwd") or "")
        self.journal = [e["data"] for e in entries if _is_ours(e) and isinstance(e.get("data"), dict) and e["data"]]
        self._key_id = ""
        self._replacements: Replacements = {}
        self.images: list[str] = []  # in base64, as the last walk met them

    def texts(self, key_id: str) -> list[tuple[str, bool]]:
        """Every text of the content, each with whether it may hold the placeholders of the key with this id."""
        found = []

        def collect(text: str, may_hold_placeholders: bool) -> str:
            found.append((text, may_hold_placeholders))
            return text

        self._changed(key_id, collect, {})
        return found

    def runs(self) -> Iterator[tuple[str, str]]:
        """Each command that a tool or the user ran, with what it printed."""
        commands: dict[str, object] = {}
        messages = (entry.get("message") for entry in self._data["entries"] if isinstance(entry, dict))
        for message in (message for message in messages if isinstance(message, dict)):
            content = message.get("content")
            blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
            for block in blocks:
                if isinstance(block.get("arguments"), dict):
                    commands[str(block.get("id"))] = block["arguments"].get("command")
            command = message.get("command") or commands.get(str(message.get("toolCallId")))
            for output in (message.get("output"), *(block.get("text") for block in blocks)):
                if isinstance(command, str) and isinstance(output, str):
                    yield command, output

    def rewritten(self, key_id: str, change: Change, images: Replacements) -> str:
        """The file, with each of those texts changed. An image that is not among `images` stays."""
        data = self._changed(key_id, change, images)
        if self._page:
            encoded = base64.b64encode(json.dumps(data).encode()).decode()
            return self._text[: self._page.start(1)] + encoded + self._text[self._page.end(1) :]
        return "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in (data["header"], *data["entries"]))

    def _changed(self, key_id: str, change: Change, images: Replacements) -> Any:
        def text_or_image(text: str, may_hold_placeholders: bool) -> str:
            if not (found := _ATTACHMENT.fullmatch(text)):
                return change(text, may_hold_placeholders)
            copy = self._image({"data": found[2]})
            if "mimeType" in copy and found[1]:
                return f"data:{copy['mimeType']};base64,{copy['data']}"
            return found[1] + copy["data"] if "data" in copy else copy["text"]

        self._key_id, self._replacements, self.images = key_id, images, []
        return self._walk(self._data, text_or_image)

    def _image(self, block: dict[str, Any]) -> dict[str, str]:
        kept: dict[str, str] = {name: str(block[name]) for name in ("type", "data", "mimeType") if name in block}
        self.images.append(kept.get("data", ""))
        if (outcome := self._replacements.get(self.images[-1])) is None:
            return kept
        if "data" not in outcome:
            return {"type": "text", "text": outcome["note"]}
        return kept | {"data": outcome["data"], "mimeType": outcome["mimeType"]}

    def _walk(self, value: Any, change: Change) -> Any:
        if isinstance(value, str):
            return change(value, False)
        if isinstance(value, list):
            return [self._walk(item, change) for item in value]
        if not isinstance(value, dict):
            return value
        if _is_ours(value):
            return value | {"customType": f"{_OURS}-scrubbed", "data": {}}  # other entries name it as their parent
        if value.get("type") == "image":
            return self._image(value)
        copy = {name: self._field(value, name, change) for name in value if name not in _DROPPED}
        record, name = value.get(_OURS), _CONTENT.get(str(value.get("type")))
        if name and isinstance(record, dict) and record.get("key") == self._key_id:
            # As the model wrote it, a short value is masked even where nothing would find it now.
            copy[name] = map_texts(record.get("said"), lambda text: change(text, True))
        return copy

    def _field(self, fields: dict[str, Any], name: str, change: Change) -> Any:
        value = fields[name]
        names_a_tool = name == "name" and (fields.get("type") == "toolCall" or "parameters" in fields)
        if isinstance(value, str) and (name in _STRUCTURE or names_a_tool):
            return value
        if name in _FREE_FORM:
            return map_texts(value, lambda text: change(text, False))
        if name == "content" and isinstance(value, list):
            return [self._block(block, change) for block in value]
        return self._walk(value, change)

    def _block(self, block: Any, change: Change) -> Any:
        """In a block of unknown type, no field is known to be structure."""
        if not isinstance(block, dict) or str(block.get("type")) in (*_CONTENT, "image"):
            return self._walk(block, change)
        kind = {name: block[name] for name in block if name == "type"}
        return kind | map_texts({name: block[name] for name in block if name != "type"}, lambda t: change(t, False))


def _is_ours(entry: Any) -> bool:
    return isinstance(entry, dict) and entry.get("type") == "custom" and entry.get("customType") == _OURS


def _exported(encoded: str) -> dict[str, Any]:
    try:
        return dict(json.loads(base64.b64decode(encoded)))
    except (ValueError, TypeError, RecursionError):
        raise NotASession("its session data is damaged") from None


def _lines(text: str) -> tuple[dict[str, Any], int]:
    """Pi passes over a line that a crash has cut short, so such a session is still one. Gives the count of those."""
    entries, damaged = [], 0
    for line in filter(str.strip, text.split("\n")):
        try:
            entries.append(json.loads(line))
        except (ValueError, RecursionError):
            damaged += 1
    return {"header": entries[0] if entries else None, "entries": entries[1:]}, damaged
