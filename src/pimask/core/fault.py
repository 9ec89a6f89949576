"""Why pimask refuses to go on. A problem holds positions and names, never a value, a pattern or request text."""

from __future__ import annotations

import traceback
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

Stage = Literal["initialization", "configuration", "migration", "request", "scan", "worker", "audit", "internal"]


@dataclass(frozen=True)
class Problem:
    """`cause` picks the wording. It is the code itself unless the code has several causes."""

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
    """Blocks whatever was being done."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*(problem.code for problem in problems))
        self.problems = problems


def internal(error: BaseException) -> Problem:
    """An exception's text may quote a value. Its type and its place do not."""
    paths = [(PurePath(frame.f_code.co_filename), line) for frame, line in traceback.walk_tb(error.__traceback__)]
    ours = [f" at {path.name}:{line}" for path, line in paths if "pimask" in path.parts[-4:]]
    return Problem("INTERNAL", "internal", hint=type(error).__name__ + "".join(ours[-1:]))
