"""Files that only their owner can read, and that are either whole or absent."""

from __future__ import annotations

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LOCK_SECONDS = 5


@contextmanager
def _staged(path: Path, data: bytes) -> Iterator[str]:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(prefix=f"{path.name}.", suffix=".tmp", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        yield name
    finally:
        Path(name).unlink(missing_ok=True)


def write(path: Path, data: bytes) -> None:
    path = path.resolve()  # a link, as into a folder of dotfiles, stays a link
    if path.exists() and not path.is_file():  # a rename would put a file in the place of a device or a pipe
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    with _staged(path, data) as name:
        os.replace(name, path)


def create(path: Path, data: bytes) -> None:
    """Leaves a file that is there already, also when another process makes it at this moment."""
    with _staged(path, data) as name:
        try:
            os.link(name, path)
        except FileExistsError:
            pass
        except OSError:  # exFAT, Android and some shared folders have no hard links
            with locked(path.parent, "create"):
                if not os.path.lexists(path):
                    os.replace(name, path)


@contextmanager
def locked(state: Path, name: str) -> Iterator[None]:
    """Shuts out other pimask processes. A lock that is not free in time raises an OSError."""
    from filelock import FileLock

    state.mkdir(0o700, parents=True, exist_ok=True)
    with FileLock(state / f"{name}.lock", timeout=_LOCK_SECONDS, mode=0o600):
        yield
