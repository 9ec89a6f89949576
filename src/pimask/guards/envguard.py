"""pi-envguard's three parts: the unset fragment, redaction, and the header that lifts them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from pimask.core.policy import EnvGuard

Provenance = Literal["bash", "builtin", "third-party"]

_HEADER = re.compile(r"\s*((?:[^\S\n]*<pi-envguard:skip-(?:filter|redaction|all)!>[^\S\n]*(?:\n|\Z))+)")


@dataclass(frozen=True)
class Bypass:
    filter: bool = False
    redaction: bool = False

    @classmethod
    def named(cls, text: str) -> Bypass:
        everything = "all" in text
        return cls(everything or "filter" in text, everything or "redaction" in text)

    @property
    def name(self) -> str:
        return "all" if self.filter and self.redaction else "filter" * self.filter + "redaction" * self.redaction


def split_header(prompt: str) -> tuple[Bypass | None, str]:
    header = _HEADER.match(prompt)
    return (Bypass.named(header[1]), prompt[header.end() :]) if header else (None, prompt)


def with_unset(guard: EnvGuard, command: str) -> str:
    """The fragment shares the first line, so that the command's line numbers stay."""
    if not guard.filter_bash or not guard.variables:
        return command
    names = " ".join(f"'{name}'" for name, _ in guard.variables)
    return f"unset -v -- {names} 2>/dev/null || true; {command}"


def covers(guard: EnvGuard, provenance: Provenance) -> bool:
    settings = {"bash": guard.redact_bash, "builtin": guard.redact_builtin, "third-party": guard.redact_third_party}
    return settings[provenance]


def redactions(guard: EnvGuard) -> dict[str, str]:
    """Each eligible value and what is left of it, longest first."""
    values = sorted(
        {value for _, value in guard.variables if len(value) >= guard.minimum_length}, key=len, reverse=True
    )
    return {value: value[: guard.prefix] + guard.marker + value[len(value) - guard.suffix :] for value in values}


def redact(guard: EnvGuard, text: str) -> str:
    """Where two values overlap, the longer is redacted, and the rest of the shorter goes with it."""
    taken: list[tuple[int, int, str]] = []
    for value, redacted in redactions(guard).items():
        taken += ((*match.span(), redacted) for match in re.finditer(re.escape(value), text))
    pieces: list[str] = []
    position = longest = 0
    for start, end, redacted in sorted(taken, key=lambda span: (span[0], -span[1])):
        if start >= position:
            pieces += (text[position:start], redacted)
            longest = end - start
        elif end - start > longest:
            pieces[-1], longest = redacted, end - start
        position = max(position, end)
    return "".join(pieces) + text[position:]


def holds_redaction(guard: EnvGuard, text: str) -> bool:
    """A bare marker proves nothing: Markdown is full of them."""
    return any(redacted != guard.marker and redacted in text for redacted in redactions(guard).values())
