"""Why pimask refuses to go on. A problem holds positions and names, never a value, a pattern or request text."""

from __future__ import annotations

from dataclasses import dataclass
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
