"""This module owns the list of project configs that the user has confirmed, each by its path and its hash.

A confirmation holds in the file's own project. A repository inside that one, such as a submodule, needs its own, or
else a `git init` in a folder above would bring an old confirmation into force.
"""

from __future__ import annotations

import os
from collections.abc import Callable

import orjson

from pimask.core.fault import Fault, Problem
from pimask.core.policy import Source
from pimask.disk import private
from pimask.disk.places import Places, errno_name

VERSION = 1
# An entry for an enclosed project joins two paths with this character, which no path can hold.
_SEPARATOR = "\0"


def _entry(source: Source) -> str:
    path = os.path.abspath(source.path)
    return path + _SEPARATOR + source.encloses if source.encloses else path


class TrustList:
    def __init__(self, places: Places) -> None:
        self._state = places.state
        self.path = places.state / "trust.json"

    def confirmed(self, source: Source) -> bool:
        return self._read().get(_entry(source)) == source.digest

    def confirm(self, source: Source) -> None:
        self._change(lambda files: files | {_entry(source): source.digest})

    def revoke(self, source: Source) -> None:
        """Takes back the file's confirmation for every project."""
        path = os.path.abspath(source.path)
        self._change(
            lambda files: {name: digest for name, digest in files.items() if name.split(_SEPARATOR)[0] != path}
        )

    def _change(self, change: Callable[[dict[str, str]], dict[str, str]]) -> None:
        try:
            with private.locked(self._state, "trust"):
                kept = change(self._read())
                private.write(self.path, orjson.dumps({"version": VERSION, "files": kept}, option=orjson.OPT_INDENT_2))
        except OSError as error:
            raise Fault(Problem("SAVE_IO", "configuration", file=str(self.path), hint=errno_name(error))) from None

    def _read(self) -> dict[str, str]:
        try:
            stored = orjson.loads(private.read(self.path))
            if stored["version"] == VERSION and isinstance(stored["files"], dict):
                return dict(stored["files"])
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, KeyError, TypeError):
            pass
        raise Fault(Problem("TRUST_DAMAGED", "configuration", file=str(self.path)))
