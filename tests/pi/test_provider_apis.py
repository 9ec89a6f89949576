"""Every provider API is masked, gets the model's own words back, and still accepts a reply that masking changed."""

import json

import pytest

from harness import ECHO, Thinking, ToolCall, bash
from harness.apis import APIS
from harness.invented import CODENAME, GITHUB_TOKEN, HOST, PIXEL

SIGNATURE = "c2lnbmVkIG9uY2U="
SKIP = "skip_thought_signature_validator"
UNSIGNED_APIS = {"openai", "mistral"}


def history(request):
    body = request.body.get("context", request.body)
    return body.get("messages") or body.get("contents") or body["input"]


def in_order(text, *pieces):
    positions = [text.find(piece) for piece in pieces]
    return -1 not in positions and positions == sorted(positions)


@pytest.mark.parametrize("api", APIS)
def test_a_tool_turn_with_thinking_is_masked_and_replayed_exactly_after_a_resume(pi, home, provider, api):
    home.protect(HOST, options={"attachments": "allow"})
    home.settings(defaultProvider=f"local-{api}")
    reply = [Thinking(f"I need {ECHO} here", SIGNATURE), f"Saving {ECHO}.", bash(f"echo {ECHO} | tee out.txt")]

    turn = pi.say(
        f"Save «{HOST}».", reply, f"Saved {ECHO}.", images=[{"type": "image", "mimeType": "image/png", "data": PIXEL}]
    )
    assert (home.read("out.txt"), turn.reply) == (f"{HOST}\n", f"Saved {HOST}.")
    assert turn.messages("assistant")[0]["content"][0]["thinking"] == f"I need {HOST} here"

    pi.start("--continue")
    resumed = pi.say("Go on.").request
    # Anthropic's cache marker moves to the newest message, so the last one of the earlier request is left out.
    earlier = history(turn.request)[:-1]
    assert history(resumed)[: len(earlier)] == earlier
    for words in (f"I need {turn.seen} here", f"Saving {turn.seen}.", f"echo {turn.seen} | tee out.txt", PIXEL):
        assert words in resumed
    assert (SIGNATURE in resumed) == (api not in UNSIGNED_APIS)
    assert not provider.leaks(HOST)


@pytest.fixture
def outdated(pi, home):
    """Has the model give a reply, then protects CODENAME, and returns the request that follows."""

    def run(api, *reply):
        home.settings(defaultProvider=f"local-{api}")
        pi.say("Start.", list(reply))
        home.protect(CODENAME)
        request = pi.say("Go on.").request
        assert CODENAME not in request
        return request

    return run


@pytest.mark.parametrize(
    ("api", "thinking", "text"),
    [
        ("responses", Thinking(CODENAME), "Looking."),
        ("azure", Thinking("Harmless"), f"Looking for {CODENAME}."),
        ("codex", Thinking("Harmless", unshown=f"It is {CODENAME}"), "Looking."),
    ],
    ids=["thinking changes", "text changes", "text in the signature changes"],
)
def test_responses_items_lose_their_reasoning_and_their_ids_together(outdated, api, thinking, text):
    call = bash("echo found")

    items = history(outdated(api, thinking, text, call))

    message, sent_call, result = [item for item in items if "type" in item][:3]
    assert (message["type"], message["phase"]) == ("message", "commentary")
    assert message["id"].startswith("msg_pi_"), "Pi's own id stands in for the provider's"
    assert (sent_call["call_id"], sent_call.get("id")) == (call.id, None)
    assert (result["call_id"], result["output"].strip()) == (call.id, "found")
    assert sum(item.get("type") == "function_call_output" for item in items) == 1


def test_responses_items_stay_whole_when_only_arguments_change(outdated):
    items = history(outdated("responses", Thinking("Harmless"), bash(f"echo {CODENAME}")))

    assert [item["id"][:3] for item in items if "id" in item][:2] == ["rs_", "fc_"]


def test_a_summary_of_unpaired_responses_items_keeps_the_calls_and_their_results(pi, provider, outdated):
    outdated("responses", Thinking(f"About {CODENAME}"), bash("echo fou''nd"))
    provider.received.clear()

    summary = "\n".join(request.text for request in pi.do("compact").requests)

    assert in_order(summary[summary.index("Start.") :], "echo fou''nd", "found")
    assert not provider.leaks(CODENAME, "No result provided")


