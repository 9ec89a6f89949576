"""A model provider on loopback. It follows a script and keeps what it was sent."""

from __future__ import annotations

import contextlib
import json
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from harness.received import Received
from harness.replies import Failure, Hold, Reply
from harness.streams import Stream
from harness.waiting import PATIENCE

Step = Reply | Callable[[Received], Reply]


class Provider(ThreadingHTTPServer):
    """Each request uses up one step of `script`. With none left, the model says "Done."."""

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received: list[Received] = []
        self.script: list[Step] = []
        self.script_error: Exception | None = None
        self.delta_size = 3
        self._taking = threading.Lock()
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()

    def leaks(self, *values: str) -> list[str]:
        """Those of the values that were in any request so far."""
        return [value for value in values if any(value in request for request in self.received)]

    def reply_to(self, request: Received) -> Reply:
        with self._taking:
            self.received.append(request)
            step = self.script.pop(0) if self.script else "Done."
        try:
            return step(request) if callable(step) else step
        except Exception as error:
            self.script_error = error
            return Failure(400, "The script raised an exception.")

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Exchange(BaseHTTPRequestHandler):
    server: Provider
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = Received(self.path, self.rfile.read(int(self.headers["Content-Length"])), time.perf_counter())
        reply = self.server.reply_to(request)
        # Pi hangs up when the user aborts.
        with contextlib.suppress(ConnectionError):
            if isinstance(reply, Failure):
                self._send_json(reply.status, {"error": {"message": reply.message}})
            elif isinstance(reply, dict):
                self._send_json(200, reply)
            else:
                echo = "".join(request.quoted[-1:])
                self._send_stream(Stream(reply if isinstance(reply, list) else [reply], echo, self.server.delta_size))

    def _begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def _send_json(self, status: int, document: dict[str, Any]) -> None:
        self._begin(status, "application/json")
        self.wfile.write(json.dumps(document).encode())

    def _send_stream(self, stream: Stream) -> None:
        self._begin(200, "text/event-stream")
        for item in stream.openai() if self.path.endswith("/chat/completions") else stream.anthropic():
            if isinstance(item, Hold):
                item.reached.set()
                item.release.wait(PATIENCE)
            else:
                self.wfile.write(item)

    def log_message(self, format: str, *args: Any) -> None:
        """The default writes a line to stderr for every request."""
