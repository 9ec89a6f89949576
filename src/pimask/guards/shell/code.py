"""Knows which programs take code, and in which of their arguments, since a value placed there could be run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pimask.guards.shell.launch import program_name
from pimask.guards.shell.options import names, operands, split_options

# A `program` can open files and connections by itself. A `query` works on what its tool is given.
Language = Literal["bash", "powershell", "program", "query"]

SSH_VALUED = names("-b -B -c -D -e -E -F -i -I -J -l -L -m -o -O -p -P -Q -R -S -w -W")
# Programs that do nothing with an argument but print it or treat it as a file, a pattern or a name.
INERT = names(
    "echo printf cat tee grep egrep fgrep rg ag sed head tail sort uniq cut tr wc diff cmp test [ [[ true false : ls "
    "cp mv rm ln mkdir touch chmod base64 basename dirname jq yq awk gawk mawk which type command man cd pushd read "
    "export declare typeset local readonly unset set sleep envsubst sha256sum md5sum pbcopy rev xxd od stat file "
    "write-output write-host set-content add-content out-file get-content select-string"
)

STARTS_PROGRAMS = re.compile(r"(?i)\b(?:system|popen|subprocess|exec\w*|eval|spawn\w*|shell\w*|qx|getline)\b")

_SHELLS = names("sh bash dash zsh ksh ash mksh")
_STDIN = ("-", "/dev/stdin", "/dev/fd/0")
_VERSION = re.compile(r"[\d.]+\Z")
# The options that hold code, and the others that take a value.
_INTERPRETERS = {
    **dict.fromkeys(("python", "pypy", "py"), (names("-c"), names("-m -W -X"))),
    **dict.fromkeys(("node", "nodejs", "bun", "tsx"), (names("-e -p -pe --eval --print"), names("-r --require"))),
    **dict.fromkeys(("ruby", "perl", "lua", "rscript", "osascript", "julia"), (names("-e -E"), names("-I -M -r"))),
    **dict.fromkeys(("fish", "csh", "tcsh", "nu", "expect"), (names("-c"), names(""))),
    "php": (names("-r"), names("-d")),
}
_CLIENTS = {
    "psql": names("-c --command"),
    **dict.fromkeys(("mysql", "mariadb"), names("-e --execute")),
    **dict.fromkeys(("mongo", "mongosh"), names("--eval")),
}
_SHELL_OPTIONS = {
    **dict.fromkeys(("su", "runuser", "script", "flock", "sg", "npx"), names("-c --command")),
    "env": names("-S --split-string"),
}
_FILTERS = {
    "sed": (names("-e --expression"), names("-f --file -l")),
    **dict.fromkeys(("awk", "gawk", "mawk"), (names("-e --source"), names("-f --file -v -F"))),
}
_ARITHMETIC_TESTS = names("-eq -ne -lt -le -gt -ge -v")


@dataclass(frozen=True)
class Code:
    """Where a command's code comes from: the arguments at `words`, standard input, or the file at the index `file`.

    With `joined`, the words make one text, with spaces between them.
    """

    language: Language
    words: tuple[int, ...] = ()
    joined: bool = False
    stdin: bool = False
    file: int | None = None


def code_in(argv: Sequence[str]) -> Code | None:
    if not argv:
        return None
    if program_name(argv[0]) in INERT:
        return _builtin(argv) or _filter(argv)
    if code := _interpreter(argv) or _builtin(argv) or _carrier(argv):
        return code
    # Whatever the program is (docker, kubectl, find, uv), a shell with `-c` among its arguments is going to be run.
    for index in range(1, min(len(argv), 64)):
        code = _interpreter(argv[index:])
        if code and (code.words or (code.stdin and program_name(argv[0]) in ("docker", "podman", "kubectl", "uv"))):
            return Code(code.language, tuple(index + word for word in code.words), code.joined, code.stdin)
    return None


def without_option(word: str) -> str:
    """Return the code in a word such as `--command=…` or `-c…`."""
    return re.sub(r"\A(?:--[\w-]+=|-[cS])", "", word)


def _interpreter(argv: Sequence[str]) -> Code | None:
    name = _VERSION.sub("", program_name(argv[0]))
    if name in _SHELLS:
        arguments = split_options(argv, names("-o -O --rcfile --init-file"), in_order=True)
        options = {argument.option for argument in arguments}
        if "-c" in options:
            return Code("bash", tuple(operand.index for operand in operands(arguments)[:1]))
        return Code("bash", stdin=True) if "-s" in options else _script("bash", argv, names("-o -O"))
    if name in _INTERPRETERS:
        inline, valued = _INTERPRETERS[name]
        arguments = split_options(argv, inline | valued, in_order=True)
        if name.startswith("py") and any(argument.option == "-m" for argument in arguments):
            return None
        words = tuple(argument.index for argument in arguments if argument.option in inline)
        return Code("program", words) if words else _script("program", argv, valued)
    if name in ("pwsh", "powershell", "cmd"):
        flag = next((n for n, text in enumerate(argv) if re.fullmatch(r"(?i)-c(om\w*)?|//?[ck]", text)), None)
        if flag is None:
            return _script("powershell", argv, names(""))
        return Code("powershell", tuple(range(flag + 1, len(argv))), joined=True)
    if name == "deno" and "eval" in argv[1:2]:
        return Code("program", tuple(range(2, len(argv))))
    if name in _CLIENTS:
        inline = _CLIENTS[name]
        words = tuple(argument.index for argument in split_options(argv, inline) if argument.option in inline)
        return Code("query", words, stdin=not words)
    return None


def _script(language: Language, argv: Sequence[str], valued: frozenset[str]) -> Code:
    files = operands(split_options(argv, valued, in_order=True))
    return Code(language, file=files[0].index) if files and files[0].value not in _STDIN else Code(language, stdin=True)


def _builtin(argv: Sequence[str]) -> Code | None:
    """Find the code that a shell builtin evaluates, such as the arguments of `eval` or `trap`."""
    name = program_name(argv[0])
    rest = tuple(range(1, len(argv)))
    if name == "eval":
        return Code("bash", rest, joined=True)
    if name in ("iex", "invoke-expression"):
        return Code("powershell", rest, joined=True, stdin=not rest)
    if name in ("source", "."):
        return _script("bash", argv, names(""))
    if name == "trap":
        return Code("bash", tuple(operand.index for operand in operands(split_options(argv, ()))[:1]))
    if name in ("let", "alias", "unset") or (name in ("declare", "typeset", "local") and "-i" in argv):
        return Code("query", rest)
    if name == "[[":
        beside = (n for n in rest if _ARITHMETIC_TESTS.intersection(argv[n - 1 : n + 2]))
        return Code("query", tuple(beside))
    return None


def _filter(argv: Sequence[str]) -> Code | None:
    """Find the script among the arguments of sed, awk or jq."""
    name = program_name(argv[0])
    if name in _FILTERS:
        inline, valued = _FILTERS[name]
        arguments = split_options(argv, inline | valued)
        given = [argument for argument in arguments if argument.option in inline]
        if not given and not any(argument.option in ("-f", "--file") for argument in arguments):
            given = [operand for operand in operands(arguments) if operand.value][:1]
        runs = name != "sed" and any(re.search(r'system *\(|\| *(?:getline|")', argument.value) for argument in given)
        return Code("program" if runs else "query", tuple(argument.index for argument in given))
    if name in ("jq", "yq"):
        pairs = ("--arg", "--argjson", "--rawfile", "--slurpfile")
        data = {n + step for n, text in enumerate(argv) if text in pairs for step in (1, 2)}
        found = [n for n in range(1, len(argv)) if n not in data and not argv[n].startswith("-")]
        return Code("query", tuple(found[:1]))
    return None


def _carrier(argv: Sequence[str]) -> Code | None:
    """Find the code that a program such as `ssh` or `watch` hands to a shell."""
    name = program_name(argv[0])
    if name in ("ssh", "autossh"):
        words = operands(split_options(argv, SSH_VALUED, in_order=True))
        if not words:
            return None
        host = words[0].index
        command = operands(split_options(argv[host:], SSH_VALUED, in_order=True))
        return Code("bash", tuple(host + word.index for word in command), joined=True, stdin=not command)
    if name == "watch":
        command = operands(split_options(argv, names("-n --interval"), in_order=True))
        return Code("bash", tuple(word.index for word in command), joined=True)
    if name in _SHELL_OPTIONS:
        inline = _SHELL_OPTIONS[name]
        given = tuple(argument.index for argument in split_options(argv, inline) if argument.option in inline)
        return Code("bash", given, stdin=name == "su" and not given) if given or name == "su" else None
    if name in ("at", "batch"):
        return Code("bash", stdin=True)
    if name in ("parallel", "tmux", "screen", "crontab"):
        return Code("program", tuple(range(1, len(argv))), stdin=True)
    if name in ("sqlite3", "duckdb"):
        return Code("query", tuple(operand.index for operand in operands(split_options(argv, ()))[1:]), stdin=True)
    return None
