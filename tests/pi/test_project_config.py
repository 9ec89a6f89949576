"""A project's config may tighten at once, and weaken only when the user has confirmed that very file."""

import sys

import pytest

from harness import CHECKOUT
from harness.invented import CODENAME, GITHUB_TOKEN, HOST

WEAKENINGS = {
    "switching off": {"enabled": False},
    "allowlist": {"options": {"allowlist": [CODENAME]}},
}


@pytest.fixture(autouse=True)
def global_rule(home):
    home.protect(CODENAME)


def test_rules_that_only_add_need_no_confirmation(pi, home, provider):
    home.protect(HOST, in_project=True)

    turn = pi.say(f"{HOST} {CODENAME}")

    assert turn.requests
    assert not turn.dialogs
    assert not provider.leaks(HOST, CODENAME)


@pytest.mark.parametrize("weakening", WEAKENINGS.values(), ids=WEAKENINGS)
def test_dismissing_the_question_keeps_the_protection_and_the_projects_rules(pi, home, provider, weakening):
    home.protect(HOST, in_project=True, **weakening)

    first, second = (pi.say(f"{CODENAME} {HOST} {GITHUB_TOKEN}") for _ in range(2))

    assert (len(first.dialogs), len(second.dialogs)) == (1, 0)
    assert first.requests
    assert not provider.leaks(CODENAME, HOST, GITHUB_TOKEN)


def test_a_confirmation_lasts_until_the_file_changes(pi, home):
    home.protect(in_project=True, **WEAKENINGS["allowlist"])
    pi.answers = [True]
    assert pi.say(f"«{CODENAME}»").seen == CODENAME

    pi.start()
    remembered = pi.say(f"«{CODENAME}»")
    assert (remembered.seen, remembered.dialogs) == (CODENAME, [])

    home.protect(in_project=True, enabled=False)
    changed = pi.say(f"«{GITHUB_TOKEN}»")
    assert changed.dialogs
    assert GITHUB_TOKEN not in changed.request


def test_escape_during_the_question_sends_nothing(pi, home):
    home.protect(in_project=True, enabled=False)
    pi.leaves_dialogs_open = True

    finish = pi.begin(CODENAME)
    pi.wait_for(lambda _: pi.so_far.dialogs)
    pi.call("abort")

    assert not finish().requests


def test_print_mode_takes_the_confirmation_from_pimask_trust(pi, home, provider):
    home.protect(in_project=True, **WEAKENINGS["allowlist"])
    assert pi.once(f"«{CODENAME}»").returncode == 0
    assert not provider.leaks(CODENAME)

    home.env["PYTHONPATH"] = str(CHECKOUT / "src")
    trusted = home.run(sys.executable, "-c", "from pimask.cli import main; main()", "trust")
    assert trusted.returncode == 0, trusted.stderr

    pi.once(f"«{CODENAME}»")
    assert provider.received[-1].quoted == [CODENAME]
