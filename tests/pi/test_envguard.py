"""envguard.json: commands lose protected variables, and their output is redacted before it is saved."""

import pytest

from harness import ToolCall, bash
from harness.invented import PASSWORD

REDACTED = f"{PASSWORD[:4]}****"
PRINT_VARIABLE = 'echo "[$DEPLOY_TOKEN]" | tee got.txt'


@pytest.fixture(autouse=True)
def config(home):
    home.env["DEPLOY_TOKEN"] = PASSWORD
    home.write("login.txt", PASSWORD)
    return home.write(home.agent / "extensions/envguard.json", {})


def test_variables_are_unset_and_output_is_redacted_unseen_by_model_and_session(pi, home, provider):
    turn = pi.say("Look.", bash(PRINT_VARIABLE), bash("cat login.txt"), bash("cat login.txt; false"))

    assert home.read("got.txt") == "[]\n"
    assert turn.requests[2].newest == REDACTED
    assert turn.requests[3].newest.startswith(REDACTED)
    saved = home.read(pi.session_file)
    assert PASSWORD not in saved
    assert "unset -v" not in saved
    assert not provider.leaks(PASSWORD, "unset -v")


def test_a_redacted_value_is_not_written_back(pi, home):
    turn = pi.say("Copy it.", bash("cat login.txt"), ToolCall("write", {"path": "login.txt", "content": REDACTED}))

    assert turn.failed_tools == [False, True]
    assert home.read("login.txt") == PASSWORD


def test_a_bypass_lasts_for_one_input_and_never_lifts_masking(pi, home, provider):
    bypassed = pi.say("<pi-envguard:skip-all!>\nDeploy.", bash(PRINT_VARIABLE))
    assert bypassed.requests[0].newest == "Deploy."
    assert home.read("got.txt") == f"[{PASSWORD}]\n"
    assert "****" not in bypassed.request.newest
    assert "envguard: skip all" in bypassed.shown

    pi.say("Again.", bash(PRINT_VARIABLE))
    assert home.read("got.txt") == "[]\n"

    half = pi.say("<pi-envguard:skip-filter!>\nAgain.", bash(PRINT_VARIABLE))
    assert home.read("got.txt") == f"[{PASSWORD}]\n"
    assert half.request.newest.strip() == f"[{REDACTED}]"
    assert not provider.leaks(PASSWORD)


@pytest.mark.usefixtures("neighbour")
def test_an_extensions_input_cannot_bypass(pi, home, provider):
    pi.say("/neighbour-prompt <pi-envguard:skip-all!>\nDeploy.", bash(PRINT_VARIABLE))
    pi.wait_for(lambda event: event["type"] == "agent_settled")

    assert home.read("got.txt") == "[]\n"


@pytest.mark.parametrize(("flag", "got"), [("--approve", PASSWORD), ("--no-approve", "")], ids=["trusted", "untrusted"])
def test_a_projects_file_counts_when_pi_trusts_the_project(pi, home, flag, got):
    home.write(".pi/extensions/envguard.json", {"protectedEnvironmentVariables+": ["!DEPLOY_*"]})
    pi.start(flag)

    pi.say("Deploy.", bash(PRINT_VARIABLE))

    assert home.read("got.txt") == f"[{got}]\n"


def test_an_invalid_file_blocks_and_every_fault_is_named(pi, home, config):
    home.write(config, {"redactionMarker": "", "visiblePrefixLength": -1})

    turn = pi.say("Hello.")

    assert not turn.requests
    assert all(name in turn.shown for name in ("envguard.json", "redactionMarker", "visiblePrefixLength"))
