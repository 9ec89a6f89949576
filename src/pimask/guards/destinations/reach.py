"""Defines `Reach`, which says where a tool call can send what it is given."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reach:
    """The hosts that a call names, and whether it may also reach others (`unclear`). With neither, the call is local.

    The hosts stay out of `repr` because one can hold a value, as in `<token>.evil.example`.
    """

    hosts: tuple[str, ...] = field(default=(), repr=False)
    unclear: bool = False


LOCAL = Reach()
UNCLEAR = Reach(unclear=True)


def joined(reaches: Iterable[Reach]) -> Reach:
    every = list(reaches)
    hosts = dict.fromkeys(host for reach in every for host in reach.hosts)
    return Reach(tuple(hosts), any(reach.unclear for reach in every))


def or_unclear(reach: Reach) -> Reach:
    """Adjust the reach of something that surely uses the network: if it names no host, it is unclear and not local."""
    return reach if reach.hosts else UNCLEAR
