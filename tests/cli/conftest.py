import os
import subprocess
import sys
from contextlib import suppress

import pytest

from harness import CHECKOUT, PATIENCE
from tests.pi.conftest import home, new_pi, pi, provider  # noqa: F401

COMMAND = [sys.executable, CHECKOUT / "src/pimask/__main__.py"]


@pytest.fixture
def pimask(home):  # noqa: F811
    """Runs the command as the home's user. It must end with `code`, and never with a traceback."""

    def run(*arguments, stdin="", code=0, cwd=None):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        where = {"cwd": cwd or home.project, "env": home.env}
        done = subprocess.run([*COMMAND, *arguments], input=data, capture_output=True, timeout=PATIENCE, **where)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def on_terminal(home):  # noqa: F811
    """Gives what the command writes to a terminal."""
    pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminal", exc_type=ImportError)

    def run(*arguments):
        ours, theirs = pty.openpty()
        streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
        shown = b""
        with subprocess.Popen([*COMMAND, *arguments], cwd=home.project, env=home.env, **streams):
            os.close(theirs)
            with suppress(OSError):  # how Linux says that the other end has closed
                while chunk := os.read(ours, 1 << 16):
                    shown += chunk
        os.close(ours)
        return shown.decode()

    return run
