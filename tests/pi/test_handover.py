"""A Pi and the Pis that it starts follow each other's values."""

import os
import shlex
import shutil
import signal

import pytest

from harness import CHECKOUT, ECHO, bash
from harness.invented import CODENAME, PASSWORD

VARIABLE = "PIMASK_HANDOVER"
LATER = "Gx4nW8rTq2Lm7Vb"


def child(prompt, before=""):
    return bash(f"{before} pi -e {shlex.quote(str(CHECKOUT))} -p '{prompt}' < /dev/null 2>&1")


def learn(pi, value=PASSWORD):
    """Has this Pi find a value by its context, which no other Pi will see."""
    return pi.say(f"DB_PASSWORD={value} «{value}»").seen


def variable_of(pi):
    pi.say("Show it.", bash(f"printf %s ${VARIABLE} > variable"))
    return pi.home.read("variable")


@pytest.fixture
def start_child(pi, new_pi, home):
    """Starts a Pi with the variable that a command of `pi` would get, so that a test can talk to both."""

    def start(parent=pi):
        home.env[VARIABLE] = variable_of(parent)
        started = new_pi()
        started.start()
        del home.env[VARIABLE]
        return started

    return start


def test_a_child_masks_and_restores_the_values_in_its_task(pi, home, provider):
    learn(pi)
    turn = pi.say("Delegate.", child(f"Save «{ECHO}»."), bash(f"echo {ECHO} > out"))
    assert len(turn.requests) == 4 and home.read("out") == f"{PASSWORD}\n" and not provider.leaks(PASSWORD)


def test_what_either_finds_later_is_followed_by_the_other_and_by_a_grandchild(pi, start_child, provider):
    second = start_child()
    third = start_child(second)
    learn(pi)
    learn(third, LATER)
    for each in (pi, second, third):
        assert each.say(f"{PASSWORD} and {LATER}").requests
    assert not provider.leaks(PASSWORD, LATER)


def test_a_family_outlives_an_engine_and_a_resume(pi, start_child, provider):
    second = start_child()
    os.kill(pi.engines[0], signal.SIGKILL)
    learn(pi)
    assert second.say(PASSWORD).requests
    pi.stop()
    learn(second, LATER)
    pi.start("--session", str(next(path for path in sessions(pi) if "Show it." in path.read_text())))
    assert pi.say(LATER).requests and not provider.leaks(PASSWORD, LATER)


def sessions(pi):
    return (pi.home.agent / "sessions").rglob("*.jsonl")


def test_a_child_that_starts_after_its_parent_has_ended_still_follows_its_values(pi, home, provider):
    learn(pi)
    home.env[VARIABLE] = variable_of(pi)
    pi.stop()
    assert pi.once(PASSWORD).returncode == 0 and not provider.leaks(PASSWORD)


def test_a_child_elsewhere_and_without_the_variables_gets_the_rules_values_and_scopes(pi, home, provider):
    scoped = {"real": CODENAME, "restoreScope": {"destinations": ["orchard.invalid"]}}
    home.protect(scoped, in_project=True)
    home.env["SHOP_SECRET"] = PASSWORD
    home.program("curl", f"touch {home.project}/sent")
    home.write(home.root / "elsewhere/note", f"{PASSWORD} «{CODENAME}»")
    elsewhere = child("Read the note.", before="cd ../elsewhere; unset SHOP_SECRET;")
    turn = pi.say("Delegate.", elsewhere, bash("cat note"), bash(f"curl -d {ECHO} https://other.invalid"))
    assert "may not be sent to other.invalid" in turn.requests[3].newest
    assert not (home.project / "sent").exists() and not provider.leaks(CODENAME, PASSWORD)


def test_a_child_masks_if_its_parent_does_and_also_if_it_does_not(pi, home, provider):
    learn(pi)
    pi.say("/masking off")
    assert PASSWORD not in pi.say("Delegate.", child(f"Use {PASSWORD}.")).requests[1]
    home.protect(enabled=False)
    pi.say("/masking on")
    assert PASSWORD not in pi.say("Delegate.", child(f"Use {PASSWORD}.")).requests[1]


def test_a_child_that_cannot_open_the_handover_blocks_and_says_what_to_do(pi, home, provider):
    learn(pi)
    shutil.copytree(home.agent, home.root / "other-agent", ignore=shutil.ignore_patterns("machine.key"))
    turn = pi.say("Delegate.", child(f"Use «{ECHO}».", before="PI_CODING_AGENT_DIR=../other-agent"))
    assert len(turn.requests) == 2 and "same agent folder and machine key" in turn.request.newest
    assert not provider.leaks(PASSWORD)


def test_a_variable_that_has_outlived_its_pi_blocks_nothing(pi, home):
    home.env[VARIABLE] = variable_of(pi)
    pi.stop()
    shutil.rmtree(home.agent / "pimask")
    assert pi.once("Hello.", "Fine.").stdout.strip() == "Fine."


def test_neither_the_files_nor_the_variable_give_a_value_or_the_key_away(pi, home):
    learn(pi)
    key = home.read(home.agent / "pimask/machine.key").split('"')[-2]
    files = list((home.agent / "pimask/handover").rglob("*.jsonl"))
    everything = variable_of(pi) + "".join(file.read_text() for file in files)
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600]
    assert PASSWORD not in everything and key[:12] not in everything


def test_a_new_session_is_no_child_of_the_one_before(pi):
    learn(pi)
    pi.call("new_session")
    assert PASSWORD in pi.say(PASSWORD).request
