"""One conversation in real Pi, printed as the user's machine and the provider each saw it."""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
import textwrap
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

from harness import Home, Pi, Provider, Received, ToolCall, Turn, bash
from harness.invented import AWS_KEY_ID, PASSWORD, PERSON
from harness.received import text_of

EMAIL = "iv77@posteo.de"
VALUES = (PASSWORD, AWS_KEY_ID, PERSON, EMAIL)
PROMPT = "Whose payment failed? The login is in .env."
FAILED = f"id,name,email\n7,{PERSON},{EMAIL}"
BOLD, GREEN, YELLOW = "1", "32", "33"


class Model:
    """Like a real model, it knows only what it has been sent."""

    def __init__(self) -> None:
        self.placeholders: list[str] = []
        self.command = self.reply = ""

    def read_login(self, _: Received) -> ToolCall:
        return ToolCall("read", {"path": ".env"})

    def query(self, request: Received) -> ToolCall:
        self.placeholders += re.findall(r"(?:PASSWORD|KEY_ID)=(\S+)", request.newest)
        self.command = f"failed-payments {self.placeholders[0]}"
        return bash(self.command)

    def report(self, request: Received) -> str:
        _, person, email = request.newest.strip().splitlines()[-1].split(",")
        self.placeholders += person, email
        self.reply = f"It was {person}, at {email}."
        return self.reply


def converse(root: Path, model: Model) -> tuple[Turn, str]:
    """Returns the turn, and the command line that the program itself noted down."""
    with closing(Provider()) as provider:
        home = Home(root, provider)
        home.write(".env", f"DB_PORT=5432\nDB_PASSWORD={PASSWORD}\nAWS_ACCESS_KEY_ID={AWS_KEY_ID}\n")
        home.program("failed-payments", f'echo "failed-payments $*" > ran.txt; echo "{FAILED}"')
        pi = Pi(home)
        try:
            turn = pi.say(PROMPT, model.read_login, model.query, model.report)
        finally:
            pi.stop()
        if len(turn.requests) != 3 or any(turn.failed_tools):
            sys.exit(f"The conversation did not go as scripted. Pi showed:\n{turn.shown}")
        return turn, home.read("ran.txt")


def paint(text: str, code: str) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else text


def cell(title: str, text: str, marked: list[str], colour: str, width: int) -> list[str]:
    lines = [paint(title.ljust(width), BOLD)]
    # A value with a space in it is easier to compare when it stays on one line.
    pattern = re.compile("|".join(re.escape(value).replace(r"\ ", "[ \xa0]") for value in marked))
    for line in pattern.sub(lambda found: found[0].replace(" ", "\xa0"), text).strip().splitlines():
        for piece in textwrap.wrap(line, width, break_on_hyphens=False):
            lines.append(pattern.sub(lambda found: paint(found[0], colour), piece.ljust(width)).replace("\xa0", " "))
    return lines


def main() -> None:
    model = Model()
    with tempfile.TemporaryDirectory(prefix="pimask-demo-") as root:
        turn, ran = converse(Path(root), model)
    file, output = (text_of(result["content"]) for result in turn.messages("toolResult"))
    first, second, third = (request.newest for request in turn.requests)
    rows = [
        ("You typed", PROMPT, "→", "The provider received", first),
        ("Pi read .env", file, "→", "The provider received", second),
        ("The tool ran", ran, "←", "The model asked for", model.command),
        ("The tool printed", output, "→", "The provider received", third),
        ("You saw", turn.reply, "←", "The model wrote", model.reply),
    ]

    width = max(24, min(56, (shutil.get_terminal_size().columns - 3) // 2))
    print("\nReal Pi with pimask, and a scripted model on loopback. There is no config.\n")
    print(f"{'ON YOUR MACHINE':{width}} │ AT THE PROVIDER")
    for local_title, local, arrow, remote_title, remote in rows:
        print(f"{'─' * width}─┼─{'─' * width}")
        left = cell(local_title, local, list(VALUES), GREEN, width)
        right = cell(remote_title, remote, model.placeholders, YELLOW, width)
        for number, (here, there) in enumerate(zip_longest(left, right, fillvalue=" " * width)):
            print(f"{here} {'│' if number else arrow} {there}".rstrip())

    leaked = [value for value in VALUES if any(value in request for request in turn.requests)]
    size = sum(len(request.data) for request in turn.requests)
    print(f"\nReal values in the {size:,} bytes that the provider received: {len(leaked)} of {len(VALUES)}.")
    sys.exit(1 if leaked else 0)


if __name__ == "__main__":
    main()
