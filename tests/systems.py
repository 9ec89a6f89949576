"""What tests need from the operating system, where Windows has it in another form or not at all."""

import os
import stat
from contextlib import suppress

import pytest

WINDOWS = os.name == "nt"


def not_on_windows(reason):
    return pytest.mark.skipif(WINDOWS, reason=reason)


def make_link(path, target):
    """Skips the test where that cannot be done. Windows asks for a privilege, and Wine only pretends."""
    if not WINDOWS:
        path.symlink_to(target)
        return
    with suppress(OSError):
        path.symlink_to(target)
    if not path.is_symlink():
        pytest.skip("needs symbolic links")


def make_pipe(path):
    if WINDOWS:
        pytest.skip("Windows has no pipes among its files")
    os.mkfifo(path)


def is_private(path):
    """Windows has no permission bits. A file there takes the access list of its folder, so it need only exist."""
    if WINDOWS:
        return path.exists()
    return stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)


def set_home(monkeypatch, folder):
    monkeypatch.setenv("USERPROFILE" if WINDOWS else "HOME", str(folder))
