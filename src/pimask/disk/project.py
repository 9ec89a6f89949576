"""This module decides which folders belong to the project that Pi was started in.

A tool can make or remove a `.git`, so neither may take protection away. The search therefore goes on to the outermost
repository, which a new `.git` cannot hide, and a folder that has counted once keeps counting.
"""

from __future__ import annotations

import os
from pathlib import Path


class Project:
    def __init__(self, cwd: Path) -> None:
        # As for git, the parents of a folder that was reached through a link are those of its target.
        self._chain = (cwd, *Path(os.path.realpath(cwd)).parents)
        self._marks = [os.path.join(folder, ".git") for folder in self._chain]
        # Each root is noted by how many folders it lies above the working one.
        # The set only grows, so the watcher's thread and the main one can share it without a lock.
        self._roots: set[int] = set()
        self._look_for_roots()
        nearest = min(self._roots, default=0)
        # A repository at the home folder keeps dotfiles. It does not make one project of everything below it.
        is_home = os.path.realpath(self._chain[nearest]) == os.path.realpath(os.path.expanduser("~"))
        self.inner = self._chain[: 1 if is_home else nearest + 1]
        """The folders up to the nearest repository's root, as it was at the start. Any others only enclose them."""
        main = _main_checkout(self.root)
        steps = Path(os.path.realpath(cwd)).relative_to(os.path.realpath(self.root)) if main else Path()
        self.twins = tuple(main / step for step in (steps, *steps.parents)) if main else ()
        """In a git worktree, the same folders of the main checkout. They have the files that git ignores."""

    @property
    def root(self) -> Path:
        return self.inner[-1]

    def folders(self) -> tuple[Path, ...]:
        """Return the working folder, and then each one above it as far as the outermost repository's root."""
        return self._chain[: self._look_for_roots() + 1]

    def reach(self, above: int) -> None:
        """Keep counting this many folders above the working folder, because an earlier engine of this Pi did."""
        self._roots.add(min(above, len(self._chain) - 1))

    def _look_for_roots(self) -> int:
        """Return how far above the working folder the outermost root lies. A `.git` may be a file, as in a worktree."""
        start = max(self._roots, default=-1) + 1
        self._roots.update([above for above in range(start, len(self._marks)) if os.path.lexists(self._marks[above])])
        return max(self._roots, default=0)


def _main_checkout(root: Path) -> Path | None:
    """A worktree's `.git` is a file that names its folder in the repository, as `gitdir: …/.git/worktrees/name`."""
    mark = root / ".git"
    try:
        with open(mark if mark.is_file() else os.devnull, "rb") as file:
            link = os.fsdecode(file.readline(4096)).strip()
        folder = Path(os.path.realpath(root / link.removeprefix("gitdir: ")))
    except (OSError, ValueError):
        return None
    return folder.parents[2] if link and folder.parts[-3:-1] == (".git", "worktrees") else None
