"""Decides whether a rule's scope lets a value go where a tool call reaches."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from pimask.core.policy import Scope
from pimask.guards.destinations.entries import covers
from pimask.guards.destinations.reach import Reach


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["notice", "refuse"]
    cause: Literal["tool", "host", "local", "unclear"]
    hosts: tuple[str, ...] = field(default=(), repr=False)  # those that are not allowed


def judge(scope: Scope, tool: str, reach: Reach, trusted: Iterable[str]) -> list[Verdict]:
    """Return a verdict for each limit that the call breaks, because the user's yes to one does not lift the rest."""
    verdicts = []
    if scope.tools is not None and tool not in scope.tools:
        verdicts.append(Verdict("refuse", "tool"))
    if scope.destinations is not None:
        allowed = (*scope.destinations, *trusted)
        if foreign := tuple(host for host in reach.hosts if not any(covers(entry, host) for entry in allowed)):
            verdicts.append(Verdict("refuse", "host", foreign))
    if reach.unclear:
        if scope.mode == "strict":
            verdicts.append(Verdict("refuse", "unclear"))
        elif scope.destinations is not None:
            verdicts.append(Verdict("notice", "unclear"))
    elif not reach.hosts and scope.mode != "permissive":
        verdicts.append(Verdict("refuse", "local"))
    return verdicts
