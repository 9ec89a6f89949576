"""Finds the host in an environment variable, and tells a variable that steers a program from one that only holds it."""

from __future__ import annotations

import re

from pimask.guards.destinations.clients import CLIENTS
from pimask.guards.destinations.reach import LOCAL, Reach, in_variable
from pimask.guards.destinations.urls import address_reach, is_url, proxy_reach, url_reach

# Matches the name of a variable that holds a host, such as `HTTPS_PROXY` or `DB_HOST`, but not `NO_PROXY`.
_HOST_VARIABLE = re.compile(r"(?i)(?!no_)\w+_proxy|\w+_(?:host|server|addr|endpoint|registry)|pghost(?:addr)?")
_PROXY_VARIABLE = re.compile(r"(?i)(?:https?|all|ftp|rsync)_proxy")
# Matches in the name of a variable that tells a package manager where its packages are.
_REGISTRY_VARIABLE = re.compile(r"(?i)registr(?:y|ies)|index|mirror|repository_url|publish_url|find_links")
# A listed client ignores most variables, so only those with its prefix redirect it.
_PREFIXES = {"gh": "GH_", "glab": "GITLAB_", "aws": "AWS_", "git": "GIT_", "psql": "PG", "mysql": "MYSQL_"}
# These programs send all that they are given to the host that the variable names.
_SERVERS = frozenset(("DOCKER_HOST", "CONTAINER_HOST", "BUILDKIT_HOST", "VAULT_ADDR", "NOMAD_ADDR", "CONSUL_HTTP_ADDR"))


def variable_reach(program: str, name: str, value: str) -> Reach:
    """Find the host to which an environment variable could send a program."""
    if _PROXY_VARIABLE.fullmatch(name):
        return proxy_reach(value)
    is_client = program in CLIENTS or program == "git"
    if is_client and not name.startswith(_PREFIXES.get(program, "=")):
        return LOCAL
    if name == "GIT_SSH_COMMAND":
        return Reach(CLIENTS["ssh"].reach(value.split()).hosts)
    if is_url(value):
        reach = url_reach(value)
    elif _HOST_VARIABLE.fullmatch(name) or name.upper().endswith("ENDPOINT_URL"):
        reach = setting_reach(value)
    else:
        return LOCAL
    if "proxy" in name.lower():
        return proxy_reach(value) if reach.hosts else reach
    is_programs_own = name.lower().removeprefix(program) in ("_host", "_addr", "_server", "_endpoint", "_url")
    steers = is_client or is_programs_own or name in _SERVERS or _REGISTRY_VARIABLE.search(name)
    return reach if steers else in_variable(name, reach)


def setting_reach(value: str) -> Reach:
    """Read the value of a host setting. `0.0.0.0` and `::` count as local, since they tell a server where to listen."""
    return (
        LOCAL if re.fullmatch(r"(?:0\.0\.0\.0|\[?::\]?|)(?::\d+)?|true|false|\d{1,5}", value) else address_reach(value)
    )
