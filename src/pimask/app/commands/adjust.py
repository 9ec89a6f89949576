"""Mending a miss and mending a false alarm."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from pimask.app.conversation import Conversation
from pimask.config import build_policy
from pimask.config.edit import add_allowed, add_rule
from pimask.core.edits import Pair
from pimask.core.finding.detectors import DETECTORS
from pimask.core.finding.scan import Unscannable
from pimask.core.masking.allowlist import Allowlist
from pimask.core.masking.masker import Masker
from pimask.core.policy import Level, Source
from pimask.core.values import preview
from pimask.disk.saving import git_would_add_config, ignore_config_in_git, save_config
from pimask.ui.screen import Flow, choose, enter
from pimask.ui.text import count, one_line, short_path

_RECENT = 50
_CONTEXT = 18
_NO_UI = "{} needs dialogs, which this mode of Pi does not have. Edit {} instead."


def _has_dialogs(conversation: Conversation, name: str) -> bool:
    if conversation.start.mode not in ("tui", "rpc"):
        conversation.screen.notify(_NO_UI.format(name, short_path(conversation.places.global_config)), "warning")
    return conversation.start.mode in ("tui", "rpc")


def add(conversation: Conversation, arguments: str) -> Flow[None]:
    if arguments:
        message = "/masking-add takes no argument, since Pi keeps commands in its input history. It asks for the value."
        conversation.screen.notify(message, "warning")
    rule = (yield from _new_rule()) if _has_dialogs(conversation, "/masking-add") else None
    if rule is None:
        return
    question = f"{_preview(conversation, add_rule(None, rule))}\nWhere should the rule be saved?"
    answer = yield from choose(question, ["For this project", "For all projects", "Cancel"])
    if answer not in (0, 1):
        return
    level: Level = "global" if answer else "project"
    places = conversation.places
    path = save_config(places, level, partial(add_rule, rule=rule))
    conversation.refresh()
    conversation.screen.notify(f"Saved in {short_path(path, places.cwd)}. It applies from the next request.")
    if level == "project" and git_would_add_config(places):
        question = "The file can hold secrets. Add it to .gitignore?"
        if (yield from choose(question, ["Yes, ignore it", "No"])) == 0:
            ignore_config_in_git(places)


def _new_rule() -> Flow[dict[str, Any] | None]:
    kinds = ["A value", "An environment variable", "A pattern", "A preset, such as email addresses"]
    kind = yield from choose("What should pimask protect?", kinds)
    if kind == 0 and (value := (yield from enter("The value. It is not shown, and not sent.", secret=True)).strip()):
        return {"id": "value", "real": value}
    if kind == 1 and (name := (yield from enter("The variable's name")).strip().lstrip("$")):
        return {"id": name.lower(), "realFromEnv": name}
    if kind == 2 and (pattern := (yield from enter("A JavaScript pattern. If it has groups, only they are masked."))):
        literal = re.fullmatch(r"/(.+)/([gimsuv]*)", pattern)
        flags = {"flags": literal[2]} if literal and literal[2] else {}
        return {"id": "pattern", "type": "regex", "pattern": literal[1] if literal else pattern} | flags
    if kind == 3:
        presets = sorted(DETECTORS.values(), key=lambda detector: not detector.personal)
        rows = [f"{preset.name:<34} {preset.label}" for preset in presets]
        if (index := (yield from choose("Which preset?", rows, searchable=True))) is not None:
            return {"id": presets[index].name, "preset": presets[index].name}
    return None


def _preview(conversation: Conversation, config: bytes) -> str:
    """Tries the rule alone. An invalid one raises, and so is never saved."""
    policy = build_policy([Source("masking", "global", "the new rule", config)], conversation.host.env, lambda _: True)
    conversation.warn(*policy.warnings)
    rule = policy.rules[0]
    draft = Masker(replace(policy, rules=(rule,)), conversation.ledger.draft())
    if rule.literal:
        return f"The model will see it as: {one_line(draft.mask(rule.literal), 48)}"
    if rule.variable:
        return f"${rule.variable} is not set. The rule will wait for it."
    try:
        layers = [layer for text in conversation.cache.texts.values() for layer in draft.scan(text.source).walk()]
    except Unscannable:
        return "This pattern is too slow for a text in this conversation, which would be withheld."
    values = list(
        {layer.text[start:end]: None for layer in layers for start, end, key in layer.spans if key == rule.key}
    )
    examples = ": " + ", ".join(one_line(preview(value)) for value in values[:4]) if values else "."
    return f"It matches {count(len(values), 'value')} in this conversation{examples}"


def allow(conversation: Conversation, _: str) -> Flow[None]:
    recent = _recent(conversation)
    if not recent:
        return conversation.screen.notify("Nothing is masked in this session.")
    if not _has_dialogs(conversation, "/masking-allow"):
        return None
    rows = [f"{number:>2}. {row}" for number, row in enumerate(recent.values(), 1)]
    index = yield from choose("Which of these is not a secret?", rows, searchable=True)
    if index is None:
        return None
    value = list(recent)[index]
    # The whole value is for the eyes of someone at the terminal only.
    shown = one_line(value, 200) if conversation.start.mode == "tui" else preview(value)
    answer = yield from choose(
        f"Send this to the model as it is?\n{shown}", ["In this project", "In all projects", "No"]
    )
    if answer not in (0, 1):
        return None
    path = save_config(conversation.places, "global" if answer else "project", partial(add_allowed, text=value))
    conversation.refresh()
    return conversation.screen.notify(f"Allowed in {short_path(path, conversation.places.cwd)}.")


def _recent(conversation: Conversation) -> dict[str, str]:
    """Masked values, newest first, each with a row that shows where it stood."""
    allowlist, rows = Allowlist(conversation.policy().allowlist), {}
    for pair, before in _sightings(conversation):
        if not pair.phrase and pair.value not in rows and not allowlist.holds(pair.value):
            label = one_line(conversation.label(pair.rule), 36)
            rows[pair.value] = f"{before + preview(pair.value):<{_CONTEXT + 8}}  {label}"
        if len(rows) == _RECENT:
            break
    return rows


def _sightings(conversation: Conversation) -> Iterator[tuple[Pair, str]]:
    cache = conversation.cache
    cache.mask(conversation.checkpoint)  # an edit to the config has left the texts unscanned
    for text in reversed(cache.texts.values()):
        edits = text.edits or []
        for index, edit in reversed(list(enumerate(edits))):
            start = max(edits[index - 1].end if index else 0, edit.start - _CONTEXT)
            before = text.source[start : edit.start].rpartition("\n")[2]
            yield from ((pair, before) for pair in edit.pairs)
    # Straight after a resume there are no texts yet.
    yield from ((pair, "") for pair in reversed(conversation.ledger.followed))
