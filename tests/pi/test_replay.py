"""The model gets its own words back unchanged, or signatures and prompt caches would break."""

import itertools

import pytest

from harness import ECHO, Thinking, bash
from harness.invented import CODENAME, HOST, token


@pytest.fixture(autouse=True)
def signing_api(home):
    home.settings(defaultProvider="local-anthropic")


def test_signed_thinking_returns_exactly_also_after_a_resume(pi, home, provider):
    home.protect(HOST)
    placeholder = pi.say(f"«{HOST}»").seen
    thought = f"{placeholder}, or loudly {placeholder.upper()}."
    call = bash(f"echo {placeholder}")
    as_written = [
        {"type": "thinking", "thinking": thought, "signature": "c2lnLTE="},
        {"type": "text", "text": f"Trying {placeholder}."},
        {"type": "tool_use", "id": call.id, "name": "bash", "input": call.arguments},
    ]

    turn = pi.say("Think.", [Thinking(thought, "c2lnLTE="), f"Trying {placeholder}.", call])
    assert turn.messages("assistant")[0]["content"][0]["thinking"] == f"{HOST}, or loudly {HOST.upper()}."
    assert turn.request.said_by("assistant")[1]["content"] == as_written

    pi.start("--continue")
    assert pi.say("Go on.").request.said_by("assistant")[1]["content"] == as_written
    assert not provider.leaks(HOST, HOST.upper())


def test_each_request_starts_with_the_one_before(pi, home):
    home.protect(CODENAME, {"type": "regex", "pattern": r"ORD-\d{8}"})
    pi.use("openai")

    pi.say(f"«{CODENAME}»", bash(f"echo {ECHO} ORD-20417733"), f"That is {ECHO}.")
    pi.say("Now «ORD-99120456».", ECHO)
    pi.start("--continue")
    pi.say("And on.")

    histories = [request.body["messages"] for request in pi.provider.received]
    assert len(histories) == 4
    for earlier, later in itertools.pairwise(histories):
        assert later[: len(earlier)] == earlier
    assert not pi.provider.leaks(CODENAME, "ORD-99120456")


def test_a_token_that_the_model_made_up_stays_as_it_is(pi):
    made_up = token("ghs_", 36)

    turn = pi.say("Write a fixture.", [Thinking(f"I will use {made_up}"), bash(f"echo {made_up}")])

    assert turn.request.said_by("assistant")[0]["content"][0]["thinking"] == f"I will use {made_up}"
    assert turn.request.newest.strip() == made_up
    pi.call("new_session")
    assert made_up not in pi.say(made_up).request, "from anyone else it is a secret"


def test_a_newer_rule_masks_an_old_reply_and_drops_only_the_thinking_that_would_change(pi, home):
    home.model("anthropic", "claude-sonnet-4-5")  # Its signatures cover nothing but the thinking.
    pi.say(f"«{CODENAME}»", [Thinking(f"About {ECHO}", "c3RhbGU="), f"It is {ECHO}."])
    pi.say("More.", [Thinking("Harmless", "a2VwdA=="), "Yes."])

    home.protect(CODENAME)
    turn = pi.say("Go on.")

    first, second = (message["content"] for message in turn.request.said_by("assistant"))
    assert first == [{"type": "text", "text": f"It is {turn.seen}."}]
    assert second[0] == {"type": "thinking", "thinking": "Harmless", "signature": "a2VwdA=="}
    assert CODENAME not in turn.request
