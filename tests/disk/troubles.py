"""What can go wrong with a disk, and what is then expected."""

from contextlib import contextmanager

import pytest

from pimask.core.fault import Fault
from pimask.ui.diagnostics import report


@contextmanager
def full_at(size):
    """No file grows past `size` bytes. Python ignores the signal that comes with this, so the write fails."""
    resource = pytest.importorskip("resource", reason="Windows has no limit on the size of a file")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def refused(code, path):
    """Expects a fault whose message has the code and the file's name."""
    with pytest.raises(Fault) as raised:
        yield
    message = report("blocked", raised.value.problems)
    assert f"code={code} " in message
    assert path.name in message


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
