"""This module holds the reasons why pimask refuses to go on.

They are shown and logged, so a problem holds positions and names, and never a value, a pattern or request text.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

Stage = Literal["initialization", "configuration", "migration", "request", "scan", "worker", "audit", "internal"]


@dataclass(frozen=True)
class Problem:
    """One reason to refuse. `cause` picks the wording where a code has several causes; otherwise the code does."""

    code: str
    stage: Stage
    cause: str = ""
    file: str = ""
    rule: int = 0
    line: int = 0
    column: int = 0
    field: str = ""
    hint: str = ""  # fills {hint} in the wording: a name that pimask knows, a number or an errno


class Fault(Exception):
    """The exception that blocks whatever was being done, and carries the problems to show."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*(problem.code for problem in problems))
        self.problems = problems


def internal(error: BaseException) -> Problem:
    """Describe an unexpected exception by its type and its place only, since its text may quote a value."""
    import traceback  # Few engines ever need it, and it slows the start.

    paths = [(PurePath(frame.f_code.co_filename), line) for frame, line in traceback.walk_tb(error.__traceback__)]
    ours = [f" at {path.name}:{line}" for path, line in paths if "pimask" in path.parts[-4:]]
    place = ours[-1] if ours else ""
    return Problem("INTERNAL", "internal", hint=type(error).__name__ + place)
