"""Measures the preset `personal` on text without customers: how fast a first scan is, and how many lines it changes.

Run it as `python -m benchmarks.personal [--show] [PATH ...]`. Each path is a file or a tree of code or logs.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from time import process_time

from benchmarks.workloads import server_log, source
from pimask.core.finding.detectors import DETECTORS, GROUPS, DetectorSet

SIZE = 3_000_000
PAGE = 50_000  # the most that one of Pi's tools returns
SECRETS = [name for name, detector in DETECTORS.items() if not detector.personal]
_SUFFIXES = {".py", ".js", ".ts", ".go", ".rs", ".c", ".h", ".java", ".rb", ".pm", ".log"}


def _pages(text: str) -> list[str]:
    return [text[start : start + PAGE] for start in range(0, min(len(text), SIZE), PAGE)]


def sample(path: Path) -> list[str]:
    files = [path] if path.is_file() else sorted(file for file in path.rglob("*") if file.suffix in _SUFFIXES)
    Random(1).shuffle(files)
    pages: list[str] = []
    for file in filter(Path.is_file, files):
        pages += _pages(file.read_text("utf-8", "replace"))[: None if file == path else 1]
        if sum(map(len, pages)) >= SIZE:
            break
    return pages


def _speed(names: Sequence[str], pages: Sequence[str]) -> float:
    """Megabytes in a second of CPU time, once the patterns are compiled."""
    detectors = DetectorSet(names)
    for page in pages[::8]:
        detectors.find(page)
    start = process_time()
    for page in pages:
        detectors.find(page)
    return sum(map(len, pages)) / 1e6 / (process_time() - start)


def _changed(pages: Sequence[str]) -> Iterator[str]:
    for page in pages:
        finds = DetectorSet(GROUPS["personal"]).find(page)
        lines = {page.rfind("\n", 0, start): f"{name}: {page[start:end]!r}" for start, end, name in finds}
        yield from (f"{find} in {page[start + 1 : start + 100].splitlines()[0]!r}" for start, find in lines.items())


def main(arguments: Sequence[str]) -> None:
    corpora = {path: sample(Path(path)) for path in arguments if path != "--show"}
    for name, pages in (corpora or {"Python": source(SIZE, PAGE), "Invented logs": _pages(server_log(SIZE))}).items():
        changed = list(_changed(pages))
        share = 10_000 * len(changed) / sum(page.count("\n") for page in pages)
        with_personal, without = _speed([*SECRETS, *GROUPS["personal"]], pages), _speed(SECRETS, pages)
        print(f"{name}: {with_personal:.1f} MB/s ({without:.1f} without), {share:.1f} lines in 10,000 changed")
        if "--show" in arguments:
            print(*changed, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
