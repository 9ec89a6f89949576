"""A tool call that must not run."""

from __future__ import annotations

from collections.abc import Sequence

from pimask.core.edits import Pair


class Refusal(Exception):
    """`cause` is for the user's history, and `reason` for the model."""

    def __init__(self, cause: str, reason: str, pairs: Sequence[Pair] = ()) -> None:
        super().__init__()
        self.cause, self.reason, self.pairs = cause, reason, pairs
