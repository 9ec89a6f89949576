"""Knows the commands that tell about a file, such as whether it exists or is ignored, and never show or change it."""

from __future__ import annotations

from collections.abc import Sequence

from pimask.guards.shell.launch import program_name
from pimask.guards.shell.options import names, operands, split_options

_LISTERS = names("ls dir du stat test [ [[ realpath readlink test-path")
# With these options, a lister reads its names or patterns from a file, and may quote them.
_READING = ("--files0-from", "--exclude-from", "--pathspec-from-file", "--exclude-per-directory", "-X")
_SUMMARIES = names("--stat --numstat --shortstat --name-only --name-status --quiet")
_LOG_OPTIONS = _SUMMARIES | names(
    "--oneline --follow --all --graph --format --pretty --since --author -n -0 -1 -2 -3 -4 -5 -6 -7 -8 -9"
)


def listed_names(argv: Sequence[str]) -> list[str] | None:
    """Return the operands of a command that only tells about them, or None for any other command."""
    name = program_name(argv[0]) if argv else ""
    if any(text.startswith(_READING) for text in argv):
        return None
    if name == "git":
        leading = split_options(argv, names("-C -c"), in_order=True)
        if any(argument.option not in ("", "-C", "--no-pager") for argument in leading):
            return None
        argv = [operand.value for operand in operands(leading)]
        if not argv or not _git_only_lists(argv[0], {argument.option for argument in split_options(argv, ())} - {""}):
            return None
    elif name not in _LISTERS:
        return None
    return [operand.value for operand in operands(split_options(argv, ()))]


def _git_only_lists(verb: str, options: set[str]) -> bool:
    if verb == "status":
        return options.isdisjoint(("-v", "--verbose"))
    if verb == "log":
        return options <= _LOG_OPTIONS
    if verb == "diff":
        return not options.isdisjoint(_SUMMARIES) and options <= _SUMMARIES | {"--cached", "--staged"}
    if verb == "rm":
        return "--cached" in options
    return verb in ("check-ignore", "check-attr", "ls-files", "ls-tree")
