"""This module finds out which of pimask's predecessors, the extensions that it replaces, are installed in Pi.

One that runs beside pimask would mask the same text again. The module also tells how pimask itself was installed.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import orjson

from pimask.disk.places import Places

_NAME = re.compile(r"(?<![\w-])pi-(?:data-masking|envguard|secret-mask|information-protecter)(?![\w-])")
_COMMANDS = {
    "masking-status": "pi-data-masking",
    "secret-mask": "pi-secret-mask",
    "protecter": "pi-information-protecter",
}


def predecessors_beside(places: Places, sources: Iterable[str], commands: Iterable[str]) -> list[str]:
    """Name the predecessors that Pi has, judging by its extensions' paths and commands.

    pi-envguard registers nothing that Pi lists, so Pi's settings are read as well.
    """
    named = {name for source in (*sources, *_installed(places)) for name in _NAME.findall(source)}
    # Pi numbers a command that two extensions register.
    twice = {
        _COMMANDS[name] for name, _, number in (c.partition(":") for c in commands) if number and name in _COMMANDS
    }
    return sorted(named | twice)


def installed_as_package(places: Places) -> bool:
    """Say whether pimask came by `pi install`. A local folder may have any name, so its manifest is read."""
    for source in _installed(places):
        with suppress(OSError, ValueError, TypeError, KeyError):
            if re.search(r"[:/]pimask(?:\.git)?(?:@[^/]*)?$", source) or (
                orjson.loads((places.agent / source / "package.json").read_bytes())["name"] == "pimask"
            ):
                return True
    return False


def _installed(places: Places) -> Iterator[str]:
    """Yield the packages and extensions that Pi's global and project settings switch on."""
    for folder in (places.agent, places.cwd / ".pi"):
        with suppress(OSError, ValueError, TypeError, AttributeError, KeyError):
            settings = orjson.loads((folder / "settings.json").read_bytes())
            for entry in (*settings.get("packages", ()), *settings.get("extensions", ())):
                if isinstance(entry, str) and entry[:1] not in "!-":
                    yield entry
                elif isinstance(entry, dict) and entry.get("extensions") != []:
                    yield str(entry["source"])
        yield from (path.name for path in folder.glob("extensions/pi-*"))
