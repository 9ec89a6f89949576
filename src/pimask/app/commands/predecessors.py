"""/secret-mask and /protecter, for the habits of those extensions' users."""

from __future__ import annotations

from pimask.app.commands import inspect, switches
from pimask.app.conversation import Conversation
from pimask.disk.audit import AuditLog
from pimask.ui import panels
from pimask.ui.protecter_wording import say
from pimask.ui.screen import Flow, choose, page
from pimask.ui.text import Line

_SHOWN, _MOST = 20, 100


def secret_mask(conversation: Conversation, verb: str) -> None:
    if verb in ("on", "off"):
        switches.switch(conversation, verb == "on")
    elif verb in ("", "status"):
        policy = conversation.policy()
        markers = "on" if policy.references else "off, until a pi-secret-mask config exists"
        state = "on" if conversation.enabled else "off"
        conversation.screen.notify(f"Masking is {state}: {panels.summary(policy)}. Markers are {markers}.")
    else:
        conversation.screen.notify("Usage: /secret-mask status|on|off")


def protecter(conversation: Conversation, arguments: str) -> Flow[None]:
    verb, _, rest = arguments.partition(" ")
    rest, language = rest.strip(), conversation.language
    if verb in ("", "status"):
        yield from page(_status(conversation))
    elif verb == "reload":
        conversation.refresh(force=True)
        conversation.screen.notify(say("reloaded", language, rules=len(panels.own_rules(conversation.policy()))))
    elif verb == "test" and rest:
        yield from inspect.trial(conversation, rest, language=language)
    elif verb == "logs" and (rest in ("", "clear") or (rest.isdecimal() and len(rest) < 4 and 1 <= int(rest) <= _MOST)):
        yield from _logs(conversation, rest)
    else:
        conversation.screen.notify(say("usage", language))


def _status(conversation: Conversation) -> list[Line]:
    language, problems = conversation.language, conversation.problems
    state = "blocked" if problems or not conversation.start.gate else "ready" if conversation.enabled else "off"
    lines = [panels.title(say(state, language)), say("gate" if conversation.start.gate else "no gate", language)]
    if not problems:
        policy = conversation.policy()
        lines += (
            say("counts", language, rules=len(panels.own_rules(policy)), pairs=len(conversation.ledger.by_value)),
            say("settings", language, compaction=policy.compaction, attachments=policy.attachments),
        )
    if last := problems or conversation.last_block:
        return [*lines, say("last block", language), *conversation.report("blocked", last).split("\n")[1:]]
    return [*lines, say("no block", language)]


def _logs(conversation: Conversation, argument: str) -> Flow[None]:
    language, name = conversation.language, conversation.policy().audit_log
    if name is None:
        return conversation.screen.notify(say("no log", language))
    log = AuditLog(conversation.places, name, conversation.machine_key)
    answers = [say("yes", language), say("no", language)]
    if argument == "clear":
        if (yield from choose(say("clear?", language), answers)) == 0:
            log.clear()
            conversation.screen.notify(say("cleared", language))
    elif conversation.start.mode != "tui":
        conversation.screen.notify(say("terminal only", language), "warning")
    elif (yield from choose(say("show?", language), answers)) == 0:
        records, unreadable = log.newest(int(argument or _SHOWN))
        lines = [panels.title(say("records", language, count=len(records)))]
        lines += [say("unreadable", language, count=unreadable)] * bool(unreadable)
        for record in records:
            lines += (
                panels.dim(f"{record.time}  {record.provider}  {record.request}"),
                f"  {record.value} → {record.placeholder}",
            )
        yield from page(lines, modal=True)
    return None
