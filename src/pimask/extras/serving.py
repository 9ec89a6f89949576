"""The main program of a finder's process: it loads a model, checks it, and answers until the engine goes away."""

from __future__ import annotations

import os
import signal
import sys
import threading
from importlib import import_module
from queue import SimpleQueue
from typing import Any

from pimask.extras import frames
from pimask.extras.model import Model, Refusal


def serve(module: str, model_name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C in the terminal is for Pi.
    sink = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A library that prints must not break the framing.
    inbox: SimpleQueue[frames.Frame] = SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    try:
        model: Model = import_module(module).load(model_name, lambda step: frames.write(sink, {"progress": step}))
        if not model.check():
            raise Refusal("FINDER_UNSOUND")
    except Exception as error:
        frames.write(sink, _failure(error))
        os._exit(1)
    frames.write(sink, {"data": None})
    while True:
        head, content = inbox.get()
        try:
            data, body = model.answer(head["question"], content)
            frames.write(sink, {"data": data}, body)
        except Exception as error:
            frames.write(sink, _failure(error))


def _listen(inbox: SimpleQueue[frames.Frame]) -> None:
    """This runs beside the model, so that the process ends with the engine even in the middle of its work."""
    source = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    while frame := frames.read(source):
        inbox.put(frame)
    os._exit(0)


def _failure(error: Exception) -> dict[str, Any]:
    """An exception's text may quote the content, so only its kind leaves this process."""
    if isinstance(error, Refusal):
        return {"code": error.code, "hint": error.hint}
    if isinstance(error, ImportError):
        return {"code": "FINDER_MISSING"}
    return {"code": "FINDER_MEMORY" if isinstance(error, MemoryError) else "FINDER_CRASHED"}
