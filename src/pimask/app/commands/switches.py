"""Switching masking, rules and detectors on and off."""

from __future__ import annotations

from functools import partial

from pimask.app.commands import adjust, inspect
from pimask.app.conversation import Conversation
from pimask.app.lifecycle import announce_config
from pimask.config import edit
from pimask.core.policy import Rule
from pimask.disk.saving import save_config
from pimask.ui import panels
from pimask.ui.screen import Flow, choose, enter, page
from pimask.ui.text import one_line, short_path


def switch(conversation: Conversation, enabled: bool) -> None:
    conversation.switch(enabled)
    conversation.show_status()
    if enabled:
        conversation.screen.notify("Masking is on.")
    else:
        message = "All masking is off until you switch it on or restart Pi. Requests carry the history unmasked."
        conversation.screen.notify(message, "warning")


def toggle(conversation: Conversation, wanted: str) -> None:
    if wanted.lower() in ("on", "off"):
        switch(conversation, wanted.lower() == "on")
    elif wanted:
        conversation.screen.notify("Usage: /masking-toggle, /masking-toggle on or /masking-toggle off", "warning")
    else:
        switch(conversation, not conversation.enabled)


def reload(conversation: Conversation, _: str = "") -> None:
    conversation.choices.declined.clear()
    conversation.choices.filled.clear()
    conversation.refresh(force=True)
    announce_config(conversation)


def masking(conversation: Conversation, arguments: str) -> Flow[None]:
    verb, _, rest = arguments.partition(" ")
    if verb in ("on", "off"):
        switch(conversation, verb == "on")
    elif verb == "test":
        yield from inspect.trial(conversation, rest.strip())
    elif verb:
        conversation.screen.notify("Usage: /masking, /masking on, /masking off or /masking test <text>")
    else:
        yield from _screen(conversation)


def _row(conversation: Conversation, rule: Rule, number: int) -> str:
    state = "off " if not rule.enabled else "on  " if rule.literal or not rule.variable else "wait"
    hits = conversation.hits[rule.key]
    return f"{state} {rule.origin:<11} {hits:>5}  {one_line(rule.label, 44)}" + f" ({number})" * bool(number)


def _rows(conversation: Conversation, rules: list[Rule]) -> list[str]:
    """The answer comes back as text, so no two rows may read the same."""
    rows: dict[str, None] = {}
    for number, rule in enumerate(rules, 1):
        row = _row(conversation, rule, 0)
        rows[_row(conversation, rule, number) if row in rows else row] = None
    return list(rows)


def _screen(conversation: Conversation) -> Flow[None]:
    choice: int | None = 0
    while choice is not None:
        policy = conversation.policy()
        rules = sorted(policy.rules, key=lambda rule: (rule.origin == "built-in", not conversation.hits[rule.key]))
        heading = f"Masking is {'on' if conversation.enabled else 'off'}: {panels.summary(policy)}"
        columns, rows = "state source       hits  rule", _rows(conversation, rules)
        if conversation.start.mode != "tui":
            yield from page([panels.title(heading), panels.dim(columns), *rows])
        actions = [
            "Close",
            "Test a text…",
            "Add a rule…",
            f"Switch all masking {'off' if conversation.enabled else 'on'}",
        ]
        title = f"{heading}\nChoose a rule to switch it. Columns: state, source, hits, name."
        choice = yield from choose(title, [*actions, *rows], searchable=True, at=choice)
        if not choice:
            return
        if choice == 1:
            if text := (yield from enter("Text to test. It is not sent.")):
                yield from inspect.trial(conversation, text, modal=True)
        elif choice == 2:
            yield from adjust.add(conversation, "")
        elif choice == 3:
            switch(conversation, not conversation.enabled)
        else:
            _flip(conversation, rules[choice - len(actions)])


def _flip(conversation: Conversation, chosen: Rule) -> None:
    # The file may have been edited while the list was open, and a rule without an id is known by its position.
    same = [
        r
        for r in conversation.policy().rules
        if (r.origin, r.file, r.key, r.variable) == (chosen.origin, chosen.file, chosen.key, chosen.variable)
    ]
    if not same:
        return conversation.screen.notify("That rule has changed in the meantime, so nothing was switched.", "warning")
    rule = next((rule for rule in same if rule.id == chosen.id), same[0])
    places, enabled = conversation.places, not chosen.enabled
    if rule.origin == "built-in" and rule.pattern:
        return conversation.screen.notify("That rule comes with pi-secret-mask's config, and has no switch.", "warning")
    if rule.origin == "built-in":
        save_config(places, "global", partial(edit.set_detector, name=rule.id, enabled=enabled))
    elif rule.origin == "environment":
        save_config(places, "global", partial(edit.set_variable, name=rule.variable or "", protected=enabled))
    elif rule.origin == "global" or rule.origin == "project":
        save_config(places, rule.origin, partial(edit.set_rule_enabled, rule_id=rule.id, enabled=enabled), rule.file)
    else:
        message = f"That format has no switch. Edit rule {rule.number} in {short_path(rule.file, places.cwd)}."
        return conversation.screen.notify(message, "warning")
    conversation.refresh()
    message = f'"{rule.label}" is {"on" if enabled else "off"}.'
    if any(
        (other.id, other.origin, other.file) == (rule.id, rule.origin, rule.file) and other.enabled != enabled
        for other in conversation.policy().rules
    ):
        message = f'Saved, but another config file keeps "{rule.label}" as it was.'
    elif not enabled and conversation.hits[rule.key]:
        message += " What it has masked stays masked in this session: see /masking-allow."
    return conversation.screen.notify(message)
