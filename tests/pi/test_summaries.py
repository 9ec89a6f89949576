"""Compaction and branch summaries are model requests that no hook sees."""

import pytest

from harness import ECHO, Failure, ToolCall, bash
from harness.invented import CODENAME, HOST, PASSWORD

QUOTED = 'say "when" \\ 4471-now'


@pytest.fixture
def history(pi, home, neighbour):
    """A conversation with values where Pi cuts and escapes text for a summary. Gives the id of an early entry."""
    home.protect(CODENAME, HOST, PASSWORD, QUOTED)
    home.write("quoted.txt", f"«{QUOTED}»")
    home.write("long.txt", "." * (2000 - len(PASSWORD) + 3) + PASSWORD)
    pi.say("Hello.")
    early = pi.call("get_entries")["leafId"]
    write = ToolCall("write", {"path": "copy.txt", "content": ECHO})
    pi.say("Copy it.", bash("cat quoted.txt"), write, bash("cat long.txt"))
    assert home.read("copy.txt") == QUOTED
    pi.say(f"The project is «{CODENAME}».")
    pi.say("Thanks.")
    return early


@pytest.mark.parametrize("kind", ["compaction", "tree"])
def test_a_summary_is_made_from_masked_text_and_its_placeholders_keep_their_meaning(pi, provider, history, kind):
    placeholder = provider.received[-1].quoted[-1]
    summaries = [f"Summary: we call it {placeholder}."] * 2

    if kind == "compaction":
        turn = pi.do("compact", *summaries, customInstructions=f"Keep {HOST}")
    else:
        turn = pi.say(f"/neighbour-tree {history} summarize", *summaries)
    assert placeholder in turn.requests[0], "it is masked once, like any turn"

    pi.start("--continue")
    after = pi.say("Which was it?", placeholder)
    assert summaries[0] in after.request
    assert after.reply == CODENAME
    assert not provider.leaks(CODENAME, HOST, PASSWORD[:-5], "4471-now")


def test_compaction_after_an_overflow_is_masked(pi, home, provider):
    home.protect(CODENAME)
    home.settings(compaction={"enabled": True, "keepRecentTokens": 1})
    placeholder = pi.say(f"«{CODENAME}»").seen

    turn = pi.say("More.", Failure(400, "prompt is too long: 300 tokens > 200 maximum"), f"About «{placeholder}»")

    assert any(event["type"] == "compaction_end" for event in turn.events)
    assert placeholder in turn.requests[1]
    assert not provider.leaks(CODENAME)


def test_no_summary_is_requested_while_the_config_is_invalid(pi, home, history):
    home.write(home.protect(), "{")

    assert not pi.do("compact").requests
    assert not pi.say(f"/neighbour-tree {history} summarize").requests


@pytest.mark.parametrize("value", [PASSWORD, "Zq4#x7"])
def test_a_summary_is_masked_on_a_machine_that_lacks_the_key(pi, home, provider, value):
    home.protect({"type": "regex", "pattern": "door code «(.+?)»"})
    placeholder = pi.say(f"The door code «{value}» is new.").seen
    pi.say("Go on.")
    pi.do("compact", *[f"The user opens the door with «{placeholder}»."] * 2)
    pi.stop()
    (home.agent / "pimask/machine.key").unlink()

    for _ in range(2):
        pi.start("--continue")
        pi.say("Save it.", bash(f"echo '{ECHO}' > out"))
        assert home.read("out") == f"{value}\n" and not provider.leaks(value)
