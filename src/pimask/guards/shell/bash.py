"""Turns the outline of a bash script into its commands.

The outline supplies the structure, such as pipelines and loops. The words are read from the source by `words`.
"""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from pimask.guards.shell.outline import Outline, outline
from pimask.guards.shell.script import Command, Redirect, Script, Text, Word
from pimask.guards.shell.words import WordReader

if TYPE_CHECKING:
    from tree_sitter import Node

_KEYWORDS = re.compile(r"if|then|elif|else|fi|while|until|for|select|in|do|done|case|esac|function|[{}!]")
# Matches a redirection with its optional descriptor and following blanks, and captures the operator.
_REDIRECT = re.compile(r"(?:\d+|\{\w+\})?(<<<|<<-?|<>|[<>]&|&?>>|&>|>\||[<>](?!\())(?:[ \t]|\\\n)*")
_BLANKS = re.compile(r"(?:[ \t]|\\\n)*")
_DEEPEST = 12
_MOST_PROBES = 24


def parse(source: str, depth: int = 0) -> Script:
    try:
        return _Commands(source, depth).script() if depth <= _DEEPEST else _unread(source)
    except RecursionError:
        return _unread(source)


def _unread(source: str) -> Script:
    """Split a script that is nested too deeply into rough words, and mark the result as not sound."""
    words = tuple(Word((Text(text, "verbatim"),)) for text in re.findall(r"""[^\s;&|<>()'"`]+""", source))
    return Script((Command(words),), sound=False)


def _probe_closing(body: str, start: int) -> int:
    """Find the `)` that ends a `$(` in a heredoc.

    The tree does not cover heredoc bodies, so each `)` is tried in turn.
    """
    end = start
    for _ in range(_MOST_PROBES):
        end = body.find(")", end + 1)
        if end < 0:
            break
        candidate = outline(body[start : end + 1])
        if candidate.sound and candidate.closing(0) == end - start:
            return end
    return -1


class _Commands:
    def __init__(self, source: str, depth: int) -> None:
        self._source = source
        self._outline: Outline = outline(source)
        self._nested = partial(parse, depth=depth + 1)
        self._reader = WordReader(source, self._outline.closing, self._nested)
        self._commands: list[Command] = []
        self._comments: list[str] = []
        self._words: list[Word] = []
        self._redirects: list[Redirect] = []
        self._setting = Command(())  # what the next command inherits from the syntax around it

    def script(self) -> Script:
        self._visit(self._outline.root)
        self._read_to(len(self._source))
        self._finish()
        return Script(tuple(self._commands), tuple(self._comments), self._outline.sound and self._reader.sound)

    def _visit(self, top: Node) -> None:
        pending = [top]
        while pending:
            node = pending.pop()
            if node.end_byte <= self._reader.position:
                continue
            self._read_to(node.start_byte)
            if node.start_byte < self._reader.position or not self._construct(node):
                pending += reversed(node.children)

    def _construct(self, node: Node) -> bool:
        """Reads a node whose meaning the words alone do not show. False leaves it to its children."""
        kind = node.type
        if kind == "comment":
            self._comments.append(self._source[node.start_byte : node.end_byte])
            self._reader.position = node.end_byte
        elif kind == "pipeline":
            self._pipeline(node)
        elif kind == "subshell":
            self._within(node.children, replace(self._setting, subshell=(*self._setting.subshell, node.start_byte)))
        elif kind == "((":
            self._finish()
            self._words.append(Word((self._reader.arithmetic(),)))
            self._finish(replace(self._setting, kind="patterns"))
        elif kind == "test_command":
            self._gather(node, self._setting)
        elif kind == "array":
            name = self._words[-1:]
            del self._words[-1:]
            self._finish()
            self._words = name
            self._gather(node, replace(self._setting, kind="array"))
        elif kind in ("for_statement", "case_statement", "case_item", "function_definition"):
            self._headed(node)
        elif not node.is_named and _KEYWORDS.fullmatch(kind) and not self._words:
            self._finish()
            self._reader.position = node.end_byte
        else:
            return False
        return True

    def _pipeline(self, node: Node) -> None:
        self._finish()
        first = len(self._commands)
        for stage in node.children:
            start = self._setting.feeders.start if self._setting.feeders else first
            feeders = range(start, len(self._commands)) or self._setting.feeders
            self._within([stage], replace(self._setting, feeders=feeders))

    def _headed(self, node: Node) -> None:
        """Read a construct that starts with words which are not a command, such as `for name in …`."""
        children = node.children
        body = next((n for n, child in enumerate(children) if _ends_head(node.type, child.type)), len(children))
        self._finish()
        for child in children[:body]:
            if child.is_named:
                self._visit(child)
                self._read_to(child.end_byte, separate=False)
            else:
                self._reader.position = max(self._reader.position, child.end_byte)
        self._finish(replace(self._setting, kind="loop" if node.type == "for_statement" else "patterns"))
        for child in children[body:]:
            self._visit(child)

    def _within(self, nodes: list[Node], setting: Command) -> None:
        self._finish()
        outer, self._setting = self._setting, setting
        for node in nodes:
            self._visit(node)
            self._read_to(node.end_byte)
        self._finish()
        self._setting = outer

    def _gather(self, node: Node, setting: Command) -> None:
        """Reads a node in which operators and newlines do not end the command."""
        for child in node.children:
            if child.type == "comment":
                self._construct(child)
            self._read_to(child.end_byte, separate=False)
        self._finish(setting)

    def _read_to(self, end: int, *, separate: bool = True) -> None:
        reader = self._reader
        end = min(end, len(self._source))
        while reader.position < end:
            start = reader.position
            blanks = _BLANKS.match(self._outline.simplified, start)
            if blanks and blanks.end() > start:
                reader.position = blanks.end()
            elif separate and (operator := _REDIRECT.match(self._source, start)):
                self._redirect(operator)
            elif (word := reader.word()).parts:
                # The grammar took for a word what bash takes for a comment.
                reader.sound &= self._source[start] != "#"
                self._words.append(word)
            else:
                reader.position += 1
                if separate:
                    self._finish()

    def _redirect(self, operator: re.Match[str]) -> None:
        self._reader.position = operator.end()
        target = self._reader.word()
        heredoc = self._outline.heredocs.get(operator.start(1))
        if heredoc is None:
            self._reader.sound &= operator[1] not in ("<<", "<<-")
        elif heredoc.quoted:
            target = Word((Text(heredoc.body, "verbatim"),))
        else:
            body = WordReader(heredoc.body, partial(_probe_closing, heredoc.body), self._nested)
            target = body.heredoc()
            self._reader.sound &= body.sound
        self._redirects.append(Redirect(operator[1], target))

    def _finish(self, setting: Command | None = None) -> None:
        """End the current command, if any words or redirections have been read."""
        if self._words or self._redirects:
            command = replace(setting or self._setting, words=tuple(self._words), redirects=tuple(self._redirects))
            self._commands.append(command)
            self._words, self._redirects = [], []


def _ends_head(construct: str, child: str) -> bool:
    if construct == "case_statement":
        return child == "in"
    return child in (")", "do_group", "compound_statement", "subshell")
