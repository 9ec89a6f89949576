"""Tells where a program runs the command that it is handed: on this machine, in a container, or on another machine."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address

from pimask.guards.shell.code import SSH_VALUED
from pimask.guards.shell.launch import program_name
from pimask.guards.shell.options import names, operands, split_options
from pimask.guards.shell.script import UNKNOWN

_OWN_NAMES = names("localhost localhost.localdomain ip6-localhost host.docker.internal host.containers.internal")
_ENGINES = names("docker podman nerdctl docker-compose")
_ENGINE_VALUED = names("-e -u -w -f -p -l -c -H --env --env-file --user --workdir --file --name --label --cidfile")
_MOUNT = re.compile(r"-[a-z]*v.*|--(?:volume|mount|privileged|device).*", re.DOTALL)
# Captures the host of an operand such as `user@host:path`. A single letter is a Windows drive.
_HOST_OF_PATH = re.compile(r"(?:[^/@:]+@)?(\[[^\]]+\]|\w[\w.-]+):")


@dataclass(frozen=True)
class Elsewhere:
    """A command's arguments from the index `start` on are for another file system.

    A container that is already set up often has the project as its working folder, so it `may_share_project`.
    """

    start: int
    may_share_project: bool = False


def is_this_machine(host: str) -> bool:
    try:
        address = ip_address(host.strip("[]"))
    except ValueError:
        return host.lower() in _OWN_NAMES or host.lower().endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def elsewhere(argv: Sequence[str]) -> Elsewhere | None:
    """Return None if the command runs here, or may."""
    name = program_name(argv[0]) if argv else ""
    if name in ("ssh", "autossh"):
        hosts = operands(split_options(argv, SSH_VALUED, in_order=True))
        redirected = any(re.search(r"(?i)hostname|localcommand|proxycommand", text) for text in argv)
        if hosts and not redirected and _is_another(hosts[0].value.rpartition("@")[2]):
            command = operands(split_options(argv[hosts[0].index :], SSH_VALUED, in_order=True))
            return Elsewhere(hosts[0].index + command[0].index if command else len(argv))
    if name in ("kubectl", "oc") and "exec" in argv and "--" in argv:
        return Elsewhere(argv.index("--") + 1)
    if name in _ENGINES and not any(map(_MOUNT.fullmatch, argv)):
        given = operands(split_options(argv, _ENGINE_VALUED))
        verb = next((n for n, operand in enumerate(given[:2]) if operand.value in ("run", "exec")), None)
        if verb is not None and len(given) > verb + 2:
            is_fresh = verb == 0 and given[0].value == "run" and name != "docker-compose"
            return Elsewhere(given[verb + 2].index, may_share_project=not is_fresh)
    return None


def is_remote_path(argv: Sequence[str], argument: str) -> bool:
    """Say whether an argument of a copying program, such as `box:file`, names a file on another machine."""
    name = program_name(argv[0])
    host = _HOST_OF_PATH.match(argument)
    copies = name in ("scp", "rsync", "sftp") or (name in ("kubectl", "oc") and "cp" in argv[1:2])
    return copies and host is not None and _is_another(host[1])


def _is_another(host: str) -> bool:
    return UNKNOWN not in host and not is_this_machine(re.sub(r"\A(?:ssh://)?([^:]*):\d+\Z|\Assh://", r"\1", host))
