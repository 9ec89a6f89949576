"""`pi --print` has no UI, and must end by itself."""

import json

from harness import ECHO, bash
from harness.invented import CODENAME


def test_it_masks_restores_resumes_and_ends(pi, home, provider):
    home.protect(CODENAME)

    first = pi.once(f"«{CODENAME}»", bash(f"echo {ECHO} > out.txt"), f"Saved {ECHO}.")
    assert (first.returncode, first.stdout) == (0, f"Saved {CODENAME}.\n")
    assert home.read("out.txt") == f"{CODENAME}\n"

    second = pi.once("Again.", ECHO, flags=["--continue", "--mode", "json"])
    assert all(json.loads(line)["type"] for line in second.stdout.splitlines())
    assert len({request.quoted[0] for request in provider.received}) == 1
    assert not provider.leaks(CODENAME)


def test_it_works_without_a_session_file(pi, home, provider):
    home.protect(CODENAME)

    assert pi.once(f"«{CODENAME}»", ECHO, flags=["--no-session"]).stdout == f"{CODENAME}\n"
    assert not provider.leaks(CODENAME)


def test_a_block_fails_the_command_and_says_why(pi, home, provider):
    home.protect({"type": "regex", "pattern": f"({CODENAME}"})

    blocked = pi.once("Hello.")

    assert blocked.returncode != 0
    assert "code=CONFIG_REGEX" in blocked.stderr
    assert CODENAME not in blocked.stdout + blocked.stderr
    assert not provider.received
