"""Defines a parsed shell script, for bash and PowerShell alike. Any part can hold a value, so none has a repr."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

UNKNOWN = "\0"  # stands for text that only running the command would tell; no argument can hold it

Quoting = Literal["bare", "single", "double", "ansi", "heredoc", "verbatim", "fallback"]


@dataclass(frozen=True, repr=False)
class Text:
    """Literal text, with its escapes undone. `fallback` is the unquoted text of `"${name:-…}"`."""

    text: str
    quoting: Quoting


@dataclass(frozen=True, repr=False)
class Variable:
    name: str
    quoted: bool
    braced: bool = False
    fallback: Word | None = None


@dataclass(frozen=True, repr=False)
class Substitution:
    script: Script
    form: Literal["dollar", "process", "backticks", "backticks-in-double"]
    quoted: bool


@dataclass(frozen=True, repr=False)
class Computed:
    """Arithmetic, or an expansion with an operator."""

    inside: Word
    arithmetic: bool


Part = Text | Variable | Substitution | Computed


@dataclass(frozen=True, repr=False)
class Word:
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return "".join(part.text if isinstance(part, Text) else UNKNOWN for part in self.parts)


@dataclass(frozen=True, repr=False)
class Redirect:
    operator: str
    target: Word  # of a heredoc, its body

    @property
    def is_text(self) -> bool:
        return self.operator.startswith("<<")


@dataclass(frozen=True, repr=False)
class Command:
    """One command.

    The first word of a `loop` or an `array` is its variable, and the words of `patterns` are not run.
    """

    words: tuple[Word, ...]
    redirects: tuple[Redirect, ...] = ()
    kind: Literal["simple", "loop", "array", "patterns"] = "simple"
    feeders: range = range(0)  # the positions of the commands before it in a pipeline
    subshell: tuple[int, ...] = ()  # names the parentheses around it


@dataclass(frozen=True, repr=False)
class Script:
    """The commands of a script. It is `sound` if we are sure that the shell would read it the same way."""

    commands: tuple[Command, ...]
    comments: tuple[str, ...] = ()
    sound: bool = True
