import json
import re

import pytest

from harness import CHECKOUT
from pimask import __version__
from pimask.cli import main


def test_the_version(pimask):
    assert pimask("--version").stdout.splitlines() == [f"pimask {__version__}"]


def test_help_gives_each_command_a_whole_line(pimask):
    listed = pimask("--help").stdout.partition("Commands:")[2]
    assert re.findall(r"^  (\w+) .*[^.]\.\r?$", listed, re.MULTILINE) == sorted(main.commands)


@pytest.mark.parametrize(
    "arguments",
    [["chek"], ["mask", "--colour"], ["mask", "absent"], ["check", "absent"], ["scrub"], ["trust", "absent"]],
)
def test_wrong_usage_ends_with_2(pimask, arguments):
    done = pimask(*arguments, code=2)
    assert (done.stdout, "Usage: pimask" in done.stderr) == ("", True)


def test_colour_is_for_terminals_without_no_color(pimask, on_terminal, home):
    assert "\x1b[32m" in on_terminal("check")
    assert "\x1b" not in pimask("check").stdout
    home.env["NO_COLOR"] = "1"
    shown = on_terminal("check")
    assert ("Valid" in shown, "\x1b" in shown) == (True, False)


def test_the_schema_is_the_examples(pimask):
    assert json.loads(pimask("schema").stdout) == json.loads((CHECKOUT / "examples/masking.schema.json").read_bytes())
