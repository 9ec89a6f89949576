"""This module saves the changes that slash commands make to the user's own files: configs and .gitignore."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from pimask.config.formats import MASKING_FILE
from pimask.core.fault import Fault, Problem
from pimask.core.policy import Level
from pimask.disk import private
from pimask.disk.places import Config, Places, errno_name, read_source
from pimask.disk.trust import TrustList

Change = Callable[[bytes | None], bytes]

_IGNORE_LINE = f"/.pi/{MASKING_FILE}".encode()


def save_config(places: Places, level: Level, change: Change, file: str = "") -> Path:
    """Apply a change to a masking.config.json as it is now, which may differ from when a dialog opened.

    A project can have several such files. `file` names one, if the change is not meant for the usual one.
    """
    path = Path(file or (places.project_config if level == "project" else places.global_config))
    config = next((config for config in places.configs if config.path == path), Config("masking", level, path))
    trust = TrustList(places)
    try:
        with private.locked(places.state, "config"):
            before = read_source(config)
            if before and before.data is None:
                raise Fault(Problem("SAVE_IO", "configuration", file=str(path), hint=before.errno))
            data = change(before.data if before else None)
            private.write(path, data)
    except OSError as error:
        raise Fault(Problem("SAVE_IO", "configuration", file=str(path), hint=errno_name(error))) from None
    # The user's own edit needs no confirmation, but it does not confirm what a repository had put there.
    if level == "project" and (before is None or trust.confirmed(before)):
        trust.confirm(config.source(data))
    return path


def git_would_add_config(places: Places) -> bool:
    """Say whether git would pick up the project's config.

    Only the plain lines of a .gitignore are understood, and in doubt the answer is yes, which only costs the user a
    question.
    """
    config, folders = places.project_config, places.project.folders()
    for folder in folders[folders.index(places.project_folder) :]:
        ignore = folder / ".gitignore"
        lines = {line.strip().rstrip(b"/") for line in ignore.read_bytes().splitlines()} if ignore.is_file() else set()
        covering = {".pi", "**/.pi"}
        for path in (config, *config.parents[:2]):
            relative = Path(os.path.relpath(path, folder)).as_posix()
            covering |= {relative, f"/{relative}"}
        if lines & set(map(os.fsencode, covering)):
            return False
        if os.path.lexists(folder / ".git"):
            return True
    return False


def ignore_config_in_git(places: Places) -> None:
    path = places.project_folder / ".gitignore"
    try:
        old = path.read_bytes() if path.exists() else b""
        newline = b"\r\n" if b"\r\n" in old else b"\n"
        with path.open("ab") as file:
            if old and not old.endswith(b"\n"):
                file.write(newline)
            file.write(_IGNORE_LINE + newline)
    except OSError as error:
        raise Fault(Problem("SAVE_IO", "configuration", file=str(path), hint=errno_name(error))) from None
