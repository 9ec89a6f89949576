"""One finder's process, as the engine sees it. Every wait has a deadline and a cap on memory, and can be cancelled."""

from __future__ import annotations

import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from pimask.core.fault import Fault, Problem
from pimask.extras import frames, installing
from pimask.extras.model import Progress, Spec

_SOURCE = Path(__file__).parents[2]
_START = "import sys; sys.path[:0] = sys.argv[3:]; from pimask.extras.serving import serve; serve(*sys.argv[1:3])"
_POLL_SECONDS = 0.05


class Worker:
    def __init__(self, spec: Spec, progress: Progress, checkpoint: Callable[[], None]) -> None:
        """Returns once the model has loaded and passed its check, and raises a Fault otherwise."""
        self._spec, self._progress, self._checkpoint = spec, progress, checkpoint
        paths = [*installing.provide(spec.extra, progress, checkpoint), _SOURCE]
        progress("loading the model")
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-X", "utf8", "-c", _START, spec.module, spec.model, *map(str, paths)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=_SOURCE,
            )
        except OSError:
            raise self._fault("FINDER_CRASHED") from None
        self._inbox: SimpleQueue[frames.Frame | None] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            self._result(spec.seconds_to_load)
        except Fault:
            self.stop()
            raise

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def ask(self, question: Any, content: bytes) -> tuple[Any, bytes]:
        # A process that has stopped reading would block the write, and so escape its deadline.
        threading.Thread(target=self._send, args=(question, content), daemon=True).start()
        return self._result(self._spec.seconds)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()

    def _send(self, question: Any, content: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # The listener sees that the process has ended.
            frames.write(self._process.stdin, {"question": question}, content)

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as source:
            while frame := frames.read(source):
                self._inbox.put(frame)
        self._inbox.put(None)

    def _result(self, seconds: float) -> tuple[Any, bytes]:
        try:
            head, body = self._next(seconds)
            while "progress" in head:
                self._progress(head["progress"])
                head, body = self._next(seconds)
        except BaseException:
            self.stop()  # Otherwise its late answer would be taken for that to the next question.
            raise
        if "code" in head:
            raise self._fault(head["code"], head.get("hint", ""))
        return head["data"], body

    def _next(self, seconds: float) -> frames.Frame:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._checkpoint()
            with suppress(psutil.Error):
                if self._memory() > self._spec.memory_mib << 20:
                    raise self._fault("FINDER_MEMORY")
            with suppress(Empty):
                if frame := self._inbox.get(timeout=_POLL_SECONDS):
                    return frame
                raise self._fault("FINDER_CRASHED")
        raise self._fault("FINDER_LATE", f"{seconds:g}")

    def _memory(self) -> int:
        process = psutil.Process(self._process.pid)
        # On Windows, an environment's python.exe only launches the real one.
        launched = process.children() if sys.platform == "win32" else []
        return sum(each.memory_info().rss for each in (process, *launched))

    def _fault(self, code: str, hint: str = "") -> Fault:
        hints = {"FINDER_MISSING": installing.command(self._spec.extra), "FINDER_MEMORY": str(self._spec.memory_mib)}
        return Fault(Problem(code, "worker", field=self._spec.extra, hint=hint or hints.get(code, "")))
