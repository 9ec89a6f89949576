"""This module keeps a list of the wanted files below one folder up to date, at a bounded cost for each request.

A folder is listed once, and again only when its time stamp has changed. Each round looks at the stamps of the folders
that matter most, and at those of a few others in turn.
"""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice

Stamp = tuple[int, ...]

ROUND_FOLDERS = 1000  # A round lists at most so many folders,
ROUND_ENTRIES = 15_000  # and stops once it has seen so many names.
MAX_FOLDERS = 20_000
_IN_TURN = 48
_NAMED = 12
_SECOND = 1_000_000_000


def stamp_of(path: str) -> Stamp | None:
    """Return something that changes whenever the file or folder does, or None if there is none.

    The clock of a file system is coarse, so a second change can get the time of the first. A stamp that is so young
    therefore equals no other.
    """
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    changed, now = status.st_mtime_ns, time.time_ns()
    tick = _SECOND // 50 if changed % _SECOND else 2 * _SECOND
    return status.st_ino, status.st_size, changed, status.st_ctime_ns, now if abs(now - changed) < tick else 0


class FileSearch:
    """`wanted` judges a file's path, and `enters` a folder's. Both start below `top`. A folder's ends in `/`."""

    def __init__(self, top: str, wanted: Callable[[str], object], enters: Callable[[str], object]) -> None:
        self.top = os.path.join(top, "")
        self.is_cut_short = False  # A folder was too large, or there were too many.
        self._wanted, self._enters = wanted, enters
        self._stamps: dict[str, Stamp | None] = {}
        self._files: dict[str, list[str]] = {}  # by their folder
        self._unlisted: deque[str] = deque()
        self._in_turn: deque[str] = deque()
        self._named: deque[str] = deque(maxlen=_NAMED)

    @property
    def is_complete(self) -> bool:
        return not self._unlisted and not self.is_cut_short

    def attend_to(self, folder: str) -> None:
        """Look at this folder in each of the next rounds, since a tool works in it. It need not exist yet."""
        path = os.path.join(folder, "")
        if not path.startswith(self.top):
            return
        relative = path[len(self.top) :].replace(os.sep, "/")
        ends = [index + 1 for index, character in enumerate(relative) if character == "/"]
        if relative not in self._named and all(self._enters(relative[:end]) for end in ends):
            self._named.append(relative)

    def files(self, first: Iterable[str] = (), *, at_leisure: bool = False) -> list[str]:
        """Do one round, and return the files that are known. The folders in `first` are looked at in any case.

        Only the first round and those `at_leisure`, for which no request waits, go on with a search that is unfinished.
        """
        backlog = len(self._unlisted)
        turn = min(len(self._in_turn), ROUND_FOLDERS if at_leisure else _IN_TURN)
        due = ["", *first, *self._named, *islice(self._files, _IN_TURN), *islice(self._in_turn, turn)]
        self._in_turn.rotate(-turn)
        waiting, self._unlisted = self._unlisted, deque()
        self._unlisted += (path for path in dict.fromkeys(due) if stamp_of(self.top + path) != self._stamps.get(path))
        if at_leisure and backlog:
            self._unlisted += waiting
            waiting.clear()
        folders = entries = 0
        while self._unlisted and folders < ROUND_FOLDERS and entries < ROUND_ENTRIES:
            entries += self._list(self._unlisted.popleft())
            folders += 1
        waiting += self._unlisted
        self._unlisted = waiting
        return [path for paths in self._files.values() for path in paths]

    def _list(self, folder: str) -> int:
        """Note a folder's files and its new subfolders, and return how many names it has. No link is entered."""
        if folder not in self._stamps:
            self._in_turn.append(folder)
        self._stamps[folder] = stamp_of(self.top + folder)
        files, count = [], 0
        try:
            with os.scandir(self.top + folder) as entries:
                for entry in islice(entries, ROUND_ENTRIES):
                    count += 1
                    path = folder + entry.name
                    if entry.is_dir(follow_symlinks=False):
                        self._discover(path + "/")
                    elif self._wanted(path):
                        files.append(path)
        except OSError:
            pass  # The folder is gone, or is closed to the user and so to the tools too.
        self.is_cut_short |= count == ROUND_ENTRIES
        if files:
            self._files[folder] = sorted(files)
        else:
            self._files.pop(folder, None)
        return count

    def _discover(self, folder: str) -> None:
        if folder in self._stamps or not self._enters(folder):
            return
        if len(self._stamps) >= MAX_FOLDERS:
            self.is_cut_short = True
            return
        self._stamps[folder] = None
        self._in_turn.append(folder)
        self._unlisted.append(folder)
