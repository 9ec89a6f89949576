"""Reads the entries of a `destinations` list, and says which hosts each one covers."""

from __future__ import annotations

import re
import unicodedata
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

# Matches a domain, with an optional `*.`. One that ends in a number is refused, since resolvers read it as an address.
_DOMAIN = re.compile(r"(?:\*\.)?(?:[\w-]{1,63}\.)*(?!(?:\d+|0x[\da-f]*)\Z)[\w-]{1,63}", re.ASCII)
_LEADING_OCTETS = re.compile(r"((?:\d+\.){1,3})\*(?:\.\*){0,2}")
# An issuer's entry may hold these, each for one label of a host. A user's entry may not.
_LABELS = {"{name}": r"[\w-]+", "{region}": r"[a-z]{2}(?:-[a-z]+){1,2}-\d"}


def canonical(host: str) -> str:
    """Give a host its one spelling. Other scripts become punycode, so that a look-alike shows as one."""
    with suppress(ValueError):
        return str(ip_address(host.removeprefix("[").removesuffix("]")))
    labels = unicodedata.normalize("NFKC", host).lower().replace("。", ".").removesuffix(".").split(".")
    return ".".join(label if label.isascii() else "xn--" + label[:63].encode("punycode").decode() for label in labels)


def valid_destination(entry: str) -> bool:
    """Whether the entry is a domain, `*.domain`, `=host`, an IP address, octets such as `10.0.*`, or a CIDR range."""
    if entry.startswith("="):
        return "*" not in entry and _DOMAIN.fullmatch(canonical(entry[1:])) is not None
    return _network(entry) is not None or _DOMAIN.fullmatch(canonical(entry)) is not None


def entry_for(host: str) -> str:
    """Return the entry that covers this host and no other."""
    return host if _network(host) is not None else "=" + host


def covers(entry: str, host: str) -> bool:
    if entry.startswith("="):
        labels = (_LABELS.get(label) or re.escape(label) for label in canonical(entry[1:]).split("."))
        return re.fullmatch(r"\.".join(labels), host) is not None
    network = _network(entry)
    if network is not None:
        try:
            return ip_address(host) in network
        except ValueError:
            return False
    domain = canonical(entry)
    if not _DOMAIN.fullmatch(domain):
        return False
    return host == domain or host.endswith("." + domain.removeprefix("*."))


def _network(entry: str) -> IPv4Network | IPv6Network | None:
    if leading := _LEADING_OCTETS.fullmatch(entry):
        octets = leading[1].split(".")[:-1]
        entry = ".".join([*octets, "0", "0", "0"][:4]) + f"/{8 * len(octets)}"
    try:
        return ip_network(entry.removeprefix("[").removesuffix("]"), strict=False)
    except ValueError:
        return None
