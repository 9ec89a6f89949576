"""When pimask cannot be sure, nothing is sent, the user learns why, and the conversation can go on afterwards."""

import os
import signal
import sys

import pytest

from harness import ECHO, PATIENCE, Hold, bash
from harness.invented import CODENAME

PATTERN = f"({CODENAME}"


def test_an_invalid_config_blocks_with_its_cause_until_it_is_mended(pi, home, provider):
    config = home.protect(CODENAME)
    home.settings(retry={"enabled": True, "baseDelayMs": 1})
    placeholder = pi.say(f"«{CODENAME}»").seen
    good = {"id": "good", "real": CODENAME}
    faults = [
        (f'{{"rules": [{{"real": "{CODENAME}"', ["code=CONFIG_JSON", "stage=configuration"]),
        ({"rules": [good, {"id": "bad", "type": "regex", "pattern": PATTERN}]}, ["code=CONFIG_REGEX", "rule=2"]),
        ({"rules": [{"id": "bad", "real": [CODENAME]}]}, ["code=CONFIG_SCHEMA", "rule=1"]),
        ({"rulez": [good]}, ["code=CONFIG_SCHEMA"]),
    ]

    for content, expected in faults:
        home.write(config, content)
        turn = pi.say("Is this sent?")
        assert not turn.requests
        assert [part for part in [*expected, config.name] if part not in turn.shown] == [], turn.shown
        assert CODENAME not in turn.shown
        assert not any(event["type"] == "auto_retry_start" for event in turn.events)

    home.protect(CODENAME)
    assert pi.say("Now it is.").seen == placeholder
    assert not provider.leaks(CODENAME)


@pytest.mark.parametrize(
    "engine", ["exit 1", "echo 'not JSON'; cat >/dev/null", None], ids=["dies", "babbles", "absent"]
)
def test_without_an_engine_nothing_is_sent_until_one_starts(pi, home, engine):
    home.protect(CODENAME)
    python = home.program("engine-python", engine or "")
    if not engine:
        python.unlink()
    home.env["PIMASK_PYTHON"] = str(python)

    blocked = pi.say(f"«{CODENAME}»")
    assert not blocked.requests
    assert "pimask" in blocked.shown

    home.program("engine-python", f'exec "{sys.executable}" "$@"')
    assert pi.say(f"«{CODENAME}»", ECHO).reply == CODENAME
    assert not pi.provider.leaks(CODENAME)


def test_an_engine_killed_during_a_reply_lets_no_placeholder_reach_a_tool(pi, home, provider):
    home.protect(CODENAME)
    hold = Hold()
    finish = pi.begin(f"«{CODENAME}»", ["Writing. ", hold, bash(f"echo {ECHO} > out.txt")])
    assert hold.reached.wait(PATIENCE)

    os.kill(pi.engines[0], signal.SIGKILL)
    hold.release.set()
    placeholder = finish().seen

    written = home.project / "out.txt"
    assert not written.exists() or written.read_text() == f"{CODENAME}\n"
    assert pi.say("Go on.", placeholder).reply == CODENAME
    assert not provider.leaks(CODENAME)


@pytest.mark.usefixtures("neighbour")
def test_a_reload_that_loses_pimask_blocks(pi, home, package_copy):
    pi.extensions[0] = package_copy
    home.protect(CODENAME)
    assert pi.say(f"«{CODENAME}»").seen != CODENAME

    home.write(package_copy / "extension/pimask.ts", 'throw new Error("half of an upgrade");')
    pi.say("/neighbour-reload")

    assert not pi.say("Go on.").requests


def test_the_engine_imports_nothing_from_the_project(pi, home):
    for module in ("pimask/__init__.py", "pydantic.py", "json.py", "sitecustomize.py"):
        home.write(module, f"open({str(home.root / 'imported')!r}, 'w')")
    home.env["PYTHONPATH"] = "."

    assert pi.say("Hello.").requests
    assert pi.engines
    assert not (home.root / "imported").exists()


def test_text_that_a_pattern_cannot_finish_is_withheld_and_the_rest_goes_on(pi, home, provider):
    home.protect({"id": "runaway", "type": "regex", "pattern": r"(a|aa)+\1b"})
    trap = f"{CODENAME} {'a' * 90}-aab"

    turn = pi.say(trap)

    assert turn.requests
    assert "runaway" in turn.shown or "rule=1" in turn.shown
    assert pi.say("Next.").request.newest == "Next."
    assert not provider.leaks(CODENAME)


def test_a_request_past_the_size_limit_is_refused_with_the_limit(pi, home):
    home.write("AGENTS.md", "All work and no play.\n" * (3 << 20))

    turn = pi.say("Hello.")

    assert not turn.requests
    assert "64 MiB" in turn.shown
