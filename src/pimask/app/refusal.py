"""Says that a tool call must not run. The reason goes to the model, so it reveals nothing."""

from __future__ import annotations

from collections.abc import Sequence

from pimask.core.edits import Pair

UNQUOTABLE = (
    "a value in this command has characters that the shell would interpret at that place. "
    "Pass it as an ordinary argument, or as NAME=value before the command for a nested script to read."
)


class Refusal(Exception):
    """`cause` is for the user's history, and `reason` for the model."""

    def __init__(self, cause: str, reason: str, pairs: Sequence[Pair] = ()) -> None:
        super().__init__()
        self.cause, self.reason, self.pairs = cause, reason, pairs
