"""Reads links, the syntax between a name and its value, such as `=`, `": "` or `</key><string>`.

The link and its surroundings decide where the value ends, and how likely it is to be literal text and not code.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from pimask.core.finding.detectors.detector import Lazy, Match, Spans
from pimask.core.finding.detectors.labelled import secret_at
from pimask.core.finding.detectors.literals import ELEMENT, FIELD, PARAMETER, QUOTE, WHOLE_WORD, WORD
from pimask.core.finding.detectors.names import Kind
from pimask.core.finding.detectors.values import Setting, is_generated


class Label(NamedTuple):
    name: str
    start: int
    kind: Kind


Reader = Callable[[Label, Match], Spans]

# Matches the start of a value that is long enough to be a generated key.
_LONG = Lazy(rf"""(?:{QUOTE}(?:\w+ )?)?[\w+/=.~%:|!*$,-]{{16}}|["'][^\n\\"']{{32}}""")
# Matches a value that is plainly code: a call such as `load(path)`, a variable before a comma, or `None`.
_CODE = Lazy(r"(?:[a-z_]{1,24}+(?:[A-Z][a-z]{2,20}+){0,5}+\.?){1,5}+(?:\((?:[\w\"'.]*+[,)(]|$)|[,;)]\s)|None\b")
# Matches if a name is first on its line, apart from a `grep` label, an indent, a comment sign or `export`.
_LINE_START = Lazy(
    r"""(?<=(?:^|>|\\n)(?:[\w./-]{1,80}:)?(?:\d+[:\t])?(?P<indent>[ \t#*+-]{0,80}+)(?:export |set )?["']?)"""
)
# Matches a value that ends its line, apart from a comment or a closing tag.
_ALONE = Lazy(r"\S{1,120}+(?<![,;({\[])(?:[ \t]*\r?$|[ \t]+#)|\S{120}|[^\s<]{1,120}+</")
# Matches a value without brackets or commas that a space or a closing quote ends.
_THEN_SPACE = Lazy(r"""[^\s,;(){}"']{4,120}+(?:\s|$|["'](?!\w))""")
# Matches a free-standing word that holds a digit.
_DIGIT_THEN_SPACE = Lazy(r"(?=[^\s\d]{0,60}\d)\w[^\s,;(){}=]{3,120}+(?:\s|$)")
# Matches a passphrase: 4 to 24 lower-case words that end the line.
_PHRASE = Lazy(r"[a-z]{2,12}+(?: [a-z]{2,12}+){3,23}+(?=\r?$)")
# Matches another field of a connection string, such as `Server=`.
_CONNECTION = Lazy(r"(?i)(?:server|host|source|user(?: id|name)?|uid|database|endpoint|accountname|dsn|driver) ?=")
# Matches after the `?` or `&` of a query string.
_IN_URL = Lazy(r"""(?<=(?:^|\s|\W["'`]|/[\w.%~:-]{0,200}+|\})[?&]|=[^\s&(){}]{0,120}?&)""")
# Matches where source code would put a name: after a comma, an opening bracket or a declaration.
_IN_STATEMENT = Lazy(r"(?<=[,{(]|(?:var|let|const) )")
# Matches where an XML element's name or an attribute's value starts.
_IN_TAG = Lazy(r"""(?<=<(?:\w{1,20}+:)?|=["'])""")
# Matches inside the first argument of a call that takes a name and a value, such as `getenv("` or `.put("`.
_SETTER = Lazy(r"""(?<=(?i:define|property|env|default|fetch|\.(?:put|set|get|add)\w{0,12})\( ?["'])""")
_COOKIE_PAIR = Lazy(r"""["']?[\w.%-]{1,80}+=[^=\s"']""")
# Matches one long item of a JSON or YAML list, and the separator after it.
_ITEM = Lazy(r"""["']?(?P<value>[\w+/=.~-]{16,}+)["']?(?:,\s{0,80}+|\s{1,80}+- )?""")
_NUMBERED_FIELD = Lazy(r"""["'](?:[a-z]{1,12}_)?password[12]["']""")
_SNAKE_CASE = Lazy(r"[a-z]{1,24}+_[a-z_]{1,60}+(?!\S)")
_UP_TO_BRACE = Lazy(r"[^\s}]++")


def _secret(label: Label, link: Match, setting: Setting, bare: Lazy = WORD) -> Spans:
    if label.kind is Kind.KEY and not _LONG.match(link.string, link.end()):
        return ()
    return secret_at(link.string, link.end(), label.kind, setting, label.name, bare)


def _reader(setting: Setting, bare: Lazy = WORD) -> Reader:
    return lambda label, link: _secret(label, link, setting, bare)


def _tight_setting(label: Label, link: Match, line: Match | None) -> tuple[Setting, Lazy] | None:
    """Judge `name=value` without spaces. Return None if it may be a keyword argument or minified code."""
    text, (name, start, _) = link.string, label
    before = text[max(0, start - 2) : start]
    if before.endswith(("?", "&")) and _IN_URL.match(text, start):
        return Setting.PLAIN, PARAMETER
    if ";" in before and _CONNECTION.search(text, max(0, start - 120), start):
        return Setting.PLAIN, FIELD
    if line and (name.isupper() or not line["indent"].isspace()):
        return Setting.PLAIN, WHOLE_WORD
    if (name.isupper() or name.startswith("-")) and not _IN_STATEMENT.match(text, start):
        return Setting.PLAIN, WORD
    if before.endswith(" ") and before != ", " and _THEN_SPACE.match(text, link.end()):
        return Setting.LINE, WORD
    return None


def _setting(label: Label, link: Match) -> tuple[Setting, Lazy]:
    """What surrounds an assignment tells whether an unquoted value is text or code, and where it ends."""
    text, position = link.string, link.end()
    line = _LINE_START.match(text, label.start)
    if link[0] == "=" and (tight := _tight_setting(label, link, line)):
        return tight
    has_digit = _DIGIT_THEN_SPACE.match(text, position)
    if line and _ALONE.match(text, position):
        if link["operator"] == ":":
            # YAML seldom quotes a name, and a mapping in source code always does.
            in_code = link[0][0] in "\"'" and _SNAKE_CASE.match(text, position)
            return Setting.LINE if in_code else Setting.ENTRY, WHOLE_WORD
        if has_digit or not (line["indent"] or label.name.startswith(("self.", "this."))):
            return Setting.LINE, WHOLE_WORD
    if line and label.kind is Kind.PASSWORD and _PHRASE.match(text, position):
        return Setting.PLAIN, _PHRASE
    return Setting.LINE if has_digit else Setting.CODE, WORD


def _read_assigned(label: Label, link: Match) -> Spans:
    text, position = link.string, link.end()
    if label.name == "PASS" and link["operator"] == ":":  # Test runners print `PASS: TestName`.
        label = label._replace(kind=Kind.KEY)
    if label.kind is Kind.KEY:
        if not _LONG.match(text, position) or ("cookie" in label.name.lower() and _COOKIE_PAIR.match(text, position)):
            return ()
    elif link[0] != "=" and _CODE.match(text, position):
        return ()
    if text.endswith("://", 0, label.start):
        return ()
    if label.kind is Kind.TOKEN and link[0] == "=" and label.name.isupper():
        label = label._replace(kind=Kind.SECRET)  # a variable of the environment, not a token of some grammar
    return _secret(label, link, *_setting(label, link))


def _read_element(label: Label, link: Match) -> Spans:
    return _secret(label, link, Setting.PLAIN, ELEMENT) if _IN_TAG.match(link.string, label.start) else ()


def _read_list(_: Label, link: Match) -> Spans:
    spans, position = [], link.end()
    while (item := _ITEM.match(link.string, position)) and is_generated(item["value"]):
        spans.append(item.span("value"))
        position = item.end()
    return spans


def _read_wrapped(label: Label, link: Match) -> Spans:
    """Read `name = call("…")` with suspicion, since a function is more often given a secret's name than the secret."""
    if label.kind is not Kind.PASSWORD or "." in link[0]:
        label = label._replace(kind=Kind.KEY)
    return _secret(label, link, Setting.GUESS)


def _read_next_argument(label: Label, link: Match) -> Spans:
    """Read the second string of `"name", "…"`, which is surely a value only in a call such as `getenv`."""
    sure = (label.name.isupper() or label.kind is Kind.PASSWORD) and _SETTER.match(link.string, label.start)
    if not sure and _NUMBERED_FIELD.match(link.string, link.end()):
        return ()
    return _secret(label, link, Setting.PLAIN if sure else Setting.GUESS)


def _read_call(label: Label, link: Match) -> Spans:
    sure = label.kind is Kind.PASSWORD and label.name.rpartition(".")[2].startswith(("set", "with"))
    return _secret(label, link, Setting.PLAIN if sure else Setting.GUESS)


def _read_spaced(label: Label, link: Match) -> Spans:
    """Read `name value`, which is surely a value only if it is quoted and the pair has its line to itself."""
    text, position = link.string, link.end()
    if label.name.lower() == "pass":
        label = label._replace(kind=Kind.KEY)
    quoted = text.startswith(("'", '"'), position)
    directive = quoted and label.kind in (Kind.PASSWORD, Kind.SECRET) and _ALONE.match(text, position)
    return _secret(label, link, Setting.PLAIN if directive and _LINE_START.match(text, label.start) else Setting.GUESS)


_Q = r"""(?:\\{0,3}["'`]|&quot;)"""
_QUOTES = "\\\"'`&"
_GAP = r"[ \t]{0,80}+"
_SPACE = r"\s{0,80}+"
_OPENS = r"""(?=[bBuUrRL@]?\\{0,3}["'`])"""
# Matches a type between a name and its `=`, such as `: &str`, `[32]` or ` string`.
_TYPE = (
    r"(?:\??: ?&?(?:'static )?[A-Za-z][\w.\[\]<>|?! ]{0,40}+|\[\w{0,20}\]"
    r"| (?:(?i:as )?(?i:string|text|n?varchar2?(?:\(\d+\))?)|\[\]byte))"
)
# Matches an operator that introduces a default value, such as `||` or `??`.
_OR = r" ?(?:\|\||\?\?|\?:|or) ?"
# Matches the opening of a call or an initialiser around a value, such as `SecretStr(`.
_WRAPPER = r"(?:(?:new )?[\w.:\[\]]{0,40}+\(|\{)"

# A link is the characters that it can start with, a pattern that ends where the value starts, and a reader.
# The first that fits decides.
_LINKS: tuple[tuple[str, str, Reader], ...] = (
    # The value is in a sibling field: `key="name" value="…"`, `<key>name</key><string>…` or Terraform's `default`.
    (
        _QUOTES + "<, \r\n",
        rf"{_Q}?(?:,?{_SPACE}{_Q}?(?i:(?:parameter)?value|content){_Q}? ?[:=] ?|</\w{{1,12}}>{_SPACE}<(?:string|value)>"
        rf'|(?<=") \{{(?:[^{{}}]{{0,200}}?\s)?default{_GAP}={_GAP})',
        _reader(Setting.ENTRY),
    ),
    # An XML element: `<name>…</name>`.
    (
        "\"'> ",
        r"""["']?(?: [\w:-]{1,30}+="[^"<>]{0,80}+"){0,4}>"""
        rf"(?:<!\[CDATA\[|{_SPACE}(?:<value>)?)(?=[^<\n]{{4,400}}+{_SPACE}</|[^<\s]{{400}})",
        _read_element,
    ),
    # A shell default: `${name:-…}`.
    (":", r"(?<=\$\{[\w.-]{1,80}+):[-=]?(?=[^\s}]{4,200}+\})", _reader(Setting.PLAIN, _UP_TO_BRACE)),
    # A list: `name = ["…"]`, or YAML's `- …` on the next line.
    (_QUOTES + ":= \t", rf"{_Q}?{_GAP}[:=]{_GAP}(?:\[{_SPACE}{_OPENS}|\r?\n{_GAP}- )", _read_list),
    # A value alone on the next line, as after YAML's `name: |`.
    (
        _QUOTES + ":= \t",
        rf"{_Q}?{_GAP}[:=]{_GAP}(?:[|>][-+]?|\(|\\)?{_GAP}\r?\n{_SPACE}(?=\S{{8,400}}+(?<!:)[ \t]*\r?$|\S{{400}})",
        _reader(Setting.GUESS),
    ),
    # A value inside a call: `name = SecretStr("…")`.
    (_QUOTES + ":= \t[]?", rf"{_Q}?\]?{_TYPE}??{_GAP}:?[:=]{_GAP}{_WRAPPER}{_OPENS}", _read_wrapped),
    # An assignment with any operator: `name = …`, `name: …` or `name => …`.
    (
        _QUOTES + ":= \t[]?*|<：",
        rf"(?:{_Q}[\])]?|\*\*|\]| \d\d?(?=:))?(?:{_TYPE}(?= ?= ?{_OPENS}))?{_GAP}"
        rf"(?P<operator>=>|:{{1,3}}=|\?=|\|\|=|=(?!=)|:(?!:|//)(?:\*\*)?|<-|：){_GAP}"
        rf"(?:[\w.]{{1,60}}+{_OR}{_OPENS}|(?:Bearer|Basic|Token) (?:token=)?|&\w+ |!!(?:str|binary) )?"
        r"(?=[^\s,;)]{2}[^\n,;)]{2}|[\"'`]|\S{8})",
        _read_assigned,
    ),
    # A comparison: `name == "…"`.
    (_QUOTES + "]=! ", rf"{_Q}?\]? ?[=!]==? ?{_OPENS}", _reader(Setting.GUESS)),
    # A default in code: `env.name || "…"`.
    (_QUOTES + " |?", rf"(?:{_Q}[\])]|(?<=\.\w{{1,60}}+)){_OR}{_OPENS}", _reader(Setting.PLAIN)),
    # The next argument: `"name", "…"`.
    (_QUOTES, rf"{_Q}\]?,{_SPACE}{_OPENS}", _read_next_argument),
    # A call: `setName("…")`.
    ("(", rf"\({_SPACE}{_OPENS}", _read_call),
    # A directive or a sentence: `name "…"` or `name is …`.
    (" \t是为", r"[ \t]{1,40}+(?:(?:is:?|->|\|) |是|为)?(?=[\"'`]|[^\s\d(]{0,40}+\d)|[是为]", _read_spaced),
)


def _by_first_character() -> dict[str, list[tuple[Lazy, Reader]]]:
    index: dict[str, list[tuple[Lazy, Reader]]] = {}
    for firsts, source, read in _LINKS:
        link = (Lazy(source), read)
        for first in firsts:
            index.setdefault(first, []).append(link)
    return index


LINKS = _by_first_character()
