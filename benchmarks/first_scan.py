"""Times `Session.mask` on files of several kinds, and on texts that hold nothing but trigger words.

Run it as `python -m benchmarks.first_scan NODE_MODULES`. All times are CPU time.
"""

from __future__ import annotations

import random
import sys
import sysconfig
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from pimask import Session

_SAMPLE = 5_000_000
_LARGEST_FILE = 500_000
_RUNS = 3
_NOUNS = ("пароль ", "password ", "login ", "密码 ")
_TRIGGERS = (*_NOUNS, "token1 ", "password=", "password is ")
_REPEATS = 8000


def _sample(files: Iterable[Path]) -> list[str]:
    shuffled = sorted(file for file in files if file.is_file() and file.stat().st_size <= _LARGEST_FILE)
    random.Random(1).shuffle(shuffled)
    texts, size = [], 0
    while shuffled and size < _SAMPLE:
        texts.append(shuffled.pop().read_text("utf-8", "replace"))
        size += len(texts[-1])
    return texts


def _seconds_per_megabyte(texts: Sequence[str]) -> float:
    session, started = Session(), time.process_time()
    for text in texts:
        session.mask(text)
    return (time.process_time() - started) * 1e6 / sum(map(len, texts))


def main(node_modules: Path) -> None:
    kinds = {"*.py": Path(sysconfig.get_path("stdlib")).glob("*.py")}
    kinds |= {pattern: node_modules.rglob(pattern) for pattern in ("*.js", "*.json", "*.md")}
    for kind, files in kinds.items():
        texts = _sample(files)
        speeds = [1 / _seconds_per_megabyte(texts) for _ in range(_RUNS)]
        print(f"{kind}: {sum(map(len, texts)) / 1e6:.1f} MB, first run {speeds[0]:.1f} MB/s, best {max(speeds):.1f}")
    worst = {repr(trigger): trigger * _REPEATS for trigger in _TRIGGERS}
    worst["mixed nouns"] = "".join(random.Random(1).choices(_NOUNS, k=_REPEATS))
    for name, text in worst.items():
        print(f"{name}: {min(_seconds_per_megabyte([text]) for _ in range(_RUNS)):.1f} s/MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
