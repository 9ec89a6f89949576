"""The start of a conversation, edits to its config, and the user's input."""

from __future__ import annotations

from typing import Any

from pimask.app.calls import Host, Input
from pimask.app.conversation import Conversation
from pimask.core.fault import Problem
from pimask.disk.predecessors import predecessors_beside
from pimask.guards.envguard import Bypass, split_header
from pimask.ui import panels

_BYPASS_VARIABLE = "PI_ENVGUARD_BYPASS"


def begin(conversation: Conversation) -> dict[str, Any]:
    start = conversation.start
    conversation.refresh()
    gate = () if start.gate else (Problem("GUARD_UNAVAILABLE", "initialization"),)
    handover = (conversation.family.problem,) if conversation.family.problem and conversation.enabled else ()
    if problems := (*gate, *handover, *conversation.problems):
        conversation.screen.notify(conversation.report("invalid", problems), "error")
    twice = any(command.startswith("masking-sent:") for command in start.commands)
    if twice:
        conversation.screen.notify(
            "pimask is loaded twice. Take out one copy: `pimask uninstall` or `pi remove`.", "warning"
        )
    for name in predecessors_beside(conversation.places, start.extensions, () if twice else start.commands):
        message = (
            f"{name} is loaded beside pimask, which does its work and reads its config. Remove it with `pi remove`."
        )
        conversation.screen.notify(message, "warning")
    resumed = start.choices.session == start.session
    _set_bypass(conversation, conversation.choices.bypass if resumed else _inherited_bypass(conversation))
    conversation.save()
    return {"key": conversation.ledger.key.id, "remembersAll": conversation.remembers_all}


def host(conversation: Conversation, call: Host) -> None:
    conversation.host = call


def look_around(conversation: Conversation) -> None:
    """Runs between calls: when a config file may have changed, and every few seconds."""
    if conversation.refresh():
        announce_config(conversation)
    conversation.family.keep_alive()


def announce_config(conversation: Conversation) -> None:
    if conversation.problems:
        conversation.screen.notify(conversation.report("invalid", conversation.problems), "error")
    else:
        conversation.screen.notify(f"pimask reloaded its config: {panels.summary(conversation.policy())}")


def user_input(conversation: Conversation, call: Input) -> dict[str, Any]:
    """Takes pi-envguard's header off a prompt."""
    conversation.refresh()
    guards = {source.path for source in conversation.sources if source.format == "envguard"}
    if any(problem.file in guards for problem in conversation.problems):
        conversation.last_block = conversation.problems
        conversation.screen.notify(conversation.report("blocked", conversation.problems), "error")
        return {"action": "handled", "keep": True}
    guarded = bool(guards) if conversation.problems else conversation.policy().envguard is not None
    if call.source == "extension":
        return {"action": "continue"}
    bypass, text = split_header(call.text) if guarded else (None, call.text)
    if bypass or not call.steering:
        _set_bypass(conversation, bypass or _inherited_bypass(conversation))
    if bypass is None:
        return {"action": "continue"}
    return {"action": "transform", "text": text} if text.strip() else {"action": "handled"}


def _inherited_bypass(conversation: Conversation) -> Bypass:
    """A child agent's task comes as ordinary input, so its parent's bypass has to outlast that."""
    env = conversation.start.host.env
    return Bypass.named(env.get(_BYPASS_VARIABLE, "")) if env.get("PI_SUBAGENT_CHILD") == "1" else Bypass()


def _set_bypass(conversation: Conversation, bypass: Bypass) -> None:
    conversation.choices.bypass = bypass
    conversation.screen.status("envguard", f"envguard: skip {bypass.name}" if bypass.name else None)
    if conversation.host.env.get(_BYPASS_VARIABLE, "") != bypass.name:
        conversation.emit("variable", {"name": _BYPASS_VARIABLE, "value": bypass.name or None})
