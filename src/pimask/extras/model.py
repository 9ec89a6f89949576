"""What a slow finder has to provide: a `Spec` for the engine, and a `Model` for its own process."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Spec:
    """How to run one finder. `module` has a function `load(model: str, progress: Progress) -> Model`."""

    extra: str  # as in `pimask[images]` and `requirements-images.txt`
    module: str
    model: str = ""  # the model's name or folder, where there is a choice
    seconds: float = 60  # for one answer
    seconds_to_load: float = 120  # counted from the last report of progress
    memory_mib: int = 2048


class Model(Protocol):
    def check(self) -> bool:
        """Whether a known input gives the known result. A model can give noise, silently, on an unusual CPU."""

    def answer(self, question: Any, content: bytes) -> tuple[Any, bytes]:
        """Returns JSON data, and any bytes that go with it. The question is None when it comes from `Finders.find`."""


class Refusal(Exception):
    """A model cannot load, or cannot take this content. `code` is a diagnostic's, and `hint` holds no content."""

    def __init__(self, code: str, hint: str = "") -> None:
        super().__init__(code)
        self.code, self.hint = code, hint
