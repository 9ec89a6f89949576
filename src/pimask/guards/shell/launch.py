"""Finds the program that a command runs, behind assignments and wrappers such as `sudo`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pimask.guards.shell.options import names, operands, split_options

# Matches `name[index]+=value`, and captures the name, the optional index, the optional `+` and the value.
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\[[^=]*\])?(\+?)=(.*)", re.DOTALL | re.ASCII)
DECLARATIONS = names("export declare typeset local readonly")

# Each wrapper has its options that take a value, and the number of operands that come before the command.
_WRAPPERS: dict[str, tuple[frozenset[str], int]] = {
    **dict.fromkeys(
        names("builtin busybox caffeinate chronic command coproc nohup setsid unbuffer winpty { ! do then else if"),
        (names(""), 0),
    ),
    **dict.fromkeys(names("proxychains proxychains4 torsocks"), (names("-f"), 0)),
    "chroot": (names(""), 1),
    "doas": (names("-u -C"), 0),
    "env": (names("-u -C -S --unset --chdir --split-string"), 0),
    "exec": (names("-a"), 0),
    "flock": (names("-w -E --timeout"), 1),
    "ionice": (names("-c -n"), 0),
    "nice": (names("-n --adjustment"), 0),
    "sshpass": (names("-p -f -d -P"), 0),
    "stdbuf": (names("-i -o -e"), 0),
    "strace": (names("-e -o -p -s"), 0),
    "sudo": (names("-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir"), 0),
    "taskset": (names(""), 1),
    "time": (names("-f -o --format --output"), 0),
    "timeout": (names("-s -k --signal --kill-after"), 1),
    "xargs": (names("-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs"), 0),
}


def program_name(argument: str) -> str:
    return argument.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def program_index(argv: Sequence[str]) -> int:
    """Return the index of the program that is run, or the length of `argv` if the command only assigns variables."""
    index = 0
    while index < len(argv):
        if ASSIGNMENT.match(argv[index]):
            index += 1
            continue
        name = program_name(argv[index])
        if name not in _WRAPPERS:
            break
        valued, skipped = _WRAPPERS[name]
        arguments = split_options(argv[index:], valued, in_order=True)
        rest = [operand for operand in operands(arguments) if operand.value != "-"][skipped:]
        own_work = {"env": ("-S", "--split-string"), "command": ("-v", "-V")}.get(name, ())
        if not rest or rest[0].value.startswith("-") or any(argument.option in own_work for argument in arguments):
            break
        index += rest[0].index
    return index
