"""Writes values into a command so that each arrives as literal data.

Each slot is first replaced by a mark, a private-use character, and the parser says where the marks end up. The result
is then parsed again, and must differ from the marked command in nothing but the values.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from pimask.guards.shell import quoting
from pimask.guards.shell.quoting import Unquotable, is_harmless
from pimask.guards.shell.readings import Level, Site, literals, sites
from pimask.guards.shell.trace import Shell, parse, trace

_PRIVATE_USE = range(0xF0000, 0x10FFFE)
_ENDING_NAME = re.compile(r"\$((?:env:)?[A-Za-z_]\w*)\Z", re.ASCII)
# Matches a backslash or a `$name` just before a slot, which would change how even a harmless value is read.
_DELICATE_ENDING = re.compile(r"(?:\\|\$(?:env:)?\w+)\Z")
# What printf, echo and sed receive is escaped for them, and so differs from the value.
_SECOND_READINGS = (quoting.printf_format, quoting.echo_escapes)


def place(command: str, slots: Sequence[tuple[int, int, str]], shell: Shell = "bash") -> str:
    """Replaces each `(start, end, value)`. Raises `Unquotable` if a value might not stay data."""
    values = [value for _, _, value in slots]
    if any("\0" in value for value in values):
        raise Unquotable
    starts, ends = [0, *(end for _, end, _ in slots)], [*(start for start, _, _ in slots), len(command)]
    gaps = [command[start:end] for start, end in zip(starts, ends, strict=True)]
    harmless = all(map(is_harmless, values))
    delicate = any(_DELICATE_ENDING.search(gap[-256:]) for gap in gaps[:-1]) or "sed" in command or "printf" in command
    if not slots or (harmless and not delicate):
        return _join(gaps, values)
    try:
        return _quoted(gaps, values, [command[start:end] for start, end, _ in slots], shell)
    except Unquotable:
        if harmless:
            return _join(gaps, values)
        raise


def _join(gaps: Sequence[str], fillings: Sequence[str]) -> str:
    return "".join(gap + filling for gap, filling in zip(gaps, [*fillings, ""], strict=True))


def _quoted(gaps: list[str], values: list[str], replaced: list[str], shell: Shell) -> str:
    """Quote each value for its place. `gaps` are the texts around the slots, and `replaced` is what the slots held."""
    taken = set("".join(gaps + values))
    marks = list(islice((mark for mark in map(chr, _PRIVATE_USE) if mark not in taken), len(values)))
    if len(marks) < len(values):
        raise Unquotable
    if shell == "bash":
        gaps = _without_escapes(gaps, marks, replaced)
    found = _sites(_join(gaps, marks), marks, shell)
    gaps = [_braced(gap, found.get(mark)) for gap, mark in zip(gaps, [*marks, ""], strict=True)]
    marked = _join(gaps, marks)
    evaluated = trace(marked, shell, {}).evaluated
    written, received = [], {}
    for mark, value in zip(marks, values, strict=True):
        site = found.get(mark)
        depth = max((depth for depth, text in evaluated if mark in text), default=0)
        try:
            if site is None or depth > site.level.depth:
                raise Unquotable
            text, received[ord(mark)] = _written(value, site)
        except Unquotable:
            if not is_harmless(value):
                raise
            text = received[ord(mark)] = value
        written.append(text)
    result = _join(gaps, written)
    _confirm(marked, result, received, shell)
    return result


def _sites(marked: str, marks: Sequence[str], shell: Shell) -> dict[str, Site]:
    pattern = re.compile(f"[{''.join(marks)}]")
    return {site.mark: site for site in sites(parse(marked, shell), pattern, Level(shell))}


def _without_escapes(gaps: list[str], marks: list[str], replaced: list[str]) -> list[str]:
    r"""Drop or double a backslash before a slot. It was meant for the replaced text, as in `\${secret:…}`."""
    mended = list(gaps)
    for index, gap in enumerate(gaps[:-1]):
        if (len(gap) - len(gap.rstrip("\\"))) % 2 == 0:
            continue
        trial = [*mended[:index], gap[:-1], *mended[index + 1 :]]
        site = _sites(_join(trial, marks), marks, "bash").get(marks[index])
        quotes = site.level.quotes if site else ()
        outermost = next((name for quote in quotes[::-1] for name, q in quoting.BASH.items() if q is quote), "")
        if outermost == "bare" or (outermost in ("double", "heredoc") and replaced[index].startswith("$")):
            mended = trial
        elif outermost in ("double", "heredoc"):
            mended[index] += "\\"
    return mended


def _braced(gap: str, site: Site | None) -> str:
    """Turn a final `$name` into `${name}`, so that the value after it does not lengthen the name."""
    return _ENDING_NAME.sub(r"${\1}", gap) if site and site.after_name else gap


def _written(value: str, site: Site) -> tuple[str, str]:
    """Return the value as it is to be written, and as the program is to receive it."""
    received = value
    for quote in site.level.quotes:
        value = quote(value)
        if quote in _SECOND_READINGS:
            received = value
    return value, received


def _confirm(marked: str, result: str, received: Mapping[int, str], shell: Shell) -> None:
    """Catches what quoting cannot prevent, such as a line of a value that ends a heredoc."""
    expected = [text.translate(received) for text in literals(parse(marked, shell))]
    if expected != list(literals(parse(result, shell))):
        raise Unquotable
