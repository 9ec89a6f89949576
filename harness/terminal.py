"""Pi's real TUI, in a tmux server of its own."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from harness.home import CHECKOUT, Home
from harness.waiting import eventually


class Terminal:
    def __init__(
        self, home: Home, *flags: str, extensions: Sequence[Path] = (CHECKOUT,), columns: int = 80, rows: int = 40
    ) -> None:
        self._home = home
        size = ("-x", str(columns), "-y", str(rows))
        loads = (word for path in extensions for word in ("--extension", str(path)))
        self._tmux("-f", "/dev/null", "new-session", "-d", *size, "pi", *loads, *flags)

    @property
    def screen(self) -> str:
        return self._tmux("capture-pane", "-p")

    def type(self, text: str) -> None:
        self._tmux("send-keys", "-l", "--", text)

    def press(self, *keys: str) -> None:
        """Keys by tmux's names for them, such as Enter and Down."""
        self._tmux("send-keys", *keys)

    def submit(self, line: str) -> None:
        # With the space, Pi closes its list of completions, which would otherwise take the Enter.
        self.type(f"{line} " if line.startswith("/") else line)
        self.press("Enter")

    def expect(self, text: str, present: bool = True) -> str:
        """Wait for the text to appear or to go, and return the screen."""
        if not eventually(lambda: (text in self.screen) == present):
            raise AssertionError(f"Waited in vain for {text!r} to {'appear' if present else 'go'}:\n{self.screen}")
        return self.screen

    def close(self) -> None:
        self._tmux("kill-server")

    def _tmux(self, *arguments: str) -> str:
        # The socket's path is relative because an absolute one can be too long for a socket.
        return self._home.run("tmux", "-u", "-S", "../tmux.socket", *arguments).stdout
