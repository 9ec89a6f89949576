"""Where a tool call can send what it is given."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reach:
    """No hosts and not unclear means local use. A host can hold a value, as in `<token>.evil.example`."""

    hosts: tuple[str, ...] = field(default=(), repr=False)
    unclear: bool = False


LOCAL = Reach()
UNCLEAR = Reach(unclear=True)


def joined(reaches: Iterable[Reach]) -> Reach:
    every = list(reaches)
    hosts = dict.fromkeys(host for reach in every for host in reach.hosts)
    return Reach(tuple(hosts), any(reach.unclear for reach in every))


def or_unclear(reach: Reach) -> Reach:
    """For something that is known to use the network."""
    return reach if reach.hosts else UNCLEAR
