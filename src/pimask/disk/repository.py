"""This module lists the files that `pimask scan` reads: those that git does not ignore, and secret ones."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

# People have git ignore these because they hold secrets. An agent can read them all the same.
_SECRET_NAMES = (
    *(".env", ".env.*", "*.env", ".envrc", ".npmrc", ".pypirc", ".netrc", ".pgpass", ".htpasswd", ".git-credentials"),
    *("*.pem", "*.key", "id_rsa", "id_ecdsa", "id_ed25519", "*.tfstate", "*.tfstate.backup", "*.tfvars", "kubeconfig"),
    *("*secret*", "*credential*", "*password*", "*service?account*.json", "*.local.*", "local_settings.py"),
)
_NOT_A_PROJECTS_OWN = {".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv"}


def files_under(path: Path) -> Iterator[Path]:
    """Yield the regular files. A link is followed only if it is the path that the user has named."""
    if not path.is_dir():
        yield path
        return
    kept = _git_lists(path, "--cached", "--others")
    if kept is None:
        yield from _walk(path)
        return
    ignored = _git_lists(path, "--others", "--ignored", "--directory") or []
    for entry in (*kept, *(entry for entry in ignored if _is_for_secrets(entry))):
        if entry.is_symlink():
            continue
        if entry.is_file():
            yield entry
        elif (entry / ".git").exists():  # a submodule, or a repository inside this one
            yield from files_under(entry)
        else:
            yield from _walk(entry)


def _is_for_secrets(path: Path) -> bool:
    is_environment = (path / "pyvenv.cfg").exists()  # Some call Python's folder .env.
    return not is_environment and any(fnmatchcase(path.name.lower(), glob) for glob in _SECRET_NAMES)


def _git_lists(folder: Path, *options: str) -> list[Path] | None:
    """Return None outside a repository, without git, and in a folder that is itself ignored."""
    # A repository's own config could name a program for git to run as its file monitor.
    git = ["git", "-c", "core.fsmonitor=false"]
    try:
        if subprocess.run([*git, "check-ignore", "-q", "."], cwd=folder, capture_output=True).returncode != 1:
            return None
        command = [*git, "ls-files", "-z", "--exclude-standard", *options]
        listed = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    return [folder / os.fsdecode(name) for name in listed.split(b"\0") if name]


def _walk(folder: Path) -> Iterator[Path]:
    for top, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _NOT_A_PROJECTS_OWN]
        paths = (Path(top, name) for name in names)
        yield from (path for path in paths if path.is_file() and not path.is_symlink())
