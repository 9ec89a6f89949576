"""Signed thinking goes back exactly as long as all that was sent before it is unchanged."""

import json
import os
import random
from dataclasses import dataclass

import pytest

from harness import ECHO, Failure, Pi, Thinking, bash
from harness.invented import CODENAME, HOST, PIXEL

REJECTION = "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to another conversation."


def parts(request):
    """What a request to Anthropic's API holds, in order, without the cache's markers, which no signature covers."""
    found = [("tool", tool) for tool in request.body["tools"]] + [("system", part) for part in request.body["system"]]
    for message in request.body["messages"]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        found += [(message["role"], block) for block in blocks]
    return [(role, {key: part[key] for key in part if key != "cache_control"}) for role, part in found]


@dataclass
class Claude:
    """Signs each thinking block with the number of its request, and judges what comes back by what it was sent."""

    pi: Pi

    def thinking(self, *then):
        return lambda _: [Thinking("Let me see.", f"sig{len(self.pi.provider.received) - 1}"), *then]

    def say(self, text, **fields):
        """Holds a turn, and returns the numbers of the blocks that went back in it."""
        return self.returned(self.pi.say(text, self.thinking("Yes."), **fields).request)

    def returned(self, request):
        sent = parts(request)
        places = {int(part["signature"][3:]): at for at, (_, part) in enumerate(sent) if "signature" in part}
        for number, at in places.items():
            assert sent[:at] == parts(self.pi.provider.received[number]), f"block {number} is behind a change"
        return list(places)


@pytest.fixture
def claude(pi, home, neighbour):
    home.model("anthropic")
    return Claude(pi)


def test_all_thinking_stays_while_nothing_changes(claude, pi, home):
    home.protect(CODENAME, options={"attachments": "allow"})
    image = {"type": "image", "mimeType": "image/png", "data": PIXEL}
    pi.say(f"«{CODENAME}»", claude.thinking(bash(f"echo {ECHO}")), claude.thinking(ECHO), images=[image])
    pi.say("Fail.", Failure(400, "Not now."))
    home.protect(CODENAME, HOST, options={"attachments": "allow"})
    assert claude.say("Go on.") == [0, 1]

    pi.say("/neighbour-reload")
    assert claude.say("Go on.") == [0, 1, 3]
    pi.start("--continue")
    assert claude.say("Go on.") == [0, 1, 3, 4]
    pi.call("clone")
    assert claude.say("Go on.") == [0, 1, 3, 4, 5]


def test_a_changed_message_costs_only_the_thinking_behind_it(claude, pi, home):
    for text in ("Hello.", CODENAME, "Go on."):
        claude.say(text)

    home.protect(CODENAME)

    assert claude.say("Go on.") == [0]
    pi.start("--continue")
    assert claude.say("Go on.") == [0, 3]


def test_a_value_that_a_tool_reveals_drops_thinking_in_the_middle_of_a_turn(claude, pi, home):
    home.protect({"type": "regex", "pattern": r"codename=(\S+)"})
    home.write("name.txt", f"codename={CODENAME}")
    script = [claude.thinking(bash("cat name.txt")), claude.thinking(bash("true")), "Done."]

    _, changed, last = pi.say(f"Is it {CODENAME}?", *script).requests

    assert [block["type"] for block in changed.said_by("assistant")[0]["content"]] == ["tool_use"]
    assert claude.returned(last) == [1]


def test_a_block_that_is_dropped_for_its_own_words_takes_the_later_ones_along(claude, pi, home):
    claude.say("Hello.")
    pi.say("Think.", [Thinking(f"About {CODENAME}", "sig101"), Thinking("More.", "sig102"), "Yes."])
    pi.say("Go on.", claude.thinking("Yes."))

    home.protect(CODENAME)

    assert claude.say("Go on.") == [0]


def test_a_change_inside_a_reply_drops_the_thinking_after_it(claude, pi, home):
    pi.say("Think.", [Thinking("First.", "Zmlyc3Q="), f"It is {CODENAME}.", Thinking("Second.", "c2Vjb25k"), "Yes."])
    assert "c2Vjb25k" in pi.say("Go on.").request

    home.protect(CODENAME)

    request = pi.say("Go on.").request
    assert "Zmlyc3Q=" in request and "c2Vjb25k" not in request


def test_thinking_that_a_switch_has_dropped_does_not_come_back(claude, pi):
    claude.say("Hello.")
    pi.say("/masking off")
    assert claude.returned(pi.say("Go on.", "No thinking here.").request) == []
    assert claude.say("Go on.") == []
    assert claude.say("Go on.") == [2]

    pi.say("/masking on")
    pi.start("--continue")

    assert claude.say("Go on.") == []
    assert claude.say("Go on.") == [4]


def test_a_conversation_from_before_the_note_goes_on_without_its_thinking(claude, pi):
    pimask = pi.extensions.pop(0)
    claude.say("Hello.")
    assert claude.say("Go on.") == [0]

    pi.extensions.append(pimask)
    pi.start("--continue")

    assert claude.say("Go on.") == []
    assert claude.say("Go on.") == [2]


