"""This module selects environment variables by a list of globs, and makes a rule for the value of each."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterable, Mapping, Sequence

from pimask.core.policy import Rule
from pimask.core.values import followable

DEFAULT_GLOBS = ("*_TOKEN", "*_SECRET", "*_PASSWORD", "*_KEY")


def select(globs: Sequence[str], names: Iterable[str]) -> set[str]:
    """Return the names that the globs select.

    The last glob that matches a name decides, and one with a leading ! drops it. Only * and ? are wildcards.
    """
    candidates = set(names)
    selected: set[str] = set()
    for entry in globs:
        glob = entry.removeprefix("!")
        if "*" in glob or "?" in glob:
            matching = set(filter(re.compile(fnmatch.translate(glob.replace("[", "[[]"))).match, candidates))
        else:
            matching = candidates & {glob}
        selected = selected - matching if entry.startswith("!") else selected | matching
    return selected


def variable_rules(names: Iterable[str], protected: set[str], env: Mapping[str, str]) -> list[Rule]:
    """Make a rule for each variable whose value can be followed. It is enabled if the name is in `protected`."""
    return [
        Rule(f"env:{name}", name, "environment", enabled=name in protected, literal=env[name], variable=name)
        for name in sorted(names)
        if followable(env[name])
    ]
