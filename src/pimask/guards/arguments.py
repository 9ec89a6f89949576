"""Tool arguments: JSON in which keys and numbers are text too, and in which a shell command needs care."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from pimask.core.data import map_texts
from pimask.core.edits import Edit, apply, in_json
from pimask.core.restoring.restorer import Restorer

SHELLS: dict[str, Literal["bash", "powershell"]] = {"bash": "bash", "powershell": "powershell"}

_INERT = re.compile(r"[\w%+/=.,:@\n-]*")


def map_call(tool: str, arguments: Any, text: Callable[[str], str], command: Callable[[str], str]) -> Any:
    """Like `map_texts`, with another change for the command of a shell tool."""
    if tool in SHELLS and isinstance(arguments, Mapping) and isinstance(arguments.get("command"), str):
        return {key: command(item) if key == "command" else map_texts(item, text) for key, item in arguments.items()}
    return map_texts(arguments, text)


@dataclass
class RestoredCall:
    arguments: Any = field(default=None, repr=False)
    edits: list[tuple[str, list[Edit]]] = field(default_factory=list, repr=False)  # each text as the model wrote it
    unquotable: bool = False  # the command is left as it was, and must not run


def restore_call(restorer: Restorer, tool: str, arguments: Any) -> RestoredCall:
    call = RestoredCall()

    def edits_in(text: str) -> list[Edit]:
        call.edits.append((text, edits := restorer.edits(text)))
        return edits

    def command(text: str) -> str:
        restored = _into_command(text, edits_in(text), SHELLS[tool])
        call.unquotable = restored is None
        return text if restored is None else restored

    call.arguments = map_call(tool, arguments, lambda text: into_text(text, edits_in(text)), command)
    return call


def into_text(text: str, edits: Sequence[Edit]) -> str:
    """A model cannot know that a chosen placeholder hides a quote. Where that would break JSON, it is escaped."""
    plain = apply(text, edits)
    risky = [not edit.encoded and any(pair.fixed for pair in edit.pairs) for edit in edits]
    if not any(risky) or text.lstrip()[:1] not in ("{", "[") or _is_json(plain):
        return plain
    escaped = apply(text, (in_json(edit) if escape else edit for edit, escape in zip(edits, risky, strict=True)))
    return escaped if _is_json(escaped) else plain


def _is_json(text: str) -> bool:
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError:
        return False
    return True


def _into_command(command: str, edits: Sequence[Edit], shell: Literal["bash", "powershell"]) -> str | None:
    """A placeholder with the value's punctuation was quoted as the value would be. Any other needs quoting."""
    plain: list[Edit] = []
    slots: list[tuple[int, int, str]] = []
    shift = 0
    for edit in edits:
        risky = [pair for pair in edit.pairs if pair.fixed]
        harmless = _INERT.fullmatch(edit.text) or all(_INERT.fullmatch(pair.value) for pair in risky)
        if not risky or (edit.encoded and harmless):
            plain.append(edit)
            shift += len(edit.text) - (edit.end - edit.start)
        elif len(edit.pairs) == 1:
            slots.append((edit.start + shift, edit.end + shift, risky[0].value))
        else:
            return None
    command = apply(command, plain)
    return quoted_into(command, slots, shell)


def quoted_into(
    command: str, slots: Sequence[tuple[int, int, str]], shell: Literal["bash", "powershell"]
) -> str | None:
    """None where a value cannot be made to stay data."""
    if not slots:
        return command
    from pimask.guards.shell import Unquotable, place

    try:
        return place(command, slots, shell)
    except Unquotable:
        return None
