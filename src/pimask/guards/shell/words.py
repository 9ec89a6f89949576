"""Reads one bash word from the source, with its quoting, escapes and expansions."""

from __future__ import annotations

import re
from collections.abc import Callable

from pimask.guards.shell.script import Computed, Part, Quoting, Script, Substitution, Text, Variable, Word

_METACHARACTERS = " \t\n;&|<>()"
_PLAIN = re.compile(r"""[^\\$`'"{}()\[\] \t\n;&|<>]+|.""", re.DOTALL)
_PLAIN_IN_QUOTES = re.compile(r"""[^\\$`"}]+|.""", re.DOTALL)
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]", re.ASCII)
# Matches what follows `${`: a name, and then either `}` or an operator that gives a default, such as `:-`.
_BRACED = re.compile(r"([A-Za-z_]\w*|\d+|[@*])(?:\[[@*]\])?(\}|:?[-=])", re.ASCII)
_ANSI = re.compile(r"((?:[^\\']|\\.)*)'", re.DOTALL)
_BACKTICKS = re.compile(r"((?:[^\\`]|\\.)*)`", re.DOTALL)
# Matches an escape of `$'…'`, and captures it as octal, as hexadecimal or as a single character.
_ANSI_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|(x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8})|(.))", re.DOTALL)
_ANSI_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def unescape_ansi(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[3]:
            return _ANSI_LETTERS.get(escape[3], escape[0])
        return chr(int(escape[1], 8) & 0xFF if escape[1] else min(int(escape[2][1:], 16), 0x10FFFF))

    return _ANSI_ESCAPE.sub(character, text)


class WordReader:
    """Reads words from a position. Only the grammar knows where a `$(` ends, so `closing` gives its `)`, or -1."""

    def __init__(self, source: str, closing: Callable[[int], int], parse: Callable[[str], Script]) -> None:
        self.position = 0
        self.sound = True
        self._source = source
        self._closing = closing
        self._parse = parse

    def word(self) -> Word:
        """Read the next word, which has no parts if the position is at an operator or a blank."""
        return Word(tuple(self._unquoted(_METACHARACTERS)))

    def heredoc(self) -> Word:
        return Word(tuple(self._quoted("heredoc", "")))

    def arithmetic(self, opening: str = "(", closing: str = ")") -> Computed:
        parts: list[Part] = []
        depth = 0
        while self.position < len(self._source):
            depth += 1 if self._at(opening) else -1
            self.position += 1
            if depth <= 0:
                return Computed(Word(tuple(parts)), arithmetic=True)
            parts += self._unquoted(opening + closing)
        self.sound = False
        return Computed(Word(tuple(parts)), arithmetic=True)

    def _at(self, *texts: str) -> bool:
        return self._source.startswith(texts, self.position)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self._source, self.position)
        if match:
            self.position = match.end()
        return match

    def _through(self, end: int) -> str:
        """Return the text up to the closing character at `end`, and move past it.

        A negative `end` means that it is missing.
        """
        if end < 0:
            self.sound = False
            end = len(self._source)
        text = self._source[self.position : end]
        self.position = min(end + 1, len(self._source))
        return text

    def _enclosed(self, pattern: re.Pattern[str]) -> str:
        match = self._take(pattern)
        return match[1] if match else self._through(-1)

    def _unquoted(self, stops: str) -> list[Part]:
        parts: list[Part] = []
        while self.position < len(self._source):
            character = self._source[self.position]
            if stops == _METACHARACTERS and self._at("<(", ">("):
                parts.append(Substitution(self._parenthesized(), "process", quoted=True))
            elif character in stops:
                break
            elif character == "\\":
                escaped = self._source[self.position + 1 : self.position + 2]
                self.position += 1 + len(escaped)
                if escaped != "\n":
                    parts.append(Text(escaped or "\\", "verbatim"))
            elif character == "'":
                self.position += 1
                parts.append(Text(self._through(self._source.find("'", self.position)), "single"))
            elif self._at("$'"):
                self.position += 2
                parts.append(Text(unescape_ansi(self._enclosed(_ANSI)), "ansi"))
            elif self._at('"', '$"'):
                self.position += 1 if character == '"' else 2
                parts += self._quoted("double", '"')
            else:
                parts.append(self._piece("bare", _PLAIN))
        return parts

    def _quoted(self, quoting: Quoting, closer: str) -> list[Part]:
        parts: list[Part] = [Text("", quoting)]
        escapable = "\\$`\n" + closer + ('"' if quoting == "fallback" else "")
        escapes = tuple("\\" + character for character in escapable)
        while self.position < len(self._source):
            if self._source[self.position] == closer:
                self.position += 1
                return parts
            if self._at(*escapes):
                parts.append(Text(self._source[self.position + 1].strip("\n"), quoting))
                self.position += 2
            elif quoting == "fallback" and self._at('"'):
                self.position += 1
                parts += self._quoted("double", '"')
            else:
                parts.append(self._piece(quoting, _PLAIN_IN_QUOTES))
        self.sound &= not closer
        return parts

    def _piece(self, quoting: Quoting, plain: re.Pattern[str]) -> Part:
        """Read an expansion, or a run of text that holds nothing special."""
        quoted = quoting != "bare"
        if self._at("`"):
            self.position += 1
            escape = r'\\([\\$`"])' if quoting == "double" else r"\\([\\$`])"
            script = self._nested(re.sub(escape, r"\1", self._enclosed(_BACKTICKS)))
            return Substitution(script, "backticks-in-double" if quoting == "double" else "backticks", quoted)
        if not self._at("$"):
            run = self._take(plain)
            return Text(run[0] if run else "", quoting)
        if self._at("$(") and not self._at("$(("):
            return Substitution(self._parenthesized(), "dollar", quoted)
        self.position += 1
        if self._at("("):
            return self.arithmetic()
        if self._at("["):
            return self.arithmetic("[", "]")
        if self._at("{"):
            self.position += 1
            return self._braced(quoted)
        name = self._take(_NAME)
        return Variable(name[0], quoted) if name else Text("$", quoting)

    def _braced(self, quoted: bool) -> Part:
        head = self._take(_BRACED)
        if head and head[2] == "}":
            return Variable(head[1], quoted, braced=True)
        if quoted:
            inside = Word(tuple(self._quoted("fallback", "}")))
        else:
            inside = Word(tuple(self._unquoted("}")))
            self._through(self._source.find("}", self.position))
        return Variable(head[1], quoted, braced=True, fallback=inside) if head else Computed(inside, arithmetic=False)

    def _parenthesized(self) -> Script:
        end = self._closing(self.position)
        self.position += 2
        return self._nested(self._through(end))

    def _nested(self, source: str) -> Script:
        script = self._parse(source)
        self.sound &= script.sound
        return script
