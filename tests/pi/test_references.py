"""pi-secret-mask's config: the model sees a marker and passes a reference, which is resolved for the run only."""

import re

import pytest

from harness import ToolCall, bash
from harness.invented import GITHUB_TOKEN

AWKWARD = 'it\'s "$(touch ran)" `x` \\ 7'


@pytest.fixture(autouse=True)
def config(home):
    pattern = {"type": "literal", "name": "vault", "label": "vault phrase", "value": AWKWARD}
    home.write(home.agent / "pi-secret-mask/config.json", {"patterns": [pattern]})


def reference_in(marker):
    return re.search(r"\$\{secret:psm_mask_[0-9a-f]{24}\}", marker)[0]


def test_a_reference_reaches_a_command_as_data_under_any_quoting(pi, home, provider):
    marker = pi.say(f"«{AWKWARD}»").seen
    assert marker.startswith("[secret_ref id=psm_mask_")
    reference = reference_in(marker)

    command = f"printf '%s\\n' {reference} '{reference}' \"{reference}\" | tee got.txt; false"
    turn = pi.say("Use it.", bash(command))

    assert home.read("got.txt") == f"{AWKWARD}\n" * 3
    assert not (home.project / "ran").exists()
    assert turn.request.newest.count("[secret_ref ") == 3
    assert turn.messages("assistant")[0]["content"][0]["arguments"] == {"command": command}
    assert not provider.leaks("touch ran")


def test_a_marker_in_a_file_becomes_the_value_and_an_unknown_reference_is_refused(pi, home):
    marker = pi.say(f"«{GITHUB_TOKEN}»").seen

    turn = pi.say(
        "Save it.",
        ToolCall("write", {"path": ".env", "content": f"GH={marker}\n"}),
        bash(f"echo '${{secret:psm_mask_{'0' * 24}}}' > unknown.txt"),
    )

    assert turn.failed_tools == [False, True]
    assert home.read(".env") == f"GH={GITHUB_TOKEN}\n"
    assert not (home.project / "unknown.txt").exists()


def test_the_store_is_private_encrypted_and_outlasts_pi(pi, home):
    reference = reference_in(pi.say(f"«{GITHUB_TOKEN}»").seen)

    (stored,) = home.agent.glob("pi-secret-mask/*/psm_mask_*.json")
    assert stored.stat().st_mode & 0o777 == 0o600
    assert GITHUB_TOKEN not in stored.read_text()

    pi.start("--continue")
    pi.say("Use it.", bash(f"echo {reference} > got.txt"))
    assert home.read("got.txt") == f"{GITHUB_TOKEN}\n"


def test_the_command_switches_markers_off_and_on(pi):
    assert not pi.say("/secret-mask off").requests
    assert re.search(r"\boff\b", pi.say("/secret-mask status").shown)
    assert "secret_ref" not in pi.say(f"«{GITHUB_TOKEN}»").seen

    pi.say("/secret-mask on")
    assert "secret_ref" in pi.say(f"«{AWKWARD}»").seen