@pytest.mark.parametrize("in_place", [False, True], ids=["folded", "in place"])
@pytest.mark.parametrize("change", ["/neighbour-section Answer in rhymes.", "/neighbour-tools bash"])
def test_a_new_section_or_tool_list_is_a_change_only_where_pi_folds_it_in(claude, pi, home, change, in_place):
    home.model("anthropic", supportsMidConvoSystemMessages=in_place, supportsMidConvoToolChanges=in_place)
    claude.say("Hello.")

    pi.say(change)

    assert claude.say("Go on.") == ([0] if in_place else [])
    assert claude.say("Go on.") == ([0, 1] if in_place else [1])


def test_compaction_drops_the_thinking_that_it_keeps_and_tree_brings_back_what_holds(claude, pi):
    claude.say("Hello.")
    claude.say("Go on.")
    before = pi.call("get_entries")["leafId"]
    pi.do("compact")

    request = pi.say("Go on.").request
    assert "Yes." in request and claude.returned(request) == []

    pi.say(f"/neighbour-tree {before}")
    assert claude.say("Go on.") == [0, 1]


def test_a_visit_to_another_model_costs_no_thinking(claude, pi, home):
    home.model("openai", "other")
    home.model("anthropic")
    claude.say("Hello.")
    pi.call("set_model", provider="local-openai", modelId="other")
    pi.say("Go on.")

    pi.use("anthropic")

    assert claude.say("Go on.") == [0]


def test_a_provider_that_passes_requests_on_is_served_alike(claude, pi, home):
    pi.say("/neighbour-relay")
    pi.call("set_model", provider="relay", modelId="relay")
    claude.say("Hello.")
    assert claude.say(CODENAME) == [0]

    home.protect(CODENAME)

    assert claude.say("Go on.") == [0]


def test_a_rejection_for_a_change_that_the_gate_did_not_see_is_no_dead_end(claude, pi):
    claude.say("Hello.")

    pi.say("Go on.", Failure(400, REJECTION))

    assert claude.say("Go on.") == []
    pi.start("--continue")
    assert claude.say("Go on.") == [2]


@pytest.mark.parametrize(
    ("api", "model", "stays"),
    [
        ("anthropic", "claude-opus-5-5", False),
        ("openrouter-claude", "team-default", False),
        ("pi", "claude-fable-5-1", False),
        ("anthropic", "claude-haiku-4-5", True),
        ("anthropic", "kimi-for-coding", True),
        ("openrouter", "team-default", True),
        ("responses", "team-default", True),
        ("google", "team-default", True),
    ],
)
def test_only_models_that_sign_the_history_lose_thinking(pi, home, api, model, stays):
    home.model(api, model)
    pi.say(CODENAME, [Thinking("Harmless", "c2lnbmVk"), bash("true")])
    assert "c2lnbmVk" in pi.say("Go on.").request

    home.protect(CODENAME)

    request = pi.say("Go on.").request
    assert ("c2lnbmVk" in request, "Harmless" in request) == (stays, stays)
    assert '"signed"' not in request.data.decode(), "the record stays in the session"


@pytest.mark.parametrize("seed", [int(os.environ.get("PIMASK_SEED", "0")) + offset for offset in range(3)])
def test_whatever_happens_a_block_goes_back_if_and_only_if_nothing_before_it_has_changed(claude, pi, home, seed):
    draw = random.Random(seed)
    words = [f"Heron-Quartz-{number}" for number in range(4470, 4478)]
    events = [
        lambda: home.protect(*draw.sample(words, 2)),
        lambda: pi.say(f"/masking {draw.choice(['on', 'off'])}"),
        lambda: pi.say(f"/neighbour-section {draw.choice(words)}"),
        lambda: pi.say(f"/neighbour-tools bash {draw.choice(['read', 'edit'])}"),
        lambda: pi.say("Fail.", Failure(400, "Not now.")),
        lambda: pi.start("--continue"),
        *[lambda: None] * 4,
    ]
    for _ in range(15):
        call = bash(f"echo {draw.choice(words)}")
        pi.say(draw.choice(words), claude.thinking(call), claude.thinking(draw.choice(words)))
        draw.choice(events)()

    held = []
    for number, request in enumerate(pi.provider.received):
        sent = parts(request)
        made = {block: parts(pi.provider.received[block]) for block in held}
        held = [block for block, prefix in made.items() if sent[: len(prefix)] == prefix]
        assert claude.returned(request) == held
        held += [] if request.newest == "Fail." else [number]


def test_a_record_of_a_later_version_vouches_for_nothing(claude, pi):
    claude.say("Hello.")
    file = pi.session_file
    pi.stop()
    entries = [json.loads(line) for line in file.read_text().splitlines()]
    entries[-1]["message"]["pimask"]["v"] = 2
    file.write_text("".join(json.dumps(entry) + "\n" for entry in entries))

    pi.start("--continue")

    assert claude.say("Go on.") == []
