"""Expands braces such as `{a,b}`, as bash does in words and curl does in URLs."""

from __future__ import annotations

import re

from pimask.guards.shell.script import UNKNOWN

_INNERMOST = re.compile(r"\{([^{},]*,[^{}]*)\}")
_MOST = 256


def expand_braces(text: str) -> list[str]:
    """Return every expansion. If there are too many, `UNKNOWN` stands for the rest."""
    done: dict[str, None] = {}
    pending = [text]
    for _ in range(_MOST):
        if not pending:
            break
        text = pending.pop()
        if group := _INNERMOST.search(text):
            choices = group[1].split(",")[:_MOST]
            pending += [text[: group.start()] + choice + text[group.end() :] for choice in reversed(choices)]
        else:
            done[text] = None
    return [*done, UNKNOWN] if pending else list(done)
