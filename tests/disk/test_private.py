"""A file is whole or absent, and its owner's alone."""

import errno
import os
from contextlib import nullcontext

import pytest

from pimask.disk import private
from tests.disk.troubles import full_at, put
from tests.systems import is_private, make_link, make_pipe


@pytest.mark.parametrize("save", [private.write, private.create])
def test_a_new_file_and_its_folder_are_private(tmp_path, save):
    path = tmp_path / "new/file"
    save(path, b"data")
    assert (path.read_bytes(), is_private(path), is_private(path.parent)) == (b"data", True, True)
    assert list(path.parent.iterdir()) == [path]


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    path = put(tmp_path / "file", b"old")
    with pytest.raises(OSError, match="too large"), full_at(5):
        private.write(path, b"more than fits")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_reader_never_meets_half_a_file(places, at_once):
    put(places.agent / "file", b"\0" * 200_000)
    code = """
for _ in range(20):
    private.write(places.agent / "file", bytes([number]) * 200_000)
    data = private.read(places.agent / "file")
    print(data == data[:1] * 200_000)
"""
    assert "".join(at_once("from pimask.disk import private", code)).split() == ["True"] * 80


def test_a_link_stays_a_link(tmp_path):
    target, link = put(tmp_path / "dotfiles/file", b"old"), tmp_path / "link"
    make_link(link, target)
    private.write(link, b"new")
    assert link.is_symlink()
    assert target.read_bytes() == b"new"


def test_a_pipe_is_not_replaced(tmp_path):
    make_pipe(pipe := tmp_path / "pipe")
    with pytest.raises(OSError, match="Not a regular file"):
        private.write(pipe, b"data")
    assert pipe.is_fifo()


@pytest.mark.parametrize("hard_links", [True, False])
def test_create_keeps_the_first_file(tmp_path, monkeypatch, hard_links):
    def unsupported(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not hard_links:
        monkeypatch.setattr(os, "link", unsupported)
    private.create(tmp_path / "file", b"first")
    private.create(tmp_path / "file", b"second")
    assert ((tmp_path / "file").read_bytes(), is_private(tmp_path / "file")) == (b"first", True)
    assert not list(tmp_path.glob("*.tmp"))


@pytest.mark.parametrize(("refusals", "left"), [(2, b"new"), (3, b"old")])
def test_a_file_that_another_program_has_open_is_waited_for_but_not_for_ever(tmp_path, monkeypatch, refusals, left):
    path, busy, replace = put(tmp_path / "file", b"old"), iter(range(refusals)), os.replace

    def as_on_windows(source, target):
        if next(busy, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(private, "_PAUSES_WHILE_BUSY", (0, 0))
    monkeypatch.setattr(os, "replace", as_on_windows)
    with nullcontext() if left == b"new" else pytest.raises(PermissionError):
        private.write(path, b"new")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (left, [path])
