"""This module owns the launcher, a small script on PATH that runs the `pimask` command of the copy that Pi uses.

After `pi install` the command is two long paths, and an upgrade can change both. So each engine keeps it current.
"""

from __future__ import annotations

import errno
import os
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pimask
from pimask.disk import private

_MARK = "pimask launcher (format 1). Pi keeps it current. Delete it to remove it."


def command() -> tuple[str, str]:
    """Return the words that run the command, whether or not the package is installed in this Python."""
    return sys.executable, str(Path(pimask.__file__).parent / "__main__.py")


def launcher_path(env: Mapping[str, str]) -> Path:
    """Return the place for the launcher: the user's own folder for programs, preferably one that is on PATH."""
    if os.name == "nt":
        folders, name = [Path.home() / "AppData/Local/Microsoft/WindowsApps"], "pimask.cmd"
    else:
        folders, name = [Path.home() / ".local/bin", Path.home() / "bin"], "pimask"
    existing = (folder for folder in folders if is_launcher(folder / name))
    usable = (folder for folder in folders if on_path(folder, env))
    return next(existing, next(usable, folders[0])) / name


def on_path(folder: Path, env: Mapping[str, str]) -> bool:
    path = next((value for name, value in env.items() if name.upper() == "PATH"), "")
    return folder in map(Path, path.split(os.pathsep))


def is_launcher(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return _MARK.encode() in file.read(200)
    return False


def write_launcher(path: Path) -> None:
    private.write(path, _script())
    path.chmod(0o700)


def refresh_launcher(env: Mapping[str, str]) -> None:
    """Point the launcher at this copy, if the user has one. A failure leaves the old one, which may still work."""
    path = launcher_path(env)
    with suppress(OSError):
        if is_launcher(path) and path.read_bytes() != _script():
            write_launcher(path)


def _script() -> bytes:
    python, main = command()
    if os.name == "nt":
        return _batch_file(python, main)
    return os.fsencode(f'#!/bin/sh\n# {_MARK}\nexec {shlex.join([python, "-I", main])} "$@"\n')


def _batch_file(python: str, main: str) -> bytes:
    """cmd reads a script in the console's code page, which may lack the letters of a path, such as the user's name."""
    home = os.path.join(Path.home(), "")

    def quoted(path: str) -> str:
        prefix = "%USERPROFILE%\\" if path.startswith(home) else ""
        return '"' + prefix + path.removeprefix(home).replace("%", "%%") + '"'

    try:
        return f"@rem {_MARK}\r\n@{quoted(python)} -I {quoted(main)} %*\r\n".encode("oem")
    except UnicodeEncodeError:
        raise OSError(errno.EILSEQ, "The console's code page cannot spell pimask's folder") from None
