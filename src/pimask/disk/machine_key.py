"""This module owns the file with the machine key, the one secret from which every other key is derived."""

from __future__ import annotations

import os
from pathlib import Path

import orjson

from pimask.core.fault import Fault, Problem
from pimask.disk import private
from pimask.disk.places import Places, errno_name

VERSION = 1
SIZE = 32


def key_path(places: Places) -> Path:
    return places.state / "machine.key"


def machine_key(places: Places) -> bytes:
    """Return the key, and make it on first use, which raises an OSError if nothing can be written.

    A damaged key raises a Fault and is never replaced, since saved sessions depend on it.
    """
    path = key_path(places)
    if not os.path.lexists(path):
        private.create(path, orjson.dumps({"version": VERSION, "key": os.urandom(SIZE).hex()}))
    try:
        stored = orjson.loads(private.read(path))
        key = bytes.fromhex(stored["key"]) if stored["version"] == VERSION else b""
    except OSError as error:
        raise Fault(Problem("KEY_IO", "initialization", file=str(path), hint=errno_name(error))) from None
    except (ValueError, KeyError, TypeError):
        key = b""
    if len(key) != SIZE:
        raise Fault(Problem("KEY_DAMAGED", "initialization", file=str(path)))
    return key
