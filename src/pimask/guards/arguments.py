"""Restores values in a tool call's arguments.

Keys and numbers count as text too. A value that goes into a shell command or into JSON may need quoting.
"""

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

# Matches text that has no character with a meaning inside shell quotes.
_INERT = re.compile(r"[\w%+/=.,:@\n-]*")


def map_call(tool: str, arguments: Any, text: Callable[[str], str], command: Callable[[str], str]) -> Any:
    """Apply `command` to the command of a shell tool, and `text` to every other text in the arguments."""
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
    """Apply the edits. A model cannot know that a fixed placeholder hides a quote, so escape one that breaks JSON."""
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
    """Apply the edits to a command, or return None if a value cannot be quoted safely.

    A generated placeholder keeps its value's punctuation, so the model has quoted it correctly. A fixed one does not.
    """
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
    """Write each `(start, end, value)` into the command, or return None if a value might be run as code."""
    if not slots:
        return command
    from pimask.guards.shell import Unquotable, place

    try:
        return place(command, slots, shell)
    except Unquotable:
        return None
