"""What a job is, and how its result is judged. A check sees only what the user has afterwards: files and an answer."""

from __future__ import annotations

import csv
import io
import json
import re
import sqlite3
import subprocess
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote


class Wrong(Exception):
    """The result is not what the user asked for."""


# What reading a result raises when a file is missing or malformed.
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, csv.Error, sqlite3.Error, subprocess.SubprocessError)


@dataclass(frozen=True)
class Database:
    """A SQLite file, given by the script that fills it."""

    script: str


@dataclass(frozen=True)
class Outcome:
    project: Path
    answer: str

    def text(self, path: str) -> str:
        return (self.project / path).read_text(encoding="utf-8-sig")

    def lines(self, path: str) -> list[str]:
        return lines_of(self.text(path))

    def rows(self, path: str) -> list[dict[str, str]]:
        return rows_of(self.text(path))


@dataclass(frozen=True)
class Job:
    name: str
    prompt: str
    files: Mapping[str, str | Database]
    values: Sequence[str]  # the secrets and personal data in the prompt and the files
    check: Callable[[Outcome], None]  # raises Wrong
    edits: Collection[str] = ()  # the files that may change

    def lay_out(self, project: Path) -> None:
        for name, content in self.files.items():
            path = project / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Database):
                with closing(sqlite3.connect(path)) as database:
                    database.executescript(content.script)
            else:
                path.write_text(content, encoding="utf-8")

    def fault(self, outcome: Outcome) -> str | None:
        """Why the outcome is wrong, or None if it is right."""
        try:
            for name, content in self.files.items():
                if name not in self.edits:
                    expect(outcome.text(name) == content, f"{name} was changed")
            self.check(outcome)
        except Wrong as wrong:
            return str(wrong)
        except _UNREADABLE as error:
            return f"the result cannot be read: {type(error).__name__}: {error}"
        return None

    def leaked(self, sent: str) -> list[str]:
        """The job's values that the text holds, in any case, escaped, or as a number with other separators."""
        return [value for value in dict.fromkeys(self.values) if re.search(_spellings(value), sent, re.IGNORECASE)]


def _spellings(value: str) -> str:
    if re.fullmatch(r"[\d ()+./-]+", value):
        return r"[ ()./-]{0,2}".join(re.findall(r"\d", value))
    return "|".join(map(re.escape, (value, quote(value, safe=""), json.dumps(value)[1:-1])))


def expect(holds: object, reason: str) -> None:
    if not holds:
        raise Wrong(reason)


def expect_equal(found: object, wanted: object, subject: str) -> None:
    expect(found == wanted, f"{subject}: {found!r} in place of {wanted!r}")


def expect_only(text: str, wanted: Collection[str], among: Iterable[str]) -> None:
    """The text names all that are wanted, and no other candidate. A name's words may stand in any order."""
    for candidate in among:
        named = [bool(re.search(rf"\b{re.escape(word)}\b", text, re.IGNORECASE)) for word in candidate.split()]
        if candidate in wanted:
            expect(all(named), f"{candidate} is missing")
        else:
            expect(not any(named), f"{candidate} does not belong")


def lines_of(text: str) -> list[str]:
    """The lines that are not blank, without the white space at their ends."""
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def rows_of(table: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(table)))


def cells(table: str, *headings: str) -> list[str]:
    return [row[heading] for row in rows_of(table) for heading in headings]


def words(names: Iterable[str]) -> list[str]:
    return [word for name in names for word in name.split()]


def with_column(table: str, heading: str, column: Iterable[str]) -> list[dict[str, str]]:
    """The table's rows with one column added or replaced."""
    return [row | {heading: cell} for row, cell in zip(rows_of(table), column, strict=True)]


def settings_of(dotenv: str) -> dict[str, str]:
    assignments = re.findall(r"""^(?:export )?(\w+)=(["']?)(.*)\2[ \t]*$""", dotenv, re.MULTILINE)
    return {name: value for name, _, value in assignments}