@pytest.mark.parametrize("api", ["google", "vertex"])
def test_a_gemini_call_that_changes_gets_the_signature_that_skips_the_check(outdated, api):
    contents = history(outdated(api, Thinking("Harmless", SIGNATURE), bash(f"echo {CODENAME}"), bash("true")))

    calls = [part for content in contents for part in content["parts"] if "functionCall" in part]
    assert [call.get("thoughtSignature") for call in calls] == [SKIP, None]


def test_an_interactions_call_whose_thinking_is_dropped_follows_a_thought_that_skips_the_check(outdated):
    steps = history(outdated("interactions", Thinking(CODENAME, SIGNATURE), bash("true")))

    assert steps[1] == {"type": "thought", "signature": SKIP}
    assert steps[2]["type"] == "function_call"


@pytest.mark.parametrize(
    ("thinking", "call"),
    [
        (Thinking("Harmless", unshown=f"It is {CODENAME}"), bash("true")),
        (Thinking("Harmless"), bash(f"echo {CODENAME}")),
    ],
    ids=["text in the signature changes", "the call changes"],
)
def test_a_gemini_call_through_openrouter_gets_the_signature_that_skips_the_check(outdated, thinking, call):
    reply = outdated("openrouter", thinking, call).said_by("assistant")[0]

    (detail,) = reply["reasoning_details"]
    assert (detail["type"], detail["id"], detail["data"]) == ("reasoning.encrypted", call.id, SKIP)


def test_thinking_that_nothing_signs_is_masked_and_kept(outdated):
    reply = outdated("openai", Thinking(f"About {CODENAME}"), "Yes.").said_by("assistant")[0]

    assert reply["reasoning_content"].startswith("About ")


def test_redacted_thinking_keeps_its_data_unless_that_is_readable(outdated):
    opaque = Thinking(f"Label {CODENAME}", SIGNATURE, redacted=True)
    readable = Thinking("Label", f"It is {CODENAME}", redacted=True)

    request = outdated("pi", opaque, readable, "Yes.")

    (reply,) = (message for message in history(request) if message["role"] == "assistant")
    assert [block.get("thinkingSignature") for block in reply["content"]] == [SIGNATURE, None]


def test_a_call_that_is_marked_redacted_is_restored_and_masked(pi, home, provider):
    home.settings(defaultProvider="local-pi")

    pi.say(f"«{GITHUB_TOKEN}»", ToolCall("write", {"path": "out.txt", "content": ECHO}, redacted=True))

    assert home.read("out.txt") == GITHUB_TOKEN
    assert not provider.leaks(GITHUB_TOKEN)


def test_arguments_that_were_not_json_go_back_as_the_model_wrote_them(pi, home, provider):
    # A plain word is masked only where the pattern matches, so the quote would give it away if it were restored.
    home.protect({"type": "regex", "pattern": r"(?<=login: )\w+"})
    broken = f'{{"path": "out.txt", "content": "<{ECHO}>" oops}}'

    def retry(request):
        quoted = request.newest.rpartition("Received arguments:")[2]
        return ToolCall("write", json.loads(quoted.replace(" oops", "")))

    turn = pi.say(f"«{GITHUB_TOKEN}»", ToolCall("write", broken), retry)
    assert turn.failed_tools == [True, False]
    assert GITHUB_TOKEN in turn.messages("toolResult")[0]["content"][0]["text"], "the user sees the real value"
    assert home.read("out.txt") == f"<{GITHUB_TOKEN}>"

    def with_the_word(request):
        return ToolCall("write", broken.replace(ECHO, request.newest.removeprefix("login: ")))

    pi.say("login: marmot", with_the_word, retry)
    assert home.read("out.txt") == "<marmot>"

    pi.start("--continue")
    assert broken.replace(ECHO, turn.seen) in pi.say("Go on.").request
    assert broken.replace(ECHO, turn.seen) in "".join(request.text for request in pi.do("compact").requests)
    assert not provider.leaks(GITHUB_TOKEN, "marmot")
