"""Lets the library's sessions share their models, of which a server would otherwise load one for each conversation."""

from __future__ import annotations

import threading
from typing import Any

from pimask.extras.finder import Finders
from pimask.extras.model import Spec

_PROCESSES = Finders()
_TURN = threading.Lock()


class SharedFinders(Finders):
    """Keeps one session's results, and puts its questions to the processes that the whole program uses."""

    def ask(self, spec: Spec, question: Any, content: bytes) -> tuple[Any, bytes]:
        with _TURN:
            return _PROCESSES.ask(spec, question, content)
