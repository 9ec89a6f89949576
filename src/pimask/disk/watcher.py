"""This module watches the config files, and calls back when one may have changed.

Protection does not depend on it, since each request reads the files anyway. It serves to tell the user at once.
"""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from pimask.disk.places import Places, is_protecter_config

_RETRY_SECONDS = 2
_RECHECK_MS = 5000


def watch(places: Places, changed: Callable[[], None], stop: threading.Event) -> None:
    """Watch until `stop` is set. For a folder that does not exist yet, the nearest one above it is watched."""
    import watchfiles

    logging.getLogger("watchfiles").disabled = True
    while not stop.is_set():
        folders, relevant = _targets(places)
        # A file may have changed before its watch began: at the start, or in a new folder.
        threading.Timer(0.3, changed).start()
        try:
            for changes in watchfiles.watch(
                *folders,
                watch_filter=lambda _, path, paths=relevant: (
                    Path(path) in paths or is_protecter_config(Path(path).name)
                ),  # type: ignore[misc]
                recursive=False,
                debounce=300,
                step=100,
                stop_event=stop,
                rust_timeout=_RECHECK_MS,
                yield_on_timeout=True,
            ):
                # This also runs after a timeout with no changes, which catches a file that came between two watches.
                changed()
                if any(Path(path) in folders for _, path in changes) or _targets(places)[0] != folders:
                    break
        except (OSError, RuntimeError):  # a folder went away, or the system has no watches left
            stop.wait(_RETRY_SECONDS)
        stop.wait(0.1)


def _targets(places: Places) -> tuple[set[Path], set[Path]]:
    """Return the folders to watch, and the paths in them that matter."""
    files = {path for config in places.configs for path in (config.path, config.path.resolve())}
    files.add(places.agent / "protecter.json")
    folders = {next(parent for parent in file.parents if parent.is_dir()) for file in files}
    return folders, files.union(*(file.parents for file in files))
