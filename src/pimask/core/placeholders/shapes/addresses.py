"""IPv4 addresses. They are mapped by their /24, so that neighbours stay neighbours."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import count

from pimask.core.placeholders.keys import ConversationKey

_PRIVATE = re.compile(
    r"10\.|172\.(?:1[6-9]|2[0-9]|3[01])\.|192\.168\.|169\.254\.|100\.(?:6[4-9]|[7-9].|1[01].|12[0-7])\."
)
_PUBLIC_FIRST = [n for n in range(11, 224) if n not in (100, 127, 169, 172, 192, 198, 203)]
_OCTETS = frozenset(map(str, range(256)))
_TRIES = 64


def is_private(address: str) -> bool:
    return _PRIVATE.match(address) is not None


def _network(address: str) -> str:
    return address[: address.rindex(".")]


class Subnets:
    """The private /24 networks that have a stand-in. Any address in one is known by its last octet."""

    def __init__(self, key: ConversationKey) -> None:
        self._key = key
        self.fakes: dict[str, str] = {}
        self.reals: dict[str, str] = {}
        self._wide: dict[str, str] = {}  # the same by /16
        self._taken: set[str] = set()  # real /24 and /16 networks, and the /16 stand-ins

    def reserve(self, values: Iterable[str]) -> None:
        beginnings = {value.rpartition(".")[0] for value in values}
        networks = set(filter(is_private, (network for network in beginnings if network.count(".") == 2)))
        self._taken.update(networks, map(_network, networks))

    def add(self, real: str, fake: str) -> None:
        self.fakes.setdefault(real, fake)
        self.reals.setdefault(fake, real)
        self._wide.setdefault(_network(real), _network(fake))
        self._taken.update((real, _network(real), _network(fake)))

    def mask(self, text: str) -> str:
        """The stand-in, if the text is an address in a network that has one."""
        network, _, host = text.rpartition(".")
        return f"{self.fakes[network]}.{host}" if network in self.fakes and host in _OCTETS else ""

    def restore(self, address: str) -> str | None:
        network, _, host = address.rpartition(".")
        if network in self.reals and host in _OCTETS:
            return f"{self.reals[network]}.{host}"
        return next((f"{real}.0.0" for real, fake in self._wide.items() if f"{fake}.0.0" == address), None)

    def candidates(self, address: str, keep: int) -> Iterator[str]:
        """Stand-ins for an address, best first. The first `keep` octets stay for as long as that leaves a choice."""
        network, _, host = address.rpartition(".")
        private = is_private(address)
        if private and keep < 3:
            if network not in self.fakes and (fake := self._free_network(network, keep)):
                self.add(network, fake)
            if network in self.fakes:
                yield f"{self.fakes[network]}.{host}"
        for attempt in count():
            kept = address.split(".")[: keep if attempt < _TRIES else 0]
            first, second, third, shift = self._key.draw(f"ipv4:{attempt}:{network}", 4)
            drawn = [10 if private else _PUBLIC_FIRST[first % len(_PUBLIC_FIRST)], second, third]
            last = host if host in ("0", "255") and keep < 3 else 1 + (int(host) + shift) % 254
            yield ".".join(map(str, [*kept, *drawn[len(kept) :], last]))

    def _free_network(self, network: str, keep: int) -> str | None:
        wide, _, third = network.rpartition(".")
        for attempt in range(_TRIES):
            if keep == 2 or (keep and not network.startswith("10.")):
                fake = f"{wide}.{self._key.draw(f'ipv4:{attempt}:{network}', 1)[0]}"
            elif attempt:
                fake = "10.{}.{}".format(*self._key.draw(f"ipv4:{attempt}:{network}", 2))
            else:
                fake = f"{self._wide.get(wide) or self._free_wide(wide)}.{self._third(wide, int(third))}"
            if fake != network and fake not in self.reals and fake not in self._taken:
                return fake
        return None

    def _free_wide(self, wide: str) -> str:
        # The low ones are left out: they fill examples and defaults, which must not be "restored".
        choices = [f"10.{33 + byte % 200}" for byte in self._key.draw(f"ipv4:{wide}", _TRIES)]
        return next((choice for choice in choices if choice not in self._taken and choice != wide), choices[0])

    def _third(self, wide: str, octet: int) -> int:
        """A permutation that keeps shared leading bits, and so every subnet between /16 and /24. Zero stays."""
        flips = self._key.draw(f"ipv4:third:{wide}", 256)
        return octet ^ sum((flips[(256 | octet) >> (bit + 1)] & 1) << bit for bit in range(8) if octet >> (bit + 1))
