"""The slash commands. The shim registers the same names."""

from __future__ import annotations

from collections.abc import Callable

from pimask.app.calls import Command
from pimask.app.commands import adjust, inspect, predecessors, switches
from pimask.app.conversation import Conversation
from pimask.core.fault import Fault
from pimask.ui.screen import Flow

COMMANDS: dict[str, Callable[[Conversation, str], Flow[None] | None]] = {
    "masking": switches.masking,
    "masking-status": inspect.status,
    "masking-list": inspect.rule_list,
    "masking-history": inspect.history,
    "masking-test": inspect.trial,
    "masking-sent": inspect.sent,
    "masking-clear": lambda conversation, _: conversation.screen.panel([]),
    "masking-toggle": switches.toggle,
    "masking-reload": switches.reload,
    "masking-add": adjust.add,
    "masking-allow": adjust.allow,
    "secret-mask": predecessors.secret_mask,
    "protecter": predecessors.protecter,
}


def command(conversation: Conversation, call: Command) -> Flow[None]:
    try:
        conversation.refresh()
        yield from COMMANDS[call.name](conversation, call.arguments.strip()) or ()
    except Fault as fault:
        conversation.screen.notify(conversation.report("failed", fault.problems), "error")
