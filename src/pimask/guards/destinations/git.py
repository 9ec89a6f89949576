"""Finds the hosts that a git command names. A remote such as `origin` does not count, as its URL was set up earlier."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pimask.guards.destinations.reach import LOCAL, UNCLEAR, Reach, joined
from pimask.guards.destinations.urls import is_url, proxy_reach, remote_reach, url_reach
from pimask.guards.shell.options import names, operands, split_options
from pimask.guards.shell.script import UNKNOWN

_TRANSFERS = names("clone fetch pull push ls-remote")
_VALUED = names("-b -c -j -o --branch --config --depth --filter --origin --push-option --reference --repo --remote")


def git_reach(argv: Sequence[str]) -> Reach:
    leading = split_options(argv, names("-c -C --git-dir --work-tree"), in_order=True)
    rest = [operand.value for operand in operands(leading)] or [""]
    arguments = split_options(rest, _VALUED)
    given = [operand.value for operand in operands(arguments)]
    settings = [argument.value for argument in leading if argument.option == "-c"]
    remotes = [argument.value for argument in arguments if argument.option in ("--repo", "--remote")]
    if rest[0] in _TRANSFERS:
        settings += [argument.value for argument in arguments if argument.option in ("-c", "--config")]
        # Later operands are refspecs, whose colon does not follow a host.
        remotes += given[:1] + [text for text in given[1:] if is_url(text) or re.match(r"[^:/]+@[^:/]+:", text)]
    elif rest[0] in ("remote", "submodule", "subtree", "svn", "lfs"):
        remotes += [text for text in given if UNKNOWN not in text or ":" in text]
    elif rest[0] == "config":
        settings.append("=".join(given[1:] if given[:1] == ["set"] else given))
    elif rest[0] != "archive":
        remotes = []
    return joined([*map(_remote, remotes), *map(_setting, settings)])


def _remote(text: str) -> Reach:
    return UNCLEAR if text.startswith((UNKNOWN, "ext::")) else remote_reach(text)


def _setting(text: str) -> Reach:
    """Read a `key=value` of git's config that can redirect it: a URL, a rewrite, a proxy or an SSH command."""
    key, _, value = text.partition("=")
    if rewrite := re.fullmatch(r"(?i)url\.(.+)\.(?:push)?insteadof", key):
        return remote_reach(rewrite[1])
    if scoped := re.fullmatch(r"(?i)(?:http|credential)\.(.+://.+)\.(\w+)", key):
        return joined([url_reach(scoped[1]), _setting(f"{scoped[2]}={value}")])
    if key.lower().endswith("proxy"):
        return proxy_reach(value)
    if key.lower().endswith("sshcommand"):
        return UNCLEAR
    return remote_reach(value) if key.lower().endswith("url") else LOCAL
