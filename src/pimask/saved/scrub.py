"""A masked copy of a session file or of an exported page. Its structure stays, so that it still opens."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pimask.core.data import map_texts
from pimask.core.finding.scan import Checkpoint
from pimask.core.masking.cache import TextCache
from pimask.core.masking.masker import Masker
from pimask.core.placeholders.ledger import Ledger
from pimask.core.policy import Rule
from pimask.core.values import followable

_OURS = "pimask"
_EMBEDDED = re.compile(r'<script id="session-data"[^>]*>\s*([A-Za-z0-9+/=]+)\s*</script>')
_SURROGATE = re.compile("[\ud800-\udfff]")
_STRUCTURE = frozenset(
    (
        *("type", "id", "parentId", "leafId", "firstKeptEntryId", "fromId", "targetId", "customType", "timestamp"),
        *("role", "api", "provider", "model", "modelId", "thinkingLevel", "stopReason"),
        *("toolCallId", "toolName", "mimeType"),
    )
)
_FREE_FORM = frozenset(("arguments", "details", "data", "structuredContent"))
# A signature can hold the reasoning that it signs. Tool output that is already HTML can have tags inside a value.
# Thinking that stayed marked as redacted would be sent as its signature, which is gone.
_DROPPED = frozenset((_OURS, "textSignature", "thinkingSignature", "thoughtSignature", "redacted", "renderedTools"))
_CONTENT = {"text": "text", "thinking": "thinking", "toolCall": "arguments"}
_MADE_UP = Rule("made-up", "Value that the model made up")

Change = Callable[[str, bool], str]


class NotASession(Exception):
    """The message gives a position, and no content."""


@dataclass(frozen=True)
class Scrubbed:
    text: str = field(repr=False)
    masked: int  # distinct values
    images: int
    left_out: int  # lines that are not JSON, and texts that could not be scanned in time


class SessionFile:
    def __init__(self, text: str) -> None:
        self._text = text.removeprefix("\ufeff")
        self._page = _EMBEDDED.search(self._text) if self._text.lstrip().startswith("<") else None
        self._data, self._damaged = (_exported(self._page[1]), 0) if self._page else _lines(self._text)
        header, entries = self._data.get("header"), self._data.get("entries")
        if not isinstance(header, dict) or header.get("type") != "session" or not isinstance(entries, list):
            raise NotASession("it has no session header")
        self.cwd = str(header.get("cwd") or "")
        self.journal = [e["data"] for e in entries if _is_ours(e) and isinstance(e.get("data"), dict) and e["data"]]
        self._key = ""
        self._images = 0

    def scrub(self, masker: Masker, checkpoint: Checkpoint = lambda: None) -> Scrubbed:
        self._key = masker.ledger.key.id
        _protect_made_up(masker.ledger)
        numbers: dict[tuple[str, bool], int] = {}

        def collect(text: str, said: bool) -> str:
            numbers.setdefault((text, said), len(numbers))
            return text

        self._walk(self._data, collect)
        cache = TextCache(masker)
        cache.hold({number: (_SURROGATE.sub("", text), said) for (text, said), number in numbers.items()})
        masked = cache.mask(checkpoint)
        self._images = 0
        data = self._walk(self._data, lambda text, said: masked[numbers[text, said]])
        if self._page:
            encoded = base64.b64encode(json.dumps(data).encode()).decode()
            text = self._text[: self._page.start(1)] + encoded + self._text[self._page.end(1) :]
        else:
            text = "".join(
                json.dumps(entry, separators=(",", ":")) + "\n" for entry in (data["header"], *data["entries"])
            )
        texts = cache.texts.values()
        values = {pair.value for held in texts for edit in held.edits or () for pair in edit.pairs}
        return Scrubbed(text, len(values), self._images, self._damaged + sum(bool(held.withheld) for held in texts))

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
            self._images += 1
            return {name: value[name] for name in ("type", "data", "mimeType") if name in value}
        copy = {name: self._field(value, name, change) for name in value if name not in _DROPPED}
        record, name = value.get(_OURS), _CONTENT.get(str(value.get("type")))
        if name and isinstance(record, dict) and record.get("key") == self._key:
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


def _protect_made_up(ledger: Ledger) -> None:
    """A password that the model chose is no secret from the model, but it is one from whoever gets the copy.

    The values are followed outright, because the rule or the context by which they were found may be gone.
    """
    values = list(ledger.made_up)
    ledger.made_up.clear()
    ledger.reserve(values)
    for value in filter(followable, values):
        ledger.issue(value, _MADE_UP, follow=True)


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
