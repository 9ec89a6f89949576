"""The commands that show what pimask does, and change nothing."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path

import pimask
from pimask.app.conversation import Conversation
from pimask.core.edits import apply
from pimask.core.fault import Fault
from pimask.core.finding.scan import Unscannable
from pimask.core.masking.masker import Masker
from pimask.core.policy import Rule
from pimask.ui import panels
from pimask.ui.screen import Ask, Flow, page
from pimask.ui.text import Line, count, one_line, short_path
from pimask.ui.wording import Language


def _terminal_command() -> str:
    """Works whether or not the package is installed in this Python."""
    parts = (sys.executable, str(Path(pimask.__file__).parent / "__main__.py"))
    shortened = [short_path(part) if os.name == "posix" else part for part in parts]
    return " ".join(
        short if shlex.quote(short.lstrip("~")) == short.lstrip("~") else f'"{part}"'
        for part, short in zip(parts, shortened, strict=True)
    )


def status(conversation: Conversation, _: str) -> Flow[None]:
    places = conversation.places
    if conversation.problems:
        lines = [
            panels.title("⛔ pimask blocks every request"),
            *conversation.report("invalid", conversation.problems).split("\n")[1:],
        ]
    else:
        policy = conversation.policy()
        state = "🔒 Masking is on" if conversation.enabled else "🔓 Masking is off"
        lines = [panels.title(f"{state}: {panels.summary(policy)}")]
        waiting = {pending.source.path for pending in policy.unconfirmed}
        lines += (
            f"Config: {short_path(source.path, places.cwd)}" + " (not confirmed)" * (source.path in waiting)
            for source in conversation.sources
        )
        if not conversation.sources:
            lines.append("No config file. /masking-add makes one.")
        if policy.envguard is None:
            lines.append(
                panels.dim(f"For pi-envguard's guard, put {{}} in {short_path(places.agent)}/extensions/envguard.json")
            )
        if not policy.references:
            lines.append(
                panels.dim(f"For pi-secret-mask's markers, put {{}} in {short_path(places.store)}/config.json")
            )
        if conversation.last_block:
            lines += ("Last block:", *conversation.report("blocked", conversation.last_block).split("\n")[1:])
    yield from page([*lines, panels.dim(f"In a terminal, `pimask` is: {_terminal_command()}")])


def rule_list(conversation: Conversation, _: str) -> Flow[None]:
    policy = conversation.policy()
    draft = Masker(policy, conversation.ledger.draft())

    def shown(rule: Rule) -> str:
        return rule.pattern or draft.ledger.issue(rule.literal or "", rule, follow=False).placeholder

    yield from page(panels.rule_list(policy, shown))


def history(conversation: Conversation, _: str) -> Flow[None]:
    yield from page(panels.history(list(conversation.events)))


def trial(conversation: Conversation, text: str, *, modal: bool = False, language: Language = "en") -> Flow[None]:
    policy = conversation.policy()
    if not conversation.enabled:
        return conversation.screen.notify("Masking is off. Switch it on with /masking-toggle to test it.", "warning")
    if not text:
        return conversation.screen.notify("Usage: /masking-test <text>")
    draft = Masker(policy, conversation.ledger.draft())
    try:
        edits = draft.edits(text)
    except Unscannable as failure:
        raise Fault(failure.problem) from None
    labels = [draft.rule(key).label for edit in edits for pair in edit.pairs for key in pair.rules[:1]]
    return (yield from page(panels.trial(text, apply(text, edits), edits, labels, language), modal=modal))


def sent(conversation: Conversation, _: str) -> Flow[None]:
    payload = yield Ask("payload")
    if not isinstance(payload, str):
        return conversation.screen.notify("No request has been sent since Pi started.")
    lines: list[Line] = []
    total = newest = 0
    for text in payload.split("\n"):
        edits = conversation.masker.restorer.edits(text)
        if edits or (not total and text.strip().startswith('"role": "user"')):
            newest = len(lines) + 1
        lines += panels.marked(text, [(edit.start, edit.end) for edit in edits])
        rules = {text[edit.start : edit.end]: edit.pairs[0].rule for edit in edits}
        indent = text[: len(text) - len(text.lstrip())]
        lines += (
            panels.dim(f"{indent}↳ {one_line(fake, 40)}: {conversation.label(key)}") for fake, key in rules.items()
        )
        total += len(edits)
    heading = panels.title(f"The last request, as the provider got it: {count(total, 'placeholder')}")
    return (yield from page([heading, *lines], at=newest, modal=True))
