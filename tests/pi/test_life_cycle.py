"""Placeholders belong to the conversation, and outlive the processes that serve it."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from harness import ECHO, Home, Pi, eventually
from harness.invented import CODENAME, PASSWORD

ORDERS = {"type": "regex", "pattern": r"ORD-\d{8}"}
ORDER = "ORD-20417733"


@pytest.mark.usefixtures("neighbour")
def test_a_placeholder_survives_all_but_a_new_session(pi, home, provider):
    home.protect(ORDERS)
    placeholder = pi.say(f"«{ORDER}»").seen
    first_session = pi.session_file

    def kill_engine():
        (engine,) = pi.engines
        os.kill(engine, signal.SIGKILL)
        assert eventually(lambda: has_ended(engine))

    def leave_and_return():
        pi.call("new_session")
        assert pi.say(f"«{ORDER}»").seen != placeholder
        pi.call("switch_session", sessionPath=str(first_session))

    upheavals = {
        "reload": lambda: pi.say("/neighbour-reload"),
        "engine killed": kill_engine,
        "resume": lambda: pi.start("--continue"),
        "Pi killed": lambda: (pi.kill(), pi.start("--continue")),
        "clone": lambda: pi.call("clone"),
        "fork": lambda: pi.call("fork", entryId=pi.call("get_fork_messages")["messages"][-1]["entryId"]),
        "switch": leave_and_return,
    }
    for name, upheaval in upheavals.items():
        upheaval()
        turn = pi.say("Which was it?", placeholder)
        assert (name, turn.seen, turn.reply) == (name, placeholder, ORDER)
        assert len(pi.engines) == 1, name
    assert not provider.leaks(ORDER)


def test_history_stays_masked_when_its_rule_and_its_variable_are_gone(pi, home, provider):
    config = home.protect(CODENAME)
    home.env["VAULT_PASSWORD"] = PASSWORD
    placeholders = pi.say(f"«{CODENAME}» «{PASSWORD}»").request.quoted

    pi.stop()
    config.unlink()
    del home.env["VAULT_PASSWORD"]
    pi.start("--continue")

    turn = pi.say("Go on.", " ".join(placeholders))
    assert turn.request.quoted == placeholders
    assert turn.reply == f"{CODENAME} {PASSWORD}"
    assert not provider.leaks(CODENAME, PASSWORD)


def test_the_saved_pairs_are_not_readable_in_the_session_file(pi, home):
    home.protect(CODENAME)
    home.write("AGENTS.md", f"«{CODENAME}»")
    assert pi.say("Hello.").seen != CODENAME

    entries = [line for line in home.read(pi.session_file).splitlines() if json.loads(line)["type"] == "custom"]

    assert entries
    assert CODENAME not in "".join(entries)


@pytest.mark.usefixtures("neighbour")
def test_a_clone_made_above_the_saved_pairs_still_has_them(pi, home):
    home.protect(ORDERS)
    pi.say("Hello.")
    early = pi.call("get_entries")["leafId"]
    placeholder = pi.say(f"«{ORDER}»").seen

    pi.say(f"/neighbour-tree {early}")
    assert pi.say(f"Other branch: «{ORDER}»").seen == placeholder
    pi.call("clone")
    home.protect()
    pi.start("--session", str(pi.session_file))

    assert pi.say("Go on.").seen == placeholder != ORDER


def test_a_session_from_another_machine_goes_on_with_a_notice(pi, home, provider):
    home.protect(CODENAME)
    placeholder = pi.say(f"«{CODENAME}»", ECHO).seen
    elsewhere = Home(home.root / "elsewhere", provider)
    elsewhere.protect(CODENAME)
    copy = shutil.copy(pi.session_file, elsewhere.root)

    other = Pi(elsewhere)
    try:
        other.start("--session", str(copy))
        turn = other.say("Go on.", ECHO)
    finally:
        other.stop()

    assert turn.seen != placeholder
    assert turn.reply == CODENAME
    assert other.so_far.ui("notify")
    assert not provider.leaks(CODENAME)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["quits", "is killed"])
def test_the_engine_ends_with_pi(pi, ending):
    pi.say("Hello.")
    (engine,) = pi.engines

    os.kill(pi.pid, ending)

    assert eventually(lambda: has_ended(engine))


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return not state.strip() or "Z" in state
