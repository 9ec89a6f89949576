"""`pimask install` and `pimask uninstall`."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from pimask.cli import fast_path
from pimask.cli.terminal import Failure, places_here, say
from pimask.disk import private
from pimask.disk.loader import is_loader, loader_path, loader_text
from pimask.disk.predecessors import how_to_remove, installed_as_package, predecessors_beside
from pimask.ui.text import short_path


def _own_loader() -> Path:
    path = loader_path(places_here())
    if path.exists() and not is_loader(path):
        raise Failure(f"{short_path(path)} was not written by pimask, so it is left alone.")
    return path


@click.command()
def install() -> None:
    """Register this copy of pimask with Pi, to run in this Python."""
    places, path = places_here(), _own_loader()
    if installed_as_package(places):
        raise Failure("Pi has pimask as a package already. To use this copy, take that one out with `pi remove`.")
    private.write(path, loader_text(sys.executable).encode())
    say(f"Wrote {short_path(path)}. Start Pi, or run /reload in it, and try /masking-status.", "green")
    if advice := fast_path.advice():
        say(advice, "yellow")
    for name in predecessors_beside(places, (), ()):
        say(f"{name} is installed too. pimask reads its config. {how_to_remove(places, name)}", "yellow")


@click.command()
def uninstall() -> None:
    """Undo `pimask install`, and keep the configs and the key."""
    path = _own_loader()
    if path.exists():
        path.unlink()
        say(f"Removed {short_path(path)}. Pi no longer masks anything once it restarts.")
    elif installed_as_package(places_here()):
        raise Failure("pimask came by `pi install`. Take it out with `pi remove`.")
    else:
        say("pimask is not registered with Pi.")
