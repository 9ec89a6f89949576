"""Whether a scope lets a value go where a tool call reaches."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from pimask.core.destinations.entries import covers
from pimask.core.destinations.reach import Reach
from pimask.core.policy import Scope


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["pass", "notice", "refuse"]
    cause: Literal["", "tool", "host", "local", "unclear"] = ""
    hosts: tuple[str, ...] = field(default=(), repr=False)  # those that are not allowed


def judge(scope: Scope, tool: str, reach: Reach, trusted: Iterable[str]) -> Verdict:
    if scope.tools is not None and tool not in scope.tools:
        return Verdict("refuse", "tool")
    if scope.destinations is not None:
        allowed = (*scope.destinations, *trusted)
        if foreign := tuple(host for host in reach.hosts if not any(covers(entry, host) for entry in allowed)):
            return Verdict("refuse", "host", foreign)
    if reach.unclear:
        if scope.mode == "strict":
            return Verdict("refuse", "unclear")
        return Verdict("pass") if scope.destinations is None else Verdict("notice", "unclear")
    if not reach.hosts and scope.mode != "permissive":
        return Verdict("refuse", "local")
    return Verdict("pass")
