"""Lines for a terminal. Whatever came from a user or a file stays text."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal

Style = Literal["", "title", "dim", "mark"]
Segment = tuple[str, Style]
Line = str | list[Segment]

_CONTROL = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Control codes are spelled out. Line breaks stay."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, width: int = 0) -> str:
    line = harmless(text).replace("\n", "\\n")
    return line[: width - 1] + "…" if width and len(line) > width else line


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def short_path(path: str | Path, cwd: Path | None = None) -> str:
    path, home = Path(path), Path.home()
    if cwd and cwd != home and path.is_relative_to(cwd / ".pi"):
        return str(path.relative_to(cwd))
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)
