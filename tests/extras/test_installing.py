"""Installs an extra beside an environment of the shim's, with a stub in the installer's place."""

import sys

import pytest

from pimask.core.fault import Fault
from pimask.extras import installing

STUB = "import os, sys; os.mkdir(sys.argv[sys.argv.index('--target') + 1]); sys.exit({})"


@pytest.fixture
def built(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    (tmp_path / "pimask-complete").touch()
    return tmp_path


def provide(monkeypatch, *exit_codes):
    monkeypatch.setattr(installing, "_installers", lambda: [[sys.executable, "-c", STUB.format(n)] for n in exit_codes])
    steps = []
    return installing.provide("images", steps.append, lambda: None), steps


def test_an_extra_is_installed_once_by_the_first_installer_that_works(built, monkeypatch):
    assert installing.is_pending("images")
    [folder], steps = provide(monkeypatch, 1, 0)
    assert folder.parent == built and folder.is_dir() and "installing" in steps[0]
    assert provide(monkeypatch, 1) == ([folder], [])


def test_a_failed_install_leaves_nothing(built, monkeypatch):
    with pytest.raises(Fault, match="FINDER_INSTALL"):
        provide(monkeypatch, 1)
    assert [path.name for path in built.iterdir()] == ["pimask-complete"]


def test_a_users_own_environment_is_left_alone(built, monkeypatch):
    (built / "pimask-complete").unlink()
    assert provide(monkeypatch, 0) == ([], [])
    assert "requirements-images.txt" in installing.command("images")
