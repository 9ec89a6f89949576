"""The project configs that the user has confirmed, each by its path and the hash of its content."""

from __future__ import annotations

import os

import orjson

from pimask.core.fault import Fault, Problem
from pimask.core.policy import Source
from pimask.disk import private
from pimask.disk.places import Places, errno_name

VERSION = 1


class TrustList:
    def __init__(self, places: Places) -> None:
        self._state = places.state
        self.path = places.state / "trust.json"

    def confirmed(self, source: Source) -> bool:
        return self._read().get(os.path.abspath(source.path)) == source.digest

    def confirm(self, source: Source) -> None:
        self._set(source.path, source.digest)

    def revoke(self, source: Source) -> None:
        self._set(source.path, None)

    def _set(self, path: str, digest: str | None) -> None:
        try:
            with private.locked(self._state, "trust"):
                files = self._read() | {os.path.abspath(path): digest}
                kept = {name: digest for name, digest in files.items() if digest}
                private.write(self.path, orjson.dumps({"version": VERSION, "files": kept}, option=orjson.OPT_INDENT_2))
        except OSError as error:
            raise Fault(Problem("SAVE_IO", "configuration", file=str(self.path), hint=errno_name(error))) from None

    def _read(self) -> dict[str, str | None]:
        try:
            stored = orjson.loads(self.path.read_bytes())
            if stored["version"] == VERSION and isinstance(stored["files"], dict):
                return dict(stored["files"])
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, KeyError, TypeError):
            pass
        raise Fault(Problem("TRUST_DAMAGED", "configuration", file=str(self.path)))
