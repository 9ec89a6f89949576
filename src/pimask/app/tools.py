"""What happens around a tool's run. A refusal's reason goes to the model, so it reveals nothing."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from pimask.app.calls import ToolCall, ToolResult
from pimask.app.conversation import Conversation
from pimask.app.destinations import clear_destinations
from pimask.app.refusal import Refusal
from pimask.core.data import map_texts, texts
from pimask.core.edits import Edit, Pair
from pimask.core.placeholders import references
from pimask.core.policy import Policy, Rule
from pimask.disk.ownfiles import strip_own_lines, touches_own_file
from pimask.guards import envguard
from pimask.guards.arguments import SHELLS, into_text, map_call, quoted_into, restore_call
from pimask.ui.screen import Flow

_READERS = ("read", "grep", "find", "ls")
_SEARCHERS = ("grep", *SHELLS)
_STORED = Rule("stored-reference", "Stored reference")
_UNQUOTABLE = (
    "a value in this command has characters that the shell would interpret at that place. "
    "Pass it as an ordinary argument, or as NAME=value before the command for a nested script to read."
)


def tool_call(conversation: Conversation, call: ToolCall) -> Flow[dict[str, Any]]:
    policy, bypass = conversation.policy(), conversation.choices.bypass
    if conversation.enabled:
        conversation.family.take(conversation.masker)
    try:
        restored = _check_as_written(conversation, call)
        arguments = _resolve_references(conversation, call, restored)
        _check_as_run(conversation, policy, call, arguments)
        yield from clear_destinations(conversation, call.tool, arguments, restored)
    except Refusal as refusal:
        conversation.record("refused", refusal.pairs, f"{call.tool} ({refusal.cause})")
        return {"refusal": f"pimask did not run this call: {refusal.reason}"}
    finally:
        conversation.save()
    guard = policy.envguard
    if guard and call.tool == "bash" and not bypass.filter and isinstance(arguments.get("command"), str):
        arguments = arguments | {"command": envguard.with_unset(guard, arguments["command"])}
    provenance = "bash" if call.tool == "bash" else call.provenance
    return {
        "input": None if arguments == call.input else arguments,
        "redact": bool(guard and not bypass.redaction and envguard.covers(guard, provenance)),
        "searches": call.tool in _SEARCHERS,
    }


def _check_as_written(conversation: Conversation, call: ToolCall) -> list[Pair]:
    """Gives the pairs that were restored in the call."""
    if call.said is None:
        return []
    written = restore_call(conversation.masker.restorer, call.tool, call.said)
    pairs = [pair for _, edits in written.edits for edit in edits for pair in edit.pairs]
    if written.unquotable:
        raise Refusal("unsafe quoting", _UNQUOTABLE, pairs)
    for text, edits in written.edits:
        if near := conversation.mistypes.find(text, edits):
            reason = (
                "it holds a mistyped or shortened copy of a value from this conversation. "
                "Copy the value again, whole and exactly as it appears."
            )
            raise Refusal("mistyped placeholder", reason, [near])
    return pairs


def _resolve_references(conversation: Conversation, call: ToolCall, used: list[Pair]) -> dict[str, Any]:
    def edits(text: str) -> list[Edit]:
        if "psm_mask_" not in text:
            return []
        matches = [match for match in references.REFERENCE.finditer(text) if not _is_quoted(conversation, call, match)]
        found = [(match, _look_up(conversation, match[1] or match[2])) for match in matches]
        if any(_issued(conversation, bare) for bare in references.ID.findall(references.REFERENCE.sub("", text))):
            raise Refusal("mistyped reference", "it holds a secret's id without the rest. Write it as ${secret:id}.")
        used.extend(pair for _, pair in found)
        return [Edit(*match.span(), pair.value, (pair,)) for match, pair in found]

    def command(text: str) -> str:
        slots = [(edit.start, edit.end, edit.text) for edit in edits(text)]
        if (resolved := quoted_into(text, slots, SHELLS[call.tool])) is None:
            raise Refusal("unsafe quoting", _UNQUOTABLE, used)
        return resolved

    return dict(map_call(call.tool, call.input, lambda text: into_text(text, edits(text)), command))


def _is_quoted(conversation: Conversation, call: ToolCall, reference: re.Match[str]) -> bool:
    """Whether it is an example, as in a manual, that the model has read and is writing back."""
    if call.tool not in ("write", "edit") or references.ID.fullmatch(reference[1] or reference[2]):
        return False
    return any(
        reference[0] in text.source for text in conversation.cache.texts.values() if not text.may_hold_placeholders
    )


def _issued(conversation: Conversation, identifier: str) -> Pair | None:
    pairs = conversation.ledger.issued
    return next((pair for pair in pairs if pair.fixed and references.id_in(pair.placeholder) == identifier), None)


def _look_up(conversation: Conversation, identifier: str) -> Pair:
    ledger = conversation.ledger
    if known := _issued(conversation, identifier):
        return known
    value = conversation.store.look_up(identifier)
    if value is None:
        raise Refusal("unknown reference", "it holds a secret reference that does not exist. Copy the id exactly.")
    # The tool may well print it.
    marker = references.marker(identifier, "secret", value)
    ledger.rules.setdefault(_STORED.key, _STORED)
    return ledger.enter(Pair(value, marker, (_STORED.key,), follow=True, fixed=True))


def _check_as_run(conversation: Conversation, policy: Policy, call: ToolCall, arguments: dict[str, Any]) -> None:
    places, guard, tool = conversation.places, policy.envguard, call.tool
    cwd = places.cwd / call.cwd
    if touches_own_file(tool, arguments, cwd=cwd, home=Path.home(), env=conversation.host.env, own=places.own):
        reason = "it would read or change pimask's own config, key or logs. Only the user can do that."
        raise Refusal("pimask's own files", reason)
    if guard and tool not in _READERS and any(envguard.holds_redaction(guard, text) for text in texts(arguments)):
        reason = (
            f"it holds a redacted value (with {guard.marker} in it), which would replace the real one. "
            "Leave that part of the file as it is."
        )
        raise Refusal("redacted value", reason)


def tool_result(conversation: Conversation, call: ToolResult) -> dict[str, Any]:
    """Only what has changed is given back."""
    places, result, data = conversation.places, call.texts, call.data
    if call.tool in _SEARCHERS:
        cwd = places.cwd / call.cwd
        searched = cwd / os.path.expanduser(call.path.removeprefix("@")) if call.path else None
        result = [strip_own_lines(text, cwd=cwd, searched=searched, own=places.own) for text in result]
    if call.redact and (guard := conversation.policy().envguard):
        result = [envguard.redact(guard, text) for text in result]
        data = map_texts(data, lambda text: envguard.redact(guard, text))
    return {"texts": None if result == call.texts else result, "data": None if data == call.data else data}
