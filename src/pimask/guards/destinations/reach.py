"""Defines `Reach`, which says where a tool call can send what it is given."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Reach:
    """The hosts that a call names, and whether it may also reach others (`unclear`). With neither, the call is local.

    The hosts stay out of `repr` because one can hold a value, as in `<token>.evil.example`.
    """

    hosts: tuple[str, ...] = field(default=(), repr=False)
    unclear: bool = False
    # The next two say how some of the hosts are named, which matters only to an issuer's scope.
    # These hosts stand in nothing but variables, and each has the names of those variables.
    in_variables: Mapping[str, frozenset[str]] = field(default_factory=dict, repr=False, compare=False)
    proxies: frozenset[str] = field(default=frozenset(), repr=False, compare=False)


LOCAL = Reach()
UNCLEAR = Reach(unclear=True)


def joined(reaches: Iterable[Reach]) -> Reach:
    every = list(reaches)
    hosts = dict.fromkeys(host for reach in every for host in reach.hosts)
    direct = {host for reach in every for host in reach.hosts if host not in reach.in_variables}
    in_variables: dict[str, frozenset[str]] = {}
    for host, variables in (item for reach in every for item in reach.in_variables.items()):
        if host not in direct:
            in_variables[host] = variables.union(in_variables.get(host, ()))
    proxies = frozenset(host for reach in every for host in reach.proxies)
    return Reach(tuple(hosts), any(reach.unclear for reach in every), in_variables, proxies)


def in_variable(name: str, reach: Reach) -> Reach:
    """Mark the hosts as the value of a variable, which no program is known to connect to."""
    return replace(reach, in_variables=dict.fromkeys(reach.hosts, frozenset([name])))


def as_proxy(reach: Reach) -> Reach:
    """Mark the hosts as ones that pass a request on, so that even one on this machine is not where it ends."""
    return replace(reach, proxies=frozenset(reach.hosts))


def or_unclear(reach: Reach) -> Reach:
    """Adjust the reach of something that surely uses the network: if it names no host, it is unclear and not local."""
    return reach if reach.hosts else UNCLEAR
