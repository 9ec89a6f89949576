"""Changes to the user's own files."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from pimask.core.fault import Fault, Problem
from pimask.core.policy import Level, Source
from pimask.disk import private
from pimask.disk.places import Places, errno_name, read_source
from pimask.disk.trust import TrustList

Change = Callable[[bytes | None], bytes]


def save_config(places: Places, level: Level, change: Change) -> Path:
    """The change is made to the file as it is now, not as it was when a dialog opened."""
    path = places.project_config if level == "project" else places.global_config
    trust = TrustList(places)
    try:
        with private.locked(places.state, "config"):
            before = read_source("masking", level, path)
            if before and before.data is None:
                raise Fault(Problem("SAVE_IO", "configuration", file=str(path), hint=before.errno))
            data = change(before.data if before else None)
            private.write(path, data)
    except OSError as error:
        raise Fault(Problem("SAVE_IO", "configuration", file=str(path), hint=errno_name(error))) from None
    # The user's own edit needs no confirmation, but it does not confirm what a repository had put there.
    if level == "project" and (before is None or trust.confirmed(before)):
        trust.confirm(Source("masking", level, str(path), data))
    return path


def _ignore_line(places: Places) -> bytes:
    return f"/{places.project_config.relative_to(places.cwd).as_posix()}".encode()


def git_would_add_config(places: Places) -> bool:
    if not any((folder / ".git").exists() for folder in (places.cwd, *places.cwd.parents)):
        return False
    ignore = places.cwd / ".gitignore"
    lines = {line.strip().strip(b"/") for line in ignore.read_bytes().splitlines()} if ignore.is_file() else set()
    return not lines & {_ignore_line(places).strip(b"/"), b".pi", b".pi/pi-data-masking"}


def ignore_config_in_git(places: Places) -> None:
    path = places.cwd / ".gitignore"
    try:
        old = path.read_bytes() if path.exists() else b""
        newline = b"\r\n" if b"\r\n" in old else b"\n"
        with path.open("ab") as file:
            file.write(newline * (old[-1:] not in (b"", b"\n")) + _ignore_line(places) + newline)
    except OSError as error:
        raise Fault(Problem("SAVE_IO", "configuration", file=str(path), hint=errno_name(error))) from None
