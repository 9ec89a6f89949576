"""/masking-scrub, which writes a masked copy of the current session."""

from __future__ import annotations

import os
from itertools import count as numbers
from pathlib import Path

from pimask.app.config_files import ConfigFiles
from pimask.app.reporter import Reporter
from pimask.app.scrubbing import scrub
from pimask.app.storage import Storage
from pimask.core.fault import Fault, Problem
from pimask.disk import private
from pimask.disk.places import errno_name
from pimask.saved.session_file import SessionFile
from pimask.session import Session
from pimask.ui.screen import Ask, Flow
from pimask.ui.text import count, short_path


class Sharing:
    def __init__(self, session: Session, config: ConfigFiles, storage: Storage, reporter: Reporter) -> None:
        self._session, self._config, self._storage, self._screen = session, config, storage, reporter.screen

    def scrub(self, name: str) -> Flow[None]:
        cwd = self._config.places.cwd
        path = cwd / os.path.expanduser(name) if name else _unused_name(cwd)
        if os.path.lexists(path):
            return self._screen.notify(f"{short_path(path, cwd)} exists. Name another file.", "warning")
        text = yield Ask("session")
        key, checkpoint = self._storage.machine_key, self._session.checkpoint
        scrubbed = scrub(SessionFile(text), self._config.policy(), key, checkpoint, [cwd])
        try:
            private.create(path, scrubbed.text.encode())
        except OSError as error:
            raise Fault(Problem("SAVE_IO", "request", file=str(path), hint=errno_name(error))) from None
        lines = [f"Wrote {short_path(path, cwd)}, with {count(scrubbed.masked, 'value')} masked."]
        lines += scrubbed.cautions()
        return self._screen.notify(" ".join([*lines, "Read it before you share it."]))


def _unused_name(folder: Path) -> Path:
    paths = (folder / f"session{f'-{number}' if number > 1 else ''}.scrubbed.jsonl" for number in numbers(1))
    return next(path for path in paths if not os.path.lexists(path))
